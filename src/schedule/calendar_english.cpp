#include <bit>

#include <fmt/core.h>

#include "schedule/calendar.hpp"
#include "schedule/english.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

std::vector<int> members(Bits bits) {
  std::vector<int> values;
  for (; bits != 0; bits &= bits - 1) values.push_back(std::countr_zero(bits));
  return values;
}

std::string describe_times(const CalendarFields& fields) {
  const bool whole = fields.fine_seconds.empty();
  std::string out = english::times(members(fields.hours), members(fields.minutes),
                                   members(whole ? fields.seconds : bit(0)));
  if (whole) return out;
  const auto seconds = [](std::int64_t micros) { return static_cast<double>(micros) / 1e6; };
  std::vector<std::string> items;
  for (const Series& series : fields.fine_seconds) {
    items.push_back(fmt::format("{} seconds", seconds(series.first)));
    if (series.first + series.step > series.last) continue;
    const std::int64_t last = series.last - (series.last - series.first) % series.step;
    items.back() += fmt::format(" to {} in steps of {}", seconds(last), seconds(series.step));
  }
  return fmt::format("{} (plus {})", out, english::list(items));
}

std::string describe_month_days(const MonthDays& days) {
  std::vector<std::string> items;
  if (days.days != 0) items.push_back("the " + english::runs(members(days.days), english::ordinal));
  if (days.from_end != 0) {
    items.push_back(fmt::format("the {} day", english::runs(members(days.from_end), [](int left) {
                                  return english::ordinal(-left - 1);
                                })));
  }
  for (const int day : members(days.nearest))
    items.push_back("the weekday nearest the " + english::ordinal(day));
  for (const int left : members(days.nearest_from_end)) {
    items.push_back(left == 0 ? "the last weekday"
                              : fmt::format("the weekday nearest the {} day", english::ordinal(-left - 1)));
  }
  return english::list(items);
}

std::string describe_weekdays(const Weekdays& days, std::string_view conjunction) {
  std::vector<std::string> items;
  if (days.every != 0) items.push_back(english::weekdays(members(days.every), conjunction));
  for (const int code : members(days.nth)) {
    items.push_back(fmt::format("the {} {}", english::ordinal(code / 7 + 1), weekday_name(code % 7)));
  }
  for (const int weekday : members(days.last)) items.push_back("the last " + weekday_name(weekday));
  return english::list(items, conjunction);
}

/// Empty for every day of the year.
std::string describe_days(const CalendarFields& fields) {
  const MonthDays& dates = fields.month_days;
  const bool any_date = dates.days == all_month_days;
  const bool any_weekday = fields.weekdays.every == all_weekdays;
  const bool any_month = fields.months == all_months;
  const std::string months = english::runs(members(fields.months), month_name);
  std::string in_months = any_month ? "" : " in " + months;
  const std::string of_months = " of " + (any_month ? "every month" : months);
  if (fields.either_day ? any_date || any_weekday : any_date && any_weekday) return in_months;

  const std::string weekdays =
      describe_weekdays(fields.weekdays, any_date || fields.either_day ? "and" : "or");
  const bool counted = fields.weekdays.nth != 0 || fields.weekdays.last != 0;
  std::string on_weekdays = " on " + weekdays + (counted ? of_months : in_months);
  if (any_date) return on_weekdays;

  const bool one_date = std::has_single_bit(dates.days) && std::has_single_bit(fields.months) &&
                        (dates.from_end | dates.nearest | dates.nearest_from_end) == 0;
  std::string on_dates = one_date ? fmt::format(" on {} {}", std::countr_zero(dates.days), months)
                                  : " on " + describe_month_days(dates) + of_months;
  if (any_weekday) return on_dates;
  return fields.either_day ? on_dates + " and also" + on_weekdays : on_dates + " if it falls on " + weekdays;
}

}  // namespace

std::string describe_calendar(const CalendarFields& fields) {
  std::string out = describe_times(fields);
  const std::string days = describe_days(fields);
  const bool at_set_times = out.starts_with("at ") && is_digit(out[3]);
  if (at_set_times && !days.starts_with(" on")) out += " every day";
  out += days;
  if (fields.years.all()) return out;
  std::vector<int> years;
  for (int year = first_year; year <= last_year; ++year) {
    if (fields.years[year - first_year]) years.push_back(year);
  }
  return out + " in " + english::runs(years);
}

}  // namespace taskwell::schedules
