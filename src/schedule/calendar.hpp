// The one matcher behind cron, Quartz and systemd expressions.
#pragma once

#include <bit>
#include <bitset>
#include <string>
#include <vector>

#include "schedule/node.hpp"

namespace taskwell::schedules {

/// A set of numbers from 0 to 63.
using Bits = std::uint64_t;

constexpr Bits bit(int value) { return Bits{1} << value; }
constexpr bool has(Bits bits, int value) { return (bits & bit(value)) != 0; }
constexpr Bits bit_range(int first, int last) { return bit(last + 1) - bit(first); }

inline constexpr int no_member = 64;

/// The smallest member of `bits` at or above `value`, or `no_member`.
constexpr int first_member(Bits bits, int value) { return std::countr_zero(bits >> value << value); }

inline constexpr Bits all_month_days = bit_range(1, 31);
inline constexpr Bits all_weekdays = bit_range(0, 6);
inline constexpr Bits all_months = bit_range(1, 12);

/// Days by their place in the month: any of these.
struct MonthDays {
  Bits days = 0;
  Bits from_end = 0;          // 0 is the last day
  Bits nearest = 0;           // the Monday to Friday nearest to that day, within the month
  Bits nearest_from_end = 0;  // the same for a day counted from the end
};

/// Days by their weekday, with Sunday as 0: any of these.
struct Weekdays {
  Bits every = 0;
  Bits last = 0;  // the month's last such day
  Bits nth = 0;   // the month's nth such day, at 7 * (n - 1) + weekday
};

/// Evenly spaced values.
struct Series {
  std::int64_t first;
  std::int64_t last;
  std::int64_t step;
};

/// Counted from `first_year`.
using Years = std::bitset<last_year - first_year + 1>;

struct CalendarFields {
  Bits seconds = bit(0);
  std::vector<Series> fine_seconds{};  // in microseconds, in place of `seconds` when some are not whole
  Bits minutes = bit(0);
  Bits hours = bit(0);
  MonthDays month_days{.days = all_month_days};
  Weekdays weekdays{.every = all_weekdays};
  bool either_day = false;  // a day needs to be in only one of the two sets
  Bits months = all_months;
  Years years = ~Years{};
  bool real_time = false;  // follows real time through a clock change, instead of the wall clock
};

/// Throws InvalidArgument if no month of any year could have such a day.
NodePtr make_calendar(CalendarFields fields, std::string text, const Zone& zone);

std::string describe_calendar(const CalendarFields& fields);

}  // namespace taskwell::schedules
