// Reading and describing the value of an RRULE line.
#include <array>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "schedule/english.hpp"
#include "schedule/recurrence.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

constexpr std::array<std::string_view, 7> frequencies{"SECONDLY", "MINUTELY", "HOURLY", "DAILY",
                                                      "WEEKLY",   "MONTHLY",  "YEARLY"};
constexpr std::array<std::string_view, 7> periods{"second", "minute", "hour", "day", "week", "month", "year"};
constexpr std::array<std::string_view, 7> weekday_codes{"SU", "MO", "TU", "WE", "TH", "FR", "SA"};

struct ListPart {
  std::string_view name;
  std::vector<int> Rule::* values;
  int min;  // -1 for places that are counted from either end
  int max;
};

constexpr std::array list_parts{
    ListPart{"BYSECOND", &Rule::seconds, 0, 60},      ListPart{"BYMINUTE", &Rule::minutes, 0, 59},
    ListPart{"BYHOUR", &Rule::hours, 0, 23},          ListPart{"BYMONTHDAY", &Rule::month_days, -1, 31},
    ListPart{"BYYEARDAY", &Rule::year_days, -1, 366}, ListPart{"BYWEEKNO", &Rule::weeks, -1, 53},
    ListPart{"BYMONTH", &Rule::months, 1, 12},        ListPart{"BYSETPOS", &Rule::positions, -1, 366},
};

int read_choice(std::string_view text, const std::array<std::string_view, 7>& choices,
                const std::string& where) {
  const auto* const found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) {
    refuse(where,
           fmt::format("{} is not one of {}", in_quotes(text), join({choices.begin(), choices.end()}, ", ")));
  }
  return static_cast<int>(found - choices.begin());
}

int read_place(std::string_view text, int max, const std::string& where) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const int size = read_int(text, 1, max, where);
  return negative ? -size : size;
}

std::vector<int> read_list(std::string_view text, const ListPart& part, const std::string& where) {
  std::vector<int> values;
  for (const std::string_view item : split(text, ",")) {
    values.push_back(part.min < 0 ? read_place(item, part.max, where)
                                  : read_int(item, part.min, part.max, where));
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

NthWeekday read_nth_weekday(std::string_view item, const std::string& where) {
  const std::size_t code = std::min(item.find_first_not_of("+-0123456789"), item.size());
  return {code == 0 ? 0 : read_place(item.substr(0, code), 53, where),
          read_choice(item.substr(code), weekday_codes, where)};
}

void read_part(Rule& rule, std::string_view name, std::string_view value) {
  const std::string where = "RRULE part " + in_quotes(name);
  if (value.empty()) refuse(where, "it has no value");
  std::vector<std::string> known{"FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY"};
  if (name == "FREQ") {
    rule.frequency = static_cast<Frequency>(read_choice(value, frequencies, where));
  } else if (name == "INTERVAL") {
    rule.interval = read_number(value, 1, 1'000'000'000'000, where);
  } else if (name == "COUNT") {
    rule.count = read_number(value, 1, never, where);
  } else if (name == "UNTIL") {
    rule.until = value;
  } else if (name == "WKST") {
    rule.week_start = read_choice(value, weekday_codes, where);
  } else if (name == "BYDAY") {
    for (const std::string_view item : split(value, ","))
      rule.weekdays.push_back(read_nth_weekday(item, where));
  } else {
    for (const ListPart& part : list_parts) {
      known.emplace_back(part.name);
      if (name != part.name) continue;
      rule.*part.values = read_list(value, part, where);
      return;
    }
    refuse(where, "it is unknown" + did_you_mean(name, known));
  }
}

/// Refuses the combinations that RFC 5545 forbids.
void check_parts(const Rule& rule, const Words& names) {
  const auto forbid = [](bool broken, std::string_view cause) {
    if (broken) refuse("RRULE", cause);
  };
  const Frequency frequency = rule.frequency;
  const bool numbered = std::any_of(rule.weekdays.begin(), rule.weekdays.end(),
                                    [](const NthWeekday& day) { return day.nth != 0; });
  const auto by_parts =
      std::count_if(names.begin(), names.end(), [](std::string_view name) { return name.starts_with("BY"); });
  forbid(std::find(names.begin(), names.end(), "FREQ") == names.end(), "FREQ is missing");
  forbid(rule.count && !rule.until.empty(), "COUNT and UNTIL cannot be used together");
  forbid(!rule.weeks.empty() && frequency != Frequency::yearly, "BYWEEKNO needs FREQ=YEARLY");
  forbid(!rule.year_days.empty() && frequency >= Frequency::daily && frequency != Frequency::yearly,
         "BYYEARDAY cannot be used with FREQ=DAILY, WEEKLY or MONTHLY");
  forbid(!rule.month_days.empty() && frequency == Frequency::weekly,
         "BYMONTHDAY cannot be used with FREQ=WEEKLY");
  forbid(numbered && (frequency < Frequency::monthly || !rule.weeks.empty()),
         "a numbered BYDAY needs FREQ=MONTHLY, or FREQ=YEARLY without BYWEEKNO");
  forbid(!rule.positions.empty() && by_parts == 1, "BYSETPOS needs another BY part to pick from");
}

void fill_from_start(Rule& rule) {
  const auto fill = [&rule](std::vector<int>& values, Frequency above, std::int64_t value) {
    if (values.empty() && rule.frequency > above) values = {static_cast<int>(value)};
  };
  const std::int64_t time = floor_mod(rule.start, seconds_per_day);
  fill(rule.seconds, Frequency::secondly, time % 60);
  fill(rule.minutes, Frequency::minutely, time / 60 % 60);
  fill(rule.hours, Frequency::hourly, time / 3600);
  if (!rule.weekdays.empty() || !rule.month_days.empty() || !rule.year_days.empty()) return;
  const Day day = floor_div(rule.start, seconds_per_day);
  if (rule.frequency == Frequency::weekly || !rule.weeks.empty()) {
    rule.weekdays = {{0, weekday_of(day)}};
  } else {
    fill(rule.month_days, Frequency::weekly, date_of(day).day);
    fill(rule.months, Frequency::monthly, date_of(day).month);
  }
}

/// `the 1st to 3rd and last`.
std::string describe_places(std::vector<int> places) {
  std::rotate(places.begin(), std::lower_bound(places.begin(), places.end(), 0), places.end());
  return "the " + english::runs(places, english::ordinal);
}

std::string describe_weekdays(const std::vector<NthWeekday>& weekdays, std::string_view conjunction) {
  std::vector<int> plain;
  std::vector<std::string> items;
  for (const auto& [nth, weekday] : weekdays) {
    if (nth != 0) {
      items.push_back(fmt::format("the {} {}", english::ordinal(nth), weekday_name(weekday)));
    } else if (std::find(plain.begin(), plain.end(), weekday) == plain.end()) {
      plain.push_back(weekday);
    }
  }
  if (!plain.empty()) items.insert(items.begin(), english::weekdays(plain, conjunction));
  return english::list(items, conjunction);
}

std::string describe_times(const Rule& rule) {
  if (rule.frequency >= Frequency::daily) return " " + english::times(rule.hours, rule.minutes, rule.seconds);
  std::string out;
  if (!rule.hours.empty()) out += " in " + english::named("hour", rule.hours);
  if (!rule.minutes.empty()) out += " at " + english::named("minute", rule.minutes);
  const bool on_the_minute = rule.seconds == std::vector{0} && rule.frequency != Frequency::secondly;
  if (!rule.seconds.empty() && !on_the_minute) out += " at " + english::named("second", rule.seconds);
  return out;
}

}  // namespace

Rule read_rule(std::string_view text, std::int64_t start) {
  Rule rule{.start = start};
  if (text.ends_with(';')) text.remove_suffix(1);
  if (text.empty()) refuse("RRULE", "the rule is empty");
  Words names;
  for (const std::string_view part : split(text, ";")) {
    const std::string_view name = part.substr(0, part.find('='));
    if (std::find(names.begin(), names.end(), name) != names.end()) {
      refuse("RRULE part " + in_quotes(name), "it is given twice");
    }
    names.push_back(name);
    read_part(rule, name, part.substr(std::min(name.size() + 1, part.size())));
  }
  check_parts(rule, names);
  fill_from_start(rule);
  return rule;
}

std::string describe_rule(const Rule& rule) {
  const std::string_view period = periods.at(static_cast<std::size_t>(rule.frequency));
  std::string out = english::every(rule.interval, period);
  std::vector<std::string> days;
  if (!rule.year_days.empty()) days.push_back(describe_places(rule.year_days) + " day of the year");
  if (!rule.month_days.empty()) days.push_back(describe_places(rule.month_days) + " day of the month");
  if (!rule.weekdays.empty()) days.push_back(describe_weekdays(rule.weekdays, days.empty() ? "and" : "or"));
  if (!days.empty()) out += " on " + join({days.begin(), days.end()}, " if it falls on ");
  if (!rule.weeks.empty()) out += " in " + describe_places(rule.weeks) + " week";
  if (!rule.months.empty()) out += " in " + english::runs(rule.months, month_name);
  out += describe_times(rule);
  if (!rule.positions.empty()) {
    out += fmt::format(", only {} of these in each {}", describe_places(rule.positions), period);
  }
  return out;
}

}  // namespace taskwell::schedules
