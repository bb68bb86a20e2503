#include "model/attempts.hpp"

#include <algorithm>
#include <cmath>

namespace taskwell::model {

Duration backoff_pause(const Backoff& backoff, int failures, double chance) {
  if (backoff.first == Duration::zero()) return backoff.first;
  const double grown = static_cast<double>(backoff.first.count()) * std::pow(backoff.factor, failures - 1);
  const Duration pause =
      grown < static_cast<double>(backoff.cap.count()) ? Duration{std::llround(grown)} : backoff.cap;
  return pause - Duration{std::llround(static_cast<double>(pause.count()) * backoff.jitter * chance)};
}

std::optional<Duration> after_failure(const RetryPolicy& policy, int failures, std::string_view error,
                                      double chance) {
  if (policy.rule) return policy.rule(failures, error);
  if (failures >= policy.max_attempts) return std::nullopt;
  return backoff_pause(policy.backoff, failures, chance);
}

NextStep after_run(const RunEnd& end, History history, const RetryPolicy& policy, bool run_once,
                   double chance) {
  ++history.runs;
  if (end.reason == Reason::snoozed || (end.reason == Reason::interrupted && !run_once)) {
    return {Verdict::again, JobState::cancelled, history, end.snooze};
  }
  ++history.used;
  if (end.reason == Reason::none) return {Verdict::ended, JobState::succeeded, history};
  if (end.reason == Reason::stop_requested || end.reason == Reason::replaced) {
    return {Verdict::ended, JobState::cancelled, history};
  }
  ++history.failures;
  const bool may_retry = !end.final && (end.reason == Reason::error || end.reason == Reason::timeout ||
                                        end.reason == Reason::interrupted);
  const auto pause = may_retry ? after_failure(policy, history.failures, end.error, chance) : std::nullopt;
  return {pause ? Verdict::again : Verdict::ended, JobState::failed, history, pause.value_or(Duration{})};
}

CrashStep after_crash(History history, JobRole role, std::optional<OnCrash> started) {
  if (started) ++history.runs;
  if (role == JobRole::tracked || started == OnCrash::fail || started == OnCrash::use_attempt) {
    ++history.used;
    ++history.failures;
    return {history,
            role == JobRole::job && started == OnCrash::use_attempt ? Reason::none : Reason::interrupted};
  }
  // Starts are stored lazily, so a job whose start is not known may still have been the cause.
  ++history.crashes;
  if (started == OnCrash::run_again_as_suspect) ++history.strikes;
  return {history, history.strikes >= strikes_to_park ? Reason::parked : Reason::none};
}

}  // namespace taskwell::model
