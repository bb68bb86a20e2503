#include "schedule/english.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "schedule/words.hpp"

namespace taskwell::schedules::english {
namespace {

struct Unit {
  Millis length;
  std::string_view name;
};

constexpr std::array units{Unit{one_day, "day"}, Unit{one_hour, "hour"}, Unit{one_minute, "minute"},
                           Unit{one_second, "second"}, Unit{1, "millisecond"}};

/// The step of `values` if they begin at 0 and go evenly round a dial of `size`, otherwise 0.
int even_step(const std::vector<int>& values, int size) {
  const int number = static_cast<int>(values.size());
  if (number < 2 || size % number != 0) return 0;
  for (int i = 0; i < number; ++i) {
    if (values[i] != i * (size / number)) return 0;
  }
  return size / number;
}

}  // namespace

std::string list(const std::vector<std::string>& items, std::string_view conjunction) {
  constexpr std::size_t most = 16;
  const std::size_t shown = std::min(items.size(), most);
  std::string out;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) out += i + 1 == items.size() ? fmt::format(" {} ", conjunction) : ", ";
    out += items[i];
  }
  if (shown < items.size()) out += fmt::format(" {} {} more", conjunction, items.size() - shown);
  return out;
}

std::string runs(const std::vector<int>& values, const std::function<std::string(int)>& name,
                 std::string_view conjunction) {
  std::vector<std::string> items;
  for (std::size_t first = 0; first < values.size();) {
    std::size_t last = first;
    while (last + 1 < values.size() && values[last + 1] == values[last] + 1) ++last;
    if (last - first < 2) last = first;
    items.push_back(last == first ? name(values[first]) : name(values[first]) + " to " + name(values[last]));
    first = last + 1;
  }
  return list(items, conjunction);
}

std::string runs(const std::vector<int>& values) {
  return runs(values, [](int value) { return std::to_string(value); });
}

std::string named(std::string_view unit, const std::vector<int>& values) {
  return fmt::format("{}{} {}", unit, values.size() == 1 ? "" : "s", runs(values));
}

std::string weekdays(std::vector<int> values, std::string_view conjunction) {
  std::replace(values.begin(), values.end(), 0, 7);
  std::sort(values.begin(), values.end());
  return runs(values, [](int weekday) { return weekday_name(weekday % 7); }, conjunction);
}

std::string ordinal(int position) {
  if (position == -1) return "last";
  const int size = std::abs(position);
  constexpr std::array endings{"th", "st", "nd", "rd"};
  const bool regular = size % 10 > 3 || size / 10 % 10 == 1;
  return fmt::format("{}{}{}", size, endings.at(regular ? 0 : size % 10), position < 0 ? " last" : "");
}

std::string count(std::int64_t number, std::string_view unit) {
  return fmt::format("{} {}{}", number, unit, number == 1 ? "" : "s");
}

std::string duration(Millis span) {
  if (span == 0) return "0 seconds";
  std::string out;
  for (const Unit& unit : units) {
    if (span < unit.length) continue;
    if (!out.empty()) out += ' ';
    out += count(span / unit.length, unit.name);
    span %= unit.length;
  }
  return out;
}

std::string every(std::int64_t number, std::string_view unit) {
  return fmt::format("every {}", number == 1 ? std::string{unit} : count(number, unit));
}

std::string every(Millis interval) {
  // A day of real time is not always a day on the calendar, so one is called 24 hours.
  for (const Unit& unit : units) {
    const Millis number = interval / unit.length;
    if (interval % unit.length != 0 || (unit.length == one_day && number == 1)) continue;
    if (number < 1000) return every(number, unit.name);
  }
  return "every " + duration(interval);
}

std::string time(Millis since_midnight) {
  std::string out = fmt::format("{:02}:{:02}", since_midnight / one_hour, since_midnight / one_minute % 60);
  if (since_midnight % one_minute != 0) out += fmt::format(":{:02}", since_midnight / one_second % 60);
  if (since_midnight % one_second != 0) out += fmt::format(".{:03}", since_midnight % one_second);
  return out;
}

std::string date(Day day) {
  const Date civil = date_of(day);
  return fmt::format("{} {} {}", civil.day, month_name(civil.month), civil.year);
}

std::string date_and_time(Millis reading) {
  return date(floor_div(reading, one_day)) + " at " + time(floor_mod(reading, one_day));
}

std::string times(const std::vector<int>& hours, const std::vector<int>& minutes,
                  const std::vector<int>& seconds) {
  const auto clock = [](int hour, int minute, int second) {
    return time(hour * one_hour + minute * one_minute + second * one_second);
  };
  if (hours.size() * minutes.size() * seconds.size() <= 6) {
    std::vector<std::string> all;
    for (const int hour : hours) {
      for (const int minute : minutes) {
        for (const int second : seconds) all.push_back(clock(hour, minute, second));
      }
    }
    return "at " + list(all);
  }

  const bool on_the_minute = seconds == std::vector{0};
  const int second_step = even_step(seconds, 60);
  const int minute_step = even_step(minutes, 60);
  const int hour_step = even_step(hours, 24);
  const bool unbroken = hours.back() - hours.front() + 1 == static_cast<int>(hours.size());
  const std::string window =
      fmt::format(" from {} to {}", clock(hours.front(), minutes.front(), seconds.front()),
                  clock(hours.back(), minutes.back(), seconds.back()));
  if (on_the_minute && minutes == std::vector{0} && hour_step > 0) return every(hour_step, "hour");
  if (minutes.size() == 1 && seconds.size() == 1 && unbroken && hour_step == 0) return "every hour" + window;

  std::string out;
  if (!on_the_minute) out = second_step > 0 ? every(second_step, "second") : "at " + named("second", seconds);
  if (on_the_minute && minute_step > 0) {
    out = every(minute_step, "minute");
  } else if (minute_step != 1) {
    out += (on_the_minute ? "at " : " of ") + named("minute", minutes);
    if (hour_step == 1) out += " of every hour";
  } else if (second_step == 0) {
    out += " of every minute";
  }
  if (hour_step == 1) return out;
  return out + (unbroken ? window : " in " + named("hour", hours));
}

}  // namespace taskwell::schedules::english
