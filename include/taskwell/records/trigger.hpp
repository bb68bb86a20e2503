#pragma once

#include <optional>
#include <string>
#include <vector>

#include <taskwell/records/options.hpp>
#include <taskwell/schedule.hpp>

namespace taskwell {

// Stores keep the numbers of these enumerations: add to the end only.

/// What becomes of firings that passed during downtime, a pause or a clock jump.
enum class Missed { run_once, skip, catch_up };

/// What a firing does while the trigger's previous job is unfinished.
enum class Overlap {
  skip,
  allow,
  queue_one,        ///< One job waits for it; further firings are skipped.
  cancel_previous,  ///< The new job starts once it has stopped.
};

enum class FiringOutcome { ran, missed, overlapped, paused };

[[nodiscard]] std::string_view to_string(Missed missed);
[[nodiscard]] std::string_view to_string(Overlap overlap);
[[nodiscard]] std::string_view to_string(FiringOutcome outcome);
/// Read an enumerator's name, also with `-` or a space for `_`. Throw InvalidArgument with the choices.
[[nodiscard]] Missed parse_missed(std::string_view text);
[[nodiscard]] Overlap parse_overlap(std::string_view text);

/// A trigger fires whenever any of its sources does. With none, it runs only on request.
struct TriggerOptions {
  std::optional<Schedule> schedule{};
  /// Events.
  std::vector<std::string> on_event{};
  /// Kinds, one of whose jobs has succeeded, failed, or ended in any way.
  std::vector<std::string> on_success{};
  std::vector<std::string> on_failure{};
  std::vector<std::string> on_end{};
  /// Fires when first defined, then this long after each of its jobs has ended.
  std::optional<Duration> after_previous{};
  Missed missed = Missed::run_once;
  /// With `Missed::catch_up`, how many of the latest missed firings run. At most 1,000.
  int catch_up = 10;
  /// A firing that is later than this does not run.
  std::optional<Duration> max_lateness{};
  /// By default, `skip` for the schedule and `allow` for the other sources.
  std::optional<Overlap> overlap{};
  /// With this many unfinished jobs the trigger pauses until they have ended, and `emit` of its events
  /// is refused.
  int max_unfinished = 10'000;
  /// Fires only while a live node has defined it; see `Scheduler::withdraw_trigger`.
  bool while_declared = false;
  /// For each job that it creates. The name defaults to the trigger's.
  JobOptions job{};
};

/// A run or a skip.
struct Firing {
  FiringOutcome outcome = FiringOutcome::ran;
  /// The planned time; for several skips recorded together, that of the first.
  Instant scheduled_at{};
  Instant at{};
  /// Firings that this entry stands for. Missed ones are counted up to 1,000.
  std::int64_t count = 1;
  JobId job{};
  /// Empty for a skip, and for a job that is gone.
  std::optional<JobState> state{};
};

struct TriggerInfo {
  std::string name{};
  std::string kind{};
  /// JSON text.
  std::string args{};
  /// Its `schedule` is empty when that is a custom one which this process has not registered.
  TriggerOptions options{};
  /// The schedule's text form, or empty.
  std::string schedule{};
  /// All its sources in plain English.
  std::string description{};
  bool paused = false;
  /// Why it does not fire, in plain words: paused, too many unfinished jobs, or declared by no live node.
  std::string held_by{};
  std::int64_t unfinished = 0;
  /// Up to five.
  std::vector<Instant> next_runs{};
  /// Up to twenty, newest first.
  std::vector<Firing> recent{};
};

struct TriggerFilter {
  /// Only those whose next run should have happened more than a minute ago.
  bool late = false;
  /// From 1 to 1,000.
  int limit = 1000;
  /// Triggers come in the order of their names, beginning after this one.
  std::string after{};
};

}  // namespace taskwell
