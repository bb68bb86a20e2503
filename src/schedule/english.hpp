// The phrases that descriptions are made of.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/civil.hpp"

namespace taskwell::schedules::english {

/// `a, b and c`. A long list is cut: `a, b and 30 more`.
std::string list(const std::vector<std::string>& items, std::string_view conjunction = "and");

/// Ascending `values` as `1 to 5, 7 and 9`.
std::string runs(const std::vector<int>& values, const std::function<std::string(int)>& name,
                 std::string_view conjunction = "and");
std::string runs(const std::vector<int>& values);

/// `minute 5` or `minutes 5 and 35`.
std::string named(std::string_view unit, const std::vector<int>& values);

/// Weekdays, numbered from Sunday, as `Monday to Friday and Sunday`.
std::string weekdays(std::vector<int> values, std::string_view conjunction);

/// `3rd`, or when negative `last` and `2nd last`.
std::string ordinal(int position);

/// `1 hour` or `8 hours`.
std::string count(std::int64_t number, std::string_view unit);
/// `1 hour 30 minutes`.
std::string duration(Millis span);
/// `every hour` or `every 2 hours`.
std::string every(std::int64_t number, std::string_view unit);
std::string every(Millis interval);

/// `09:00`, with seconds and milliseconds if there are any.
std::string time(Millis since_midnight);
/// `1 March 2027`.
std::string date(Day day);
/// `1 March 2027 at 09:00`.
std::string date_and_time(Millis reading);

/// Every combination of ascending values: `at 09:00 and 17:00`, `every 5 minutes from 09:00 to 17:55`.
std::string times(const std::vector<int>& hours, const std::vector<int>& minutes,
                  const std::vector<int>& seconds);

}  // namespace taskwell::schedules::english
