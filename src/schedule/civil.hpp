// Calendar arithmetic on plain numbers.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include <taskwell/time.hpp>

namespace taskwell::schedules {

/// Milliseconds: a span, an instant counted from 1970 in UTC, or a local reading counted the same way.
using Millis = std::int64_t;
/// Days since 1970-01-01.
using Day = std::int64_t;

inline constexpr Millis one_second = 1000;
inline constexpr Millis one_minute = 60 * one_second;
inline constexpr Millis one_hour = 60 * one_minute;
inline constexpr Millis one_day = 24 * one_hour;

/// No such time. It sorts after every real one.
inline constexpr Millis never = std::numeric_limits<Millis>::max();

inline constexpr int first_year = 1900;
inline constexpr int last_year = 2199;

/// Division and remainder that round towards minus infinity, for a positive `divisor`.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  return value - floor_div(value, divisor) * divisor;
}

struct Date {
  int year = 1970;
  int month = 1;
  int day = 1;
};

constexpr Day day_of(Date date) {
  const std::chrono::year_month_day civil{std::chrono::year{date.year},
                                          std::chrono::month{static_cast<unsigned>(date.month)},
                                          std::chrono::day{static_cast<unsigned>(date.day)}};
  return std::chrono::sys_days{civil}.time_since_epoch().count();
}

constexpr Date date_of(Day day) {
  const std::chrono::year_month_day civil{std::chrono::sys_days{std::chrono::days{day}}};
  return {static_cast<int>(civil.year()), static_cast<int>(static_cast<unsigned>(civil.month())),
          static_cast<int>(static_cast<unsigned>(civil.day()))};
}

/// Sunday is 0.
constexpr int weekday_of(Day day) { return static_cast<int>(floor_mod(day + 4, 7)); }

inline constexpr int a_leap_year = 2000;
inline constexpr int a_common_year = 2001;

constexpr int month_length(int year, int month) {
  if (month == 2) return std::chrono::year{year}.is_leap() ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

inline constexpr Day last_day = day_of({last_year, 12, 31});
/// The range in which schedules fire.
inline constexpr Millis earliest = day_of({first_year, 1, 1}) * one_day;
inline constexpr Millis latest = (last_day + 1) * one_day - 1;

constexpr Millis floor_millis(Instant instant) {
  return std::chrono::floor<std::chrono::milliseconds>(instant.time_since_epoch()).count();
}
constexpr Millis ceil_millis(Instant instant) {
  return std::chrono::ceil<std::chrono::milliseconds>(instant.time_since_epoch()).count();
}
constexpr Instant to_instant(Millis time) { return Instant{std::chrono::milliseconds{time}}; }

}  // namespace taskwell::schedules
