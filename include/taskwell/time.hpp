#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace taskwell {

using Duration = std::chrono::nanoseconds;
/// Wall time. It can jump.
using Instant = std::chrono::system_clock::time_point;
/// Monotonic time.
using SteadyTime = std::chrono::steady_clock::time_point;

/// Reads `90s`, `1h30m`, `1.5h` or `2 hours`, up to 100 years. Throws InvalidArgument; a number
/// other than 0 needs a unit.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// Writes `1h30m`, which `parse_duration` reads back exactly unless it is negative.
[[nodiscard]] std::string format_duration(Duration duration);

/// `time + span`, held at the ends of the clock's range instead of overflowing.
template <class TimePoint>
[[nodiscard]] constexpr TimePoint later(TimePoint time, Duration span) {
  typename TimePoint::rep sum{};
  if (__builtin_add_overflow(time.time_since_epoch().count(), span.count(), &sum)) {
    return span.count() > 0 ? TimePoint::max() : TimePoint::min();
  }
  return time + span;
}

}  // namespace taskwell
