#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "model/job.hpp"

// What follows a failed attempt or a crash.

namespace taskwell::model {

/// A job's own settings laid over its kind's.
struct RetryPolicy {
  int max_attempts = 1;
  Backoff backoff;
  /// When set, it decides alone.
  std::function<std::optional<Duration>(int, std::string_view)> rule;
};

/// The pause after failure number `failures`. `chance` is in [0, 1).
[[nodiscard]] Duration backoff_pause(const Backoff& backoff, int failures, double chance);

/// The pause before the next attempt, or nothing when the job fails for good.
[[nodiscard]] std::optional<Duration> after_failure(const RetryPolicy& policy, int failures,
                                                    std::string_view error, double chance);

/// How one run of a handler ended.
struct RunEnd {
  /// None for a success.
  Reason reason = Reason::none;
  /// No further attempt may follow.
  bool final = false;
  Duration snooze{};
  std::string error;
};

struct NextStep {
  Verdict verdict = Verdict::ended;
  JobState state = JobState::succeeded;
  History history;
  Duration pause{};
};

/// With `run_once`, an interruption counts as a failure; otherwise the job just runs again.
[[nodiscard]] NextStep after_run(const RunEnd& end, History history, const RetryPolicy& policy, bool run_once,
                                 double chance);

inline constexpr int strikes_to_park = 3;

/// After its free crash and one more, a job runs as the only suspect on its node.
[[nodiscard]] inline bool is_suspect(const History& history) { return history.crashes >= 2; }

struct CrashStep {
  History history;
  /// Why it fails, when it does not run again.
  Reason failure = Reason::none;
};

/// For a job held by a node that died. `started` is empty when its start was never stored.
[[nodiscard]] CrashStep after_crash(History history, JobRole role, std::optional<OnCrash> started);

}  // namespace taskwell::model
