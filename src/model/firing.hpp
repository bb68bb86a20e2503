#pragma once

#include <optional>
#include <string>
#include <vector>

#include <taskwell/records/trigger.hpp>

// When a trigger fires, and what it does about missed and overlapping runs.

namespace taskwell::model {

/// The instants after `from`, up to and including `to`.
struct Interval {
  Instant from{};
  Instant to{};
};

/// A trigger's place in its schedule.
struct Position {
  /// Firings up to here have been dealt with.
  Instant reached{};
  std::optional<Instant> next;
  /// The stretches whose firings it has had, in order and at most eight. Wherever the clock goes, those do
  /// not come again, and all others do.
  std::vector<Interval> lived;
};

/// The stored form of `Position::lived`.
[[nodiscard]] std::string write_intervals(const std::vector<Interval>& intervals);
[[nodiscard]] std::vector<Interval> read_intervals(std::string_view text);

/// Where a trigger stands when it is given a schedule at `now`.
[[nodiscard]] Position first_position(const Schedule& schedule, Instant now);

struct DueFirings {
  /// The planned times that get a job, in order.
  std::vector<Instant> runs;
  /// Those that do not, counted up to 1,000, and the first of them.
  std::int64_t missed = 0;
  Instant first_missed{};
};

/// Moves `position` past everything that is due. Its cost does not grow with the time missed. Before
/// `attended` the trigger was paused, or this node did not run.
[[nodiscard]] DueFirings advance(Position& position, const Schedule& schedule, const TriggerOptions& options,
                                 Instant now, Instant attended);

/// A step back of up to this is waited out.
inline constexpr Duration least_step_back = std::chrono::minutes{1};

/// Follows a clock that has gone back.
void rewind(Position& position, const Schedule& schedule, Instant now);

enum class OverlapStep { run, skip, run_after_previous, replace_previous };

[[nodiscard]] OverlapStep on_overlap(Overlap overlap, std::int64_t unfinished);

/// A trigger's sources in plain English. `schedule` describes its schedule, if it has one.
[[nodiscard]] std::string describe_sources(const TriggerOptions& options, const std::string& schedule);

}  // namespace taskwell::model
