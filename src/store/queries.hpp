#pragma once

#include <string>
#include <vector>

#include <taskwell/records/overview.hpp>
#include <taskwell/records/trigger.hpp>

#include "model/retention.hpp"
#include "store/operations.hpp"

// Every question to a store. The cost of none grows with the number of finished jobs.

namespace taskwell::store {

/// Those of `ids` that exist, newest first.
[[nodiscard]] std::vector<JobSummary> read_summaries(Transaction& tx, const Ids& ids);
[[nodiscard]] std::optional<JobInfo> read_job(Transaction& tx, Id id);
[[nodiscard]] Id find_by_key(Transaction& tx, std::string_view key, std::string_view owner);
[[nodiscard]] WorkflowInfo read_workflow(Transaction& tx, Id id);
[[nodiscard]] std::string read_log(Transaction& tx, Id id, LogCursor& cursor);
/// Throws Gone or NotFound, whichever is true of a job that is not there.
[[noreturn]] void throw_missing(Transaction& tx, Id id);

struct IdPage {
  Ids ids;
  std::optional<JobId> next;
};
[[nodiscard]] IdPage list_ids(Transaction& tx, const JobFilter& filter);

struct Outcome {
  Id id = 0;
  /// False for a job that is not there.
  bool exists = true;
  JobState state = JobState::succeeded;
  Reason reason = Reason::none;
  std::string error;
  std::string result;
};
/// For those of `ids` that have ended or are not there.
[[nodiscard]] std::vector<Outcome> read_outcomes(Transaction& tx, const Ids& ids);
/// The results of a job's succeeded prerequisites of one kind, oldest first.
[[nodiscard]] std::vector<std::string> read_results(Transaction& tx, Id dependant, std::string_view kind);

/// Jobs that wait for their kind's predicate, with their arguments, in the order of their ids.
[[nodiscard]] std::vector<std::pair<Id, std::string>> read_gated(Transaction& tx, std::string_view kind,
                                                                 Id after, int limit);

/// Looks at a window of finished jobs from `cursor` on, and returns those that `rule` takes. `cursor`
/// becomes 0 when nothing further can be taken.
[[nodiscard]] Ids find_prunable(Transaction& tx, model::PruneRule& rule, int window, Id& cursor);

/// The counts of the jobs of one kind that name one pool, or none.
struct Tally {
  std::string kind;
  /// Where they run.
  std::string pool;
  Counts counts;
  Totals totals;
};
[[nodiscard]] std::vector<Tally> read_tallies(Transaction& tx);
[[nodiscard]] Counts read_counts(Transaction& tx);
[[nodiscard]] std::vector<KindInfo> read_kinds(Transaction& tx);
[[nodiscard]] std::vector<PoolInfo> read_pools(Transaction& tx);
[[nodiscard]] std::vector<NodeInfo> read_nodes(Transaction& tx);
[[nodiscard]] std::vector<FlagInfo> read_flags(Transaction& tx);
/// With their priorities.
[[nodiscard]] std::map<std::string, int, std::less<>> declared_kinds(Transaction& tx);
[[nodiscard]] std::vector<std::string> declared_pools(Transaction& tx);
/// The kinds that have jobs waiting for a predicate.
[[nodiscard]] std::vector<std::string> gated_kinds(Transaction& tx);

using ScheduleParser = std::function<Schedule(const std::string&)>;
[[nodiscard]] std::vector<std::string> list_triggers(Transaction& tx, const TriggerFilter& filter);
/// Those that exist, by name.
[[nodiscard]] std::vector<TriggerInfo> read_triggers(Transaction& tx, const std::vector<std::string>& names,
                                                     const ScheduleParser& parse);

}  // namespace taskwell::store
