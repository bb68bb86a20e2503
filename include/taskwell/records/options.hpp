#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <taskwell/records/state.hpp>
#include <taskwell/time.hpp>

namespace taskwell {

/// A pool, given as a `Pool` or by its name. Empty means the default.
struct PoolName {
  PoolName() = default;
  PoolName(std::string name) : text(std::move(name)) {}
  PoolName(const char* name) : text(name) {}
  template <class Pool>
    requires requires(const Pool& pool) { pool.name(); }
  PoolName(const Pool& pool) : text(pool.name()) {}

  std::string text;

  friend bool operator==(const PoolName&, const PoolName&) = default;
};

/// A job to wait for. A job or an id converts to one that must succeed.
struct Prerequisite {
  template <std::convertible_to<JobId> Handle>
  Prerequisite(const Handle& handle, Needs needed = Needs::success) : job(handle), needs(needed) {}

  JobId job;
  Needs needs;

  friend bool operator==(const Prerequisite&, const Prerequisite&) = default;
};

[[nodiscard]] inline Prerequisite failure_of(JobId job) { return {job, Needs::failure}; }
[[nodiscard]] inline Prerequisite end_of(JobId job) { return {job, Needs::any_end}; }

/// The pause before attempt n + 1 is `first * factor^(n - 1)`, at most `cap`, less a random share of up
/// to `jitter`.
struct Backoff {
  Duration first = std::chrono::seconds{1};
  double factor = 2;
  Duration cap = std::chrono::hours{1};
  double jitter = 0.2;

  friend bool operator==(const Backoff&, const Backoff&) = default;
};

/// What to do when an unfinished job has the unique key.
enum class OnDuplicate {
  keep,     ///< Return that job.
  replace,  ///< Cancel it. If it is running, the new job starts once it has ended.
};

/// Names and keys are UTF-8 of at most 255 bytes, without control characters. The conditions (`at`,
/// `delay`, `after`, `event`, `flag`) must all hold before the job is queued.
struct JobOptions {
  /// For people; searchable by its start.
  std::string name{};
  /// In place of the kind's pool.
  PoolName pool{};
  /// Higher goes first within a pool.
  int priority = 0;
  /// Not before this time.
  std::optional<Instant> at{};
  /// Not before this much time has passed.
  Duration delay{};
  std::vector<Prerequisite> after{};
  /// Only after this event, emitted later than the job was enqueued.
  std::string event{};
  /// Only while this flag is set.
  std::string flag{};
  /// This event starts the job ahead of `at` or `delay`.
  std::string fire_on{};
  /// At most one unfinished job of the same owner has this key.
  std::string unique_key{};
  OnDuplicate on_duplicate = OnDuplicate::keep;
  /// For each attempt, in place of the kind's.
  std::optional<Duration> timeout{};
  /// For the whole job, waiting and retries included.
  std::optional<Instant> deadline{};
  /// In place of the kind's.
  std::optional<int> max_attempts{};
  std::optional<Backoff> backoff{};
  /// At most `concurrency_limit` jobs of the same owner with this key are queued or running, on all
  /// nodes together.
  std::string concurrency_key{};
  int concurrency_limit = 1;
  /// The end user whose job it is.
  std::string owner{};
  /// Who or what started it, for people.
  std::string triggered_by{};

  friend bool operator==(const JobOptions&, const JobOptions&) = default;
};

/// For `Context::add_child`. A child has its parent's owner and workflow.
struct ChildOptions {
  std::string name{};
  PoolName pool{};
  int priority = 0;
  Duration delay{};
  std::optional<Duration> timeout{};
  std::optional<int> max_attempts{};
};

/// Selects jobs. Every member that is set must match.
struct JobFilter {
  std::optional<JobState> state{};
  std::string kind{};
  std::string pool{};
  /// An id, or the start of a name.
  std::string search{};
  std::string owner{};
  std::string trigger{};
  /// The steps of this workflow.
  JobId workflow{};
  /// From 1 to 1,000.
  int limit = 50;
  /// `JobPage::next` of the page before.
  JobId cursor{};
};

/// How long finished jobs are kept. An unfinished job, a result that one still needs, and the last five
/// runs of each trigger are always kept.
struct Retention {
  Duration succeeded = std::chrono::days{7};
  /// Failed and cancelled jobs.
  Duration failed = std::chrono::days{30};
  /// Beyond this many succeeded jobs the oldest go early, unless they are younger than `spare`.
  std::int64_t max_succeeded = 1'000'000;
  Duration spare = std::chrono::minutes{10};
};

/// Limits on a pool and the pools inside it, for all nodes together. 0 means none.
struct ClusterLimits {
  /// Jobs running at once.
  int concurrency = 0;
  /// Jobs started in any one `period`.
  int rate = 0;
  Duration period = std::chrono::seconds{1};
};

}  // namespace taskwell
