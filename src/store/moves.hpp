#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/job.hpp"
#include "store/operations.hpp"
#include "store/queries.hpp"

// The moves between states, which the operations share.

namespace taskwell::store {

/// A time that has always passed.
inline constexpr Instant at_once{Duration{1}};

/// A job wherever it is now.
struct Located {
  model::Ref job;
  JobState state = JobState::queued;
  Reason reason = Reason::none;
  model::History history;
  Instant created;
  /// The event that it waits for has come.
  bool heard = false;
  /// It has ended, and no attempt of it ever started.
  bool never_ran = false;
};
/// Those of `ids` that exist.
[[nodiscard]] std::vector<Located> locate(Transaction& tx, const Ids& ids);

/// Queued jobs of one kind and pool form a lane; suspects have lanes of their own.
struct Lane {
  std::string_view kind;
  std::string_view pool;
  bool suspect = false;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static Lane of(std::string_view text);
};

struct Queued {
  model::Ref job;
  bool suspect = false;
};
/// Makes jobs claimable. The caller accounts for the move.
void push_ready(Transaction& tx, std::vector<Queued> jobs);
/// Takes out those of `ids` that nobody has claimed, and returns them in order.
Ids take_ready(Transaction& tx, Ids ids);

/// What must be done once, when a waiting job is first reviewed. Stored.
enum class Fresh { no, edges_unchecked };

struct Waiting {
  model::Ref job;
  std::optional<Instant> due;
  /// `due` is a span from now, not a time that someone named.
  bool relative = false;
  /// It still awaits its `event` and `fire_on`.
  bool first_time = false;
  /// But its `event` has come.
  bool heard = false;
  bool gated = false;
  Fresh fresh = Fresh::no;
  /// Only time, or the end of a prerequisite, can change anything for it, so it needs no review now.
  bool dormant = false;
};
/// The caller accounts for the move. A `borrowed` transaction leaves the reviews to a node.
void push_waiting(Transaction& tx, std::span<const Waiting> jobs, bool borrowed = false);

/// The names in the table `tie`.
[[nodiscard]] inline std::string trigger_tie(std::string_view trigger) { return "t" + std::string{trigger}; }
[[nodiscard]] inline std::string flag_tie(std::string_view flag) { return "f" + std::string{flag}; }
[[nodiscard]] inline std::string slot_tie(const JobOptions& options) {
  return "c" + options.owner + '\x1f' + options.concurrency_key;
}
[[nodiscard]] inline std::string key_name(const JobOptions& options) {
  return options.owner + '\x1f' + options.unique_key;
}
/// In the table `declaration`, a kind has this name, and a trigger the name of its tie.
[[nodiscard]] inline std::string kind_declaration(std::string_view kind) { return "k" + std::string{kind}; }
/// The name of a signal.
[[nodiscard]] inline std::string signal_name(std::string_view happening, std::string_view subject) {
  return std::string{happening} + ':' + std::string{subject};
}

/// Ties jobs that have become unfinished to their triggers and flags.
void add_ties(Transaction& tx, std::span<const model::Ref> jobs);
/// Frees the concurrency slots of those that have one.
void free_slots(Transaction& tx, std::span<const model::Ref> jobs);

/// Deletes the records and logs of these rows of (job, run).
void forget_old_runs(Transaction& tx, const Rows& runs);

struct Ending {
  model::Ref job;
  JobState from = JobState::queued;
  JobState state = JobState::cancelled;
  Reason reason = Reason::none;
  std::string error;
  int attempt = 0;
  /// The rest describes the run that ended it, if one did.
  int run = 0;
  Id node = 0;
  Instant started;
  Instant finished;
  std::string_view result;
  const model::Details* details = nullptr;
};
/// Frees all that the jobs held for being unfinished.
void let_go(Transaction& tx, std::span<const Ending> endings);
/// Records outcomes, frees what the jobs held, and tells their dependants and triggers.
void end_jobs(Transaction& tx, std::span<const Ending> endings);
/// How a job ends that was stopped for `reason` while it was not running.
[[nodiscard]] Ending stopped(const model::Ref& job, JobState from, Reason reason,
                             const model::History& history);

/// Brings open edges up to date with their prerequisites: those from these jobs, or those to them.
void resolve_edges_from(Transaction& tx, Ids prerequisites);
void resolve_edges_to(Transaction& tx, const Ids& dependants);

/// Adds steps to the workflow `head`. With `gate`, its first steps also wait for what the head waits for.
void add_steps(Transaction& tx, const model::Ref& head, std::span<const model::NewJob> steps, bool gate);

/// Handles `agenda.signals` and `agenda.triggers`.
void settle_triggers(Transaction& tx);
/// The names of `scope.unreadable`, never empty.
[[nodiscard]] Rows unreadable_triggers(const TriggerScope& scope);
void fire_due_triggers(Transaction& tx, TriggerScope& scope);
void rewind_triggers(Transaction& tx, TriggerScope& scope);
/// Throws Refused when a trigger that listens for `signal` is backlogged. Returns how many would fire.
std::int64_t check_listeners(Transaction& tx, const std::string& signal);

}  // namespace taskwell::store
