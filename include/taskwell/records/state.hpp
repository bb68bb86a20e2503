#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace taskwell {

/// Names a job within its store. Ids grow with time and are never reused.
class JobId {
 public:
  constexpr JobId() = default;
  constexpr explicit JobId(std::int64_t value) : value_(value) {}

  /// Reads what `str` wrote. Gives nothing for any other text.
  [[nodiscard]] static std::optional<JobId> parse(std::string_view text);

  [[nodiscard]] constexpr std::int64_t value() const { return value_; }
  [[nodiscard]] std::string str() const { return std::to_string(value_); }
  /// False for the default id, which names no job.
  constexpr explicit operator bool() const { return value_ != 0; }
  friend constexpr auto operator<=>(JobId, JobId) = default;

 private:
  std::int64_t value_ = 0;
};

// Stores keep the numbers of these enumerations: add to the end only.

enum class JobState { waiting, queued, running, succeeded, failed, cancelled };

inline constexpr std::array job_states{JobState::waiting,   JobState::queued, JobState::running,
                                       JobState::succeeded, JobState::failed, JobState::cancelled};

[[nodiscard]] constexpr bool has_ended(JobState state) { return state >= JobState::succeeded; }

/// Why a job or an attempt ended as it did.
enum class Reason {
  none,
  error,              ///< The handler threw.
  timeout,            ///< The attempt ran out of time.
  deadline,           ///< The whole job ran out of time.
  stop_requested,     ///< Someone cancelled it.
  prerequisite,       ///< A prerequisite failed, was cancelled or is gone.
  not_needed,         ///< It waited for a failure that did not happen.
  replaced,           ///< A newer job took its unique key or its trigger's turn.
  interrupted,        ///< Its process died or shut down under it.
  parked,             ///< It crashed its process again and again.
  invalid_arguments,  ///< The handler cannot read them.
  invalid_result,     ///< The result is too large, or JSON cannot hold it.
  step_failed,        ///< A step of this workflow failed.
  snoozed,            ///< The handler asked to run later.
};

/// What a dependant needs of its prerequisite.
enum class Needs { success, failure, any_end };

/// What a job row stands for.
enum class JobRole {
  job,       ///< A handler runs it.
  workflow,  ///< It ends when its steps have.
  tracked,   ///< Work of one process, from `track` or `launch`.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(JobState state);
[[nodiscard]] std::string_view to_string(Reason reason);
[[nodiscard]] std::string_view to_string(Needs needs);
[[nodiscard]] std::string_view to_string(JobRole role);

/// Read an enumerator's name. Throw InvalidArgument with the choices.
[[nodiscard]] JobState parse_job_state(std::string_view text);
[[nodiscard]] Needs parse_needs(std::string_view text);

}  // namespace taskwell
