// Unix cron and Quartz cron, which write their fields alike.
#include <array>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "schedule/calendar.hpp"
#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

enum class Dialect { cron, quartz };
enum class Names { none, months, weekdays };

struct Kind {
  std::string_view name;
  int min;
  int max;
  Names names = Names::none;
};

constexpr Kind second{"second", 0, 59};
constexpr Kind minute{"minute", 0, 59};
constexpr Kind hour{"hour", 0, 23};
constexpr Kind month_day{"day of month", 1, 31};
constexpr Kind month{"month", 1, 12, Names::months};
constexpr Kind cron_weekday{"weekday", 0, 7, Names::weekdays};
constexpr Kind quartz_weekday{"weekday", 1, 7, Names::weekdays};
constexpr Kind year{"year", 1970, last_year};

/// One field of an expression, in upper case: a list of values, ranges and steps.
class Field {
 public:
  Field(std::string_view text, const Kind& kind, Dialect dialect)
      : kind_{kind},
        quartz_{dialect == Dialect::quartz},
        where_{fmt::format("{} {} field {}", quartz_ ? "Quartz" : "cron", kind.name, in_quotes(text))},
        items_{split(text, ",")} {}

  [[nodiscard]] Bits bits() const {
    Bits all = 0;
    for (const std::string_view item : items_) expand(item, [&all](int value) { all |= bit(value); });
    return all;
  }

  [[nodiscard]] Years years() const {
    Years all;
    for (const std::string_view item : items_)
      expand(item, [&all](int value) { all.set(value - first_year); });
    return all;
  }

  [[nodiscard]] MonthDays month_days() const {
    MonthDays days;
    for (std::string_view item : items_) {
      const bool nearest = item.ends_with('W');
      if (nearest) item.remove_suffix(1);
      if (item == "L" || item.starts_with("L-")) {
        require_alone("L");
        if (item != "L" && !quartz_)
          refuse(where_, "an offset from the last day needs the \"quartz:\" dialect");
        const int offset = item == "L" ? 0 : read_int(item.substr(2), 0, 30, where_);
        (nearest ? days.nearest_from_end : days.from_end) |= bit(offset);
      } else if (nearest) {
        days.nearest |= bit(value(item));
      } else {
        expand(item, [&days](int day) { days.days |= bit(day); });
      }
    }
    return days;
  }

  [[nodiscard]] Weekdays weekdays() const {
    const auto from_sunday = [this](int value) { return (value - kind_.min) % 7; };
    Weekdays days;
    for (const std::string_view item : items_) {
      if (const std::size_t mark = item.find('#'); mark != std::string_view::npos) {
        if (quartz_ && days.nth != 0) refuse(where_, "Quartz allows only one #");
        const int nth = read_int(item.substr(mark + 1), 1, 5, where_ + ", after #");
        days.nth |= bit(7 * (nth - 1) + from_sunday(value(item.substr(0, mark))));
      } else if (item == "L") {
        require_alone("L");
        if (!quartz_) refuse(where_, "L needs a weekday before it, as in 5L for the last Friday");
        days.every |= bit(6);
      } else if (item.ends_with('L')) {
        require_alone("L");
        days.last |= bit(from_sunday(value(item.substr(0, item.size() - 1))));
      } else {
        expand(item, [&](int day) { days.every |= bit(from_sunday(day)); });
      }
    }
    return days;
  }

 private:
  void require_alone(std::string_view mark) const {
    if (quartz_ && items_.size() > 1) refuse(where_, fmt::format("Quartz does not allow {} in a list", mark));
  }

  [[nodiscard]] int value(std::string_view text) const {
    if (text == "?") refuse(where_, "? can only be the whole of a day field");
    if (!text.empty() && is_letter(text.front())) {
      if (kind_.names == Names::months) return read_month(text, where_);
      if (kind_.names == Names::weekdays) return read_weekday(text, where_) + kind_.min;
    }
    return read_int(text, kind_.min, kind_.max, where_);
  }

  /// Calls `add` with each value of `*`, `a`, `a-b`, or one of those with `/step`.
  template <class Add>
  void expand(std::string_view item, Add add) const {
    const Words halves = split(item, "/");
    if (halves.size() > 2) refuse(where_, "there are two steps");
    const bool stepped = halves.size() == 2;
    const Words ends = split(halves[0], "-");
    if (ends.size() > 2) refuse(where_, "a range has two ends");
    // Crontabs in use have steps such as */60, which give the first value alone. Quartz refuses them.
    const int longest = quartz_ && ends.size() == 1 ? kind_.max : 9999;
    const int step = stepped ? read_int(halves[1], 1, longest, where_ + ", step") : 1;

    int first = kind_.min;
    int last = kind_.max;
    const bool whole = halves[0] == "*" || (quartz_ && stepped && halves[0].empty());
    if (!whole) {
      first = value(ends.front());
      if (ends.size() == 2 || !stepped) last = value(ends.back());
    }
    const int size = kind_.max - kind_.min + 1;
    if (last < first) last = wrapped_end(last, size);
    for (int at = first; at <= last; at += step) add(kind_.min + (at - kind_.min) % size);
  }

  /// The end of a range whose last value is below its first.
  [[nodiscard]] int wrapped_end(int last, int size) const {
    if (quartz_ && kind_.name != year.name) return last + size;
    if (kind_.names == Names::weekdays && last == 0) return 7;
    refuse(where_, "the range ends before it starts; write it as two ranges");
  }

  Kind kind_;
  bool quartz_;
  std::string where_;
  Words items_;
};

/// Reads second, minute, hour, day of month, month and weekday.
CalendarFields read_fields(Words words, Dialect dialect) {
  for (const int day_field : {3, 5}) {
    if (words[day_field] == "?") words[day_field] = "*";
  }
  return {
      .seconds = Field{words[0], second, dialect}.bits(),
      .minutes = Field{words[1], minute, dialect}.bits(),
      .hours = Field{words[2], hour, dialect}.bits(),
      .month_days = Field{words[3], month_day, dialect}.month_days(),
      .weekdays =
          Field{words[5], dialect == Dialect::cron ? cron_weekday : quartz_weekday, dialect}.weekdays(),
      .either_day = !words[3].starts_with('*') && !words[5].starts_with('*'),
      .months = Field{words[4], month, dialect}.bits(),
      .real_time = words[1].starts_with('*') || words[2].starts_with('*'),
  };
}

std::string_view expand_shorthand(const std::string& name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> shorthands{{
      {"@hourly", "0 * * * *"},
      {"@daily", "0 0 * * *"},
      {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},
      {"@monthly", "0 0 1 * *"},
      {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"},
  }};
  std::vector<std::string> known;
  for (const auto& [shorthand, fields] : shorthands) {
    if (name == shorthand) return fields;
    known.emplace_back(shorthand);
  }
  if (name == "@reboot")
    refuse("cron", "@reboot is an event, not a time; enqueue the job at start-up instead");
  refuse("cron", in_quotes(name) + " is not a shorthand" + did_you_mean(name, known));
}

}  // namespace

NodePtr parse_cron(std::string_view text, const Zone* zone) {
  const bool shorthand = text.starts_with('@');
  const std::string tidy = join(split_words(shorthand ? lower(text) : upper(text)));
  Words words = split_words(shorthand ? expand_shorthand(tidy) : tidy);
  if (words.size() != 5 && words.size() != 6) {
    refuse("cron expression " + in_quotes(text),
           fmt::format("it needs 5 fields (minute, hour, day of month, month, weekday), or 6 with seconds "
                       "first, but has {}{}",
                       words.size(), words.size() == 7 ? "; for a year field, begin with \"quartz:\"" : ""));
  }
  if (words.size() == 5) words.insert(words.begin(), "0");
  return make_calendar(read_fields(words, Dialect::cron), tidy, or_local(zone));
}

NodePtr parse_quartz(std::string_view text, const Zone* zone) {
  const std::string where = "Quartz expression " + in_quotes(trim(text));
  const std::string tidy = join(split_words(upper(text)));
  const Words words = split_words(tidy);
  if (words.size() != 6 && words.size() != 7) {
    refuse(where, fmt::format("it needs 6 fields (second, minute, hour, day of month, month, weekday), or 7 "
                              "with a year, but has {}",
                              words.size()));
  }
  if ((words[3] == "?") == (words[5] == "?"))
    refuse(where, "exactly one of day of month and weekday must be ?");
  CalendarFields fields = read_fields(words, Dialect::quartz);
  if (words.size() == 7 && words[6] != "*") fields.years = Field{words[6], year, Dialect::quartz}.years();
  return make_calendar(std::move(fields), "quartz: " + tidy, or_local(zone));
}

}  // namespace taskwell::schedules
