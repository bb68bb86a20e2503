#include "schedule/calendar.hpp"

#include <array>

#include <taskwell/text.hpp>

#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

/// A month's shape, which is all that decides which of its days match.
struct Shape {
  int length;
  int first_weekday;

  [[nodiscard]] int weekday(int day) const { return (first_weekday + day - 1) % 7; }

  [[nodiscard]] int nearest_weekday(int day) const {
    if (weekday(day) == 6) return day == 1 ? 3 : day - 1;
    if (weekday(day) == 0) return day == length ? day - 2 : day + 1;
    return day;
  }
};

std::uint32_t matching_days(const CalendarFields& fields, Shape month) {
  const MonthDays& dates = fields.month_days;
  const Weekdays& weekdays = fields.weekdays;
  Bits by_date = 0;
  Bits by_weekday = 0;
  for (int day = 1; day <= month.length; ++day) {
    const int left = month.length - day;
    const int weekday = month.weekday(day);
    if (has(dates.days, day) || has(dates.from_end, left)) by_date |= bit(day);
    if (has(dates.nearest, day) || has(dates.nearest_from_end, left))
      by_date |= bit(month.nearest_weekday(day));
    if (has(weekdays.every, weekday) || (left < 7 && has(weekdays.last, weekday)) ||
        has(weekdays.nth, (day - 1) / 7 * 7 + weekday)) {
      by_weekday |= bit(day);
    }
  }
  return static_cast<std::uint32_t>(fields.either_day ? by_date | by_weekday : by_date & by_weekday);
}

class Calendar final : public Node {
 public:
  Calendar(CalendarFields fields, std::string text, const Zone& zone)
      : Node{{.zone = &zone}}, fields_{std::move(fields)}, text_{std::move(text)} {
    for (int length = 28; length <= 31; ++length) {
      for (int weekday = 0; weekday < 7; ++weekday) {
        days_[length - 28][weekday] = matching_days(fields_, {length, weekday});
      }
    }
    if (!has_any_day()) {
      refuse(in_quotes(text_) + " can never fire", "there is no such day in the given months");
    }
    first_second_ = first_second(0);
    first_time_ = first_time(0);
  }

  [[nodiscard]] Phrase phrase(Style style) const override {
    return {style == Style::text ? text_ : describe_calendar(fields_), traits().zone};
  }

 private:
  Millis search(Millis after, Budget& budget) const override {
    const auto from = [this, &budget](Millis local) { return first_reading(local, budget); };
    const Zone& zone = *traits().zone;
    return fields_.real_time ? zone.next_by_real_time(after, from) : zone.next_by_wall_clock(after, from);
  }

  [[nodiscard]] bool has_any_day() const {
    for (int month = 1; month <= 12; ++month) {
      if (!has(fields_.months, month)) continue;
      for (const int year : {a_leap_year, a_common_year}) {
        for (const std::uint32_t days : days_[month_length(year, month) - 28]) {
          if (days != 0) return true;
        }
      }
    }
    return false;
  }

  // Each `first_` function gives the first match at or after its argument, or `never`.

  Millis first_reading(Millis local, Budget& budget) const {
    budget.spend(std::ssize(fields_.fine_seconds));
    local = std::max(local, earliest);
    const Day today = floor_div(local, one_day);
    const Millis time = first_time(local - today * one_day);
    const Day day = first_day(time == never ? today + 1 : today, budget);
    return day == never ? never : day * one_day + (day == today ? time : first_time_);
  }

  Day first_day(Day from, Budget& budget) const {
    auto [year, month, day] = date_of(from);
    Day start = from - day + 1;
    while (year <= last_year) {
      const int length = month_length(year, month);
      if (has(fields_.months, month) && fields_.years[year - first_year]) {
        const int found = first_member(days_[length - 28][weekday_of(start)], day);
        if (found != no_member) return start + found - 1;
      }
      start += length;
      day = 1;
      if (++month > 12) {
        budget.spend();
        month = 1;
        ++year;
      }
    }
    return never;
  }

  [[nodiscard]] Millis first_time(Millis since_midnight) const {
    const auto at = [](Millis hour, Millis minute, Millis rest) {
      return hour * one_hour + minute * one_minute + rest;
    };
    const auto hour = static_cast<int>(since_midnight / one_hour);
    const auto minute = static_cast<int>(since_midnight / one_minute % 60);
    if (has(fields_.hours, hour)) {
      if (has(fields_.minutes, minute)) {
        const Millis rest = first_second(since_midnight % one_minute);
        if (rest != never) return at(hour, minute, rest);
      }
      const int later = first_member(fields_.minutes, minute + 1);
      if (later != no_member) return at(hour, later, first_second_);
    }
    const int later = first_member(fields_.hours, hour + 1);
    return later == no_member ? never : at(later, first_member(fields_.minutes, 0), first_second_);
  }

  [[nodiscard]] Millis first_second(Millis within_minute) const {
    if (fields_.fine_seconds.empty()) {
      const int second = first_member(fields_.seconds, static_cast<int>((within_minute + 999) / one_second));
      return second == no_member ? never : second * one_second;
    }
    Millis best = never;
    for (const Series& series : fields_.fine_seconds) {
      const std::int64_t from = std::max(within_minute * 1000, series.first);
      const std::int64_t found = from + floor_mod(series.first - from, series.step);
      if (found <= series.last) best = std::min(best, found / 1000);
    }
    return best;
  }

  CalendarFields fields_;
  std::string text_;
  std::array<std::array<std::uint32_t, 7>, 4> days_{};  // by the month's length and first weekday
  Millis first_second_ = 0;                             // the first match within a minute
  Millis first_time_ = 0;                               // and within a day
};

}  // namespace

NodePtr make_calendar(CalendarFields fields, std::string text, const Zone& zone) {
  return std::make_shared<Calendar>(std::move(fields), std::move(text), zone);
}

}  // namespace taskwell::schedules
