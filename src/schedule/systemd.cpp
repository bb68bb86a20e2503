// The calendar events of systemd.time(7): [weekdays] [date] [time] [zone].
#include <array>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "schedule/calendar.hpp"
#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

constexpr std::int64_t micros = 1'000'000;

constexpr std::array<std::pair<std::string_view, std::string_view>, 13> shorthands{{
    {"minutely", "*:*"},
    {"hourly", "*:00"},
    {"daily", "00:00"},
    {"weekly", "mon"},
    {"monthly", "*-01"},
    {"quarterly", "01,04,07,10-01"},
    {"semiannually", "01,07-01"},
    {"semi-annually", "01,07-01"},
    {"biannually", "01,07-01"},
    {"bi-annually", "01,07-01"},
    {"yearly", "01-01"},
    {"annually", "01-01"},
    {"anually", "01-01"},  // systemd reads this misspelling too
}};

struct Component {
  enum class Reading { plain, year, from_end, micros };

  std::string_view name;
  std::int64_t min;
  std::int64_t max;
  Reading reading = Reading::plain;
};

constexpr Component year_part{"year", 1970, last_year, Component::Reading::year};
constexpr Component month_part{"month", 1, 12};
constexpr Component day_part{"day", 1, 31};
constexpr Component day_from_end{"day from the end", 1, 28, Component::Reading::from_end};
constexpr Component hour_part{"hour", 0, 23};
constexpr Component minute_part{"minute", 0, 59};
constexpr Component second_part{"second", 0, 60 * micros - 1, Component::Reading::micros};

std::int64_t read_micros(std::string_view text, const std::string& where) {
  const std::size_t point = text.find('.');
  const std::int64_t whole = read_number(text.substr(0, point), 0, 59, where) * micros;
  if (point == std::string_view::npos) return whole;
  return std::min(whole + (read_billionths(text.substr(point + 1), where) + 500) / 1000, second_part.max);
}

std::int64_t read_value(std::string_view text, const Component& component, const std::string& where) {
  if (component.reading == Component::Reading::micros) return read_micros(text, where);
  if (component.reading == Component::Reading::year) {
    const std::int64_t written = read_number(text, 0, component.max, where);
    if (written < 100) return written + (written < 70 ? 2000 : 1900);
  }
  return read_number(text, component.min, component.max, where);
}

/// Reads `a`, `a..b`, or one of those with `/repetition`.
Series read_series(std::string_view item, const Component& component, const std::string& where) {
  const bool fine = component.reading == Component::Reading::micros;
  const Words halves = split(item, "/");
  const Words ends = split(halves[0], "..");
  if (halves.size() > 2 || ends.size() > 2) refuse(where, "write a value, a..b, a/step or a..b/step");
  if (ends[0] == "*")
    refuse(where, fmt::format("* stands alone; write a repetition like {}/2", component.min));
  Series series{read_value(ends.front(), component, where), read_value(ends.back(), component, where),
                fine ? micros : 1};
  if (series.last < series.first) refuse(where, "the range ends before it starts");
  if (halves.size() == 1) return series;

  const std::string step_where = where + ", repetition";
  series.step = fine ? read_micros(halves[1], step_where) : read_number(halves[1], 1, 9999, step_where);
  if (fine && series.step < 1000) refuse(step_where, "it is below a millisecond");
  if (ends.size() == 2) return series;
  if (component.reading == Component::Reading::from_end) {
    series.first = (series.last - 1) % series.step + 1;  // the days still run towards the month's end
  } else {
    series.last = component.max;
  }
  if (series.first + series.step > series.last) refuse(step_where, "it is too long to give a second value");
  return series;
}

std::vector<Series> read_list(std::string_view text, const Component& component) {
  if (text == "*") {
    return {{component.min, component.max, component.reading == Component::Reading::micros ? micros : 1}};
  }
  const std::string where = fmt::format("systemd {} {}", component.name, in_quotes(text));
  const Words items = split(text, ",");
  if (items.size() > 240) refuse(where, "a list has at most 240 items");
  std::vector<Series> all;
  for (const std::string_view item : items) all.push_back(read_series(item, component, where));
  return all;
}

Bits bits_of(const std::vector<Series>& list, std::int64_t unit = 1) {
  Bits all = 0;
  for (const Series& series : list) {
    for (auto at = series.first; at <= series.last; at += series.step)
      all |= bit(static_cast<int>(at / unit));
  }
  return all;
}

Bits read_weekdays(std::string_view text) {
  const std::string where = "systemd weekdays " + in_quotes(text);
  if (text.ends_with(',')) text.remove_suffix(1);
  Bits all = 0;
  for (const std::string_view item : split(text, ",")) {
    const Words ends = split(item, item.find('-') == std::string_view::npos ? ".." : "-");
    if (ends.size() > 2) refuse(where, "a range has two ends");
    const int first = (read_weekday(ends.front(), where) + 6) % 7;
    const int last = (read_weekday(ends.back(), where) + 6) % 7;
    if (last < first) refuse(where, "the range ends before it starts; weeks run from Monday to Sunday");
    for (int at = first; at <= last; ++at) all |= bit((at + 1) % 7);
  }
  return all;
}

void read_date(std::string_view text, CalendarFields& fields) {
  const std::size_t mark = text.find_last_of("-~");
  const Words before = split(text.substr(0, mark), "-");
  if (mark == std::string_view::npos || before.size() > 2) {
    refuse("systemd date " + in_quotes(text), "write year-month-day or month-day, or a time such as 09:00");
  }
  if (before.size() == 2 && before.front() != "*") {
    fields.years.reset();
    for (const Series& series : read_list(before.front(), year_part)) {
      for (auto at = series.first; at <= series.last; at += series.step) fields.years.set(at - first_year);
    }
  }
  fields.months = bits_of(read_list(before.back(), month_part));
  const std::string_view days = text.substr(mark + 1);
  if (text[mark] == '~' && days != "*") {
    fields.month_days = {.from_end = bits_of(read_list(days, day_from_end)) >> 1U};
  } else {
    fields.month_days = {.days = bits_of(read_list(days, day_part))};
  }
}

void read_time(std::string_view text, CalendarFields& fields) {
  const Words parts = split(text, ":");
  if (parts.size() > 3) refuse("systemd time " + in_quotes(text), "write hour:minute or hour:minute:second");
  fields.hours = bits_of(read_list(parts[0], hour_part));
  fields.minutes = bits_of(read_list(parts[1], minute_part));
  fields.real_time = parts[0] == "*" || parts[1] == "*";
  if (parts.size() == 2) return;
  std::vector<Series> seconds = read_list(parts[2], second_part);
  const auto whole = [](const Series& series) {
    return series.first % micros == 0 && series.step % micros == 0;
  };
  if (std::all_of(seconds.begin(), seconds.end(), whole)) {
    fields.seconds = bits_of(seconds, micros);
  } else {
    fields.fine_seconds = std::move(seconds);
  }
}

CalendarFields read_event(std::string_view text) {
  for (const auto& [shorthand, event] : shorthands) {
    if (text == shorthand) text = event;
  }
  const Words words = split_words(text);
  const auto is_time = [](std::string_view word) { return word.find(':') != std::string_view::npos; };
  CalendarFields fields;
  auto word = words.begin();
  if (is_letter(word->front())) fields.weekdays.every = read_weekdays(*word++);
  if (word != words.end() && !is_time(*word) && !is_letter(word->front())) read_date(*word++, fields);
  if (word != words.end() && is_time(*word)) read_time(*word++, fields);
  if (word != words.end()) {
    refuse("systemd calendar event " + in_quotes(text),
           in_quotes(*word) + " is out of place; the order is weekdays, date, time, zone");
  }
  return fields;
}

/// Lower case with single spaces: none inside a list of weekdays, and one for the T in a date.
std::string tidy(const Words& words) {
  std::string out;
  for (const std::string_view word : words) {
    if (!out.empty() && !(out.back() == ',' && is_letter(word.front()))) out += ' ';
    out += lower(word);
  }
  for (std::size_t i = 1; i + 1 < out.size(); ++i) {
    if (out[i] == 't' && is_digit(out[i - 1]) && is_digit(out[i + 1])) out[i] = ' ';
  }
  return out;
}

/// `text` with the names of weekdays as systemd writes them.
std::string capitalised(std::string text) {
  if (!is_weekday(text.substr(0, 3)) || text == "monthly") return text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || !is_letter(text[i - 1])) text[i] = upper({&text[i], 1}).front();
  }
  return text;
}

bool is_zone(std::string_view word) {
  return is_letter(word.front()) && !is_weekday(word.substr(0, word.find_first_of(",.-")));
}

}  // namespace

NodePtr parse_systemd(std::string_view text, const Zone* zone) {
  Words words = split_words(text);
  if (words.empty()) refuse("systemd", "the calendar event is missing");
  if (words.size() > 1 && is_zone(words.back())) {
    zone = &Zone::named(words.back());
    words.pop_back();
  }
  const std::string event = tidy(words);
  if (event.starts_with('@')) {
    return make_at(
        moment_at(read_number(event.substr(1), 0, latest / one_second, "systemd timestamp") * one_second));
  }
  CalendarFields fields = read_event(event);
  return make_calendar(std::move(fields), "systemd: " + capitalised(event), or_local(zone));
}

}  // namespace taskwell::schedules
