// The recurrence sets of RFC 5545: DTSTART with RRULE, RDATE and EXDATE lines.
#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "schedule/english.hpp"
#include "schedule/nodes.hpp"
#include "schedule/recurrence.hpp"
#include "schedule/time_set.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string_view name_of(std::string_view line) { return line.substr(0, line.find_first_of(":;")); }

bool begins_line(std::string_view word) {
  const std::string_view name = name_of(word);
  return name == "DTSTART" || name == "RRULE" || name == "RDATE" || name == "EXDATE";
}

/// The lines in upper case. Any white space, or a typed `\n`, may part them; folded ones are joined.
std::vector<std::string> read_lines(std::string_view original) {
  const std::string text = upper(join(split(original, "\\n"), "\n"));
  const auto is_mark = [](char letter) { return std::string_view{":;,="}.find(letter) != npos; };
  std::vector<std::string> lines;
  std::string_view rest = text;
  for (const std::string_view word : split_words(text)) {
    const std::string_view gap = rest.substr(0, rest.find_first_not_of(white_space));
    rest.remove_prefix(gap.size() + word.size());
    const bool folded = gap.find('\n') != npos && gap.back() != '\n';
    if (begins_line(word)) {
      lines.emplace_back(word);
    } else if (!lines.empty() && (folded || is_mark(lines.back().back()) || is_mark(word.front()))) {
      lines.back() += word;
    } else {
      refuse("recurrence rule", in_quotes(word) + " does not begin a DTSTART, RRULE, RDATE or EXDATE line");
    }
  }
  return lines;
}

struct Line {
  std::string_view name;
  std::string_view value;
  const Zone* zone = nullptr;
  std::string_view type{};

  [[nodiscard]] std::string text() const {
    return fmt::format("{}{}{}:{}", name, zone != nullptr ? ";TZID=" + zone->name() : "",
                       type.empty() ? "" : fmt::format(";VALUE={}", type), value);
  }
};

Line read_line(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == npos) refuse(name_of(text), "a colon and a value must follow");
  const Words head = split(text.substr(0, colon), ";");
  Line line{head.front(), text.substr(colon + 1)};
  for (const std::string_view parameter : Words{head.begin() + 1, head.end()}) {
    if (line.name != "RRULE" && parameter.starts_with("TZID=") && line.zone == nullptr) {
      const std::string name = join(split(parameter.substr(5), "\""), "");
      if (name.empty()) refuse(line.name, "TZID has no value");
      line.zone = &Zone::named(name);
    } else if (parameter == "VALUE=DATE" || parameter == "VALUE=DATE-TIME" ||
               (parameter == "VALUE=PERIOD" && line.name == "RDATE")) {
      line.type = parameter.substr(6);
    } else {
      refuse(line.name, "the parameter " + in_quotes(parameter) + " is not understood here");
    }
  }
  return line;
}

/// `20270301`, `20270301T090000` or `20270301T090000Z`.
struct Stamp {
  Millis local = 0;
  bool has_time = false;
  bool utc = false;

  [[nodiscard]] Millis in(const Zone& zone) const { return utc ? local : zone.instant_of(local); }
  /// The first instant after the time, or after the whole of the date.
  [[nodiscard]] Millis end_in(const Zone& zone) const {
    return has_time ? in(zone) + 1 : zone.instant_of(local + one_day);
  }
};

Stamp read_stamp(std::string_view text, std::string_view name, int max_year = last_year) {
  const std::string where = fmt::format("{} {}", name, in_quotes(text));
  Stamp stamp{.has_time = text.size() > 8, .utc = text.size() == 16 && text.back() == 'Z'};
  const bool shaped = text.size() == 8 || ((text.size() == 15 || stamp.utc) && text[8] == 'T');
  if (!shaped || !is_digit(text.front()))
    refuse(where, "write it like 20270301T090000, 20270301T080000Z or 20270301");
  const int year = read_int(text.substr(0, 4), first_year, max_year, where + ", year");
  const int month = read_int(text.substr(4, 2), 1, 12, where + ", month");
  const int day = read_int(text.substr(6, 2), 1, month_length(year, month), where + ", day");
  stamp.local = day_of({year, month, day}) * one_day;
  if (stamp.has_time) {
    stamp.local +=
        read_time_of_day(join({text.substr(9, 2), text.substr(11, 2), text.substr(13, 2)}, ":"), where);
  }
  return stamp;
}

/// One RRULE with its end worked out, so that a search never counts from DTSTART.
class BoundedRule {
 public:
  BoundedRule(std::string_view text, Millis start, const Zone& zone, Budget& budget)
      : zone_{&zone}, start_{start / one_second} {
    const Rule rule = read_rule(text, start_);
    expansion_ = expand(rule, budget);
    english_ = describe_rule(rule);
    if (rule.count) {
      const std::int64_t last = expansion_->nth(start_, *rule.count, budget);
      if (last != never) last_ = zone.instant_of(last * one_second);
      english_ += ", " + english::count(*rule.count, "time");
    } else if (!rule.until.empty()) {
      const Stamp until = read_stamp(rule.until, "UNTIL", 9999);
      last_ = until.end_in(zone) - 1;
      if (last_ < zone.instant_of(start)) refuse("the rule can never fire", "UNTIL is before DTSTART");
      english_ += ", until " + (until.has_time ? english::date_and_time(last_ + zone.span_at(last_)->offset)
                                               : english::date(until.local / one_day));
    }
    if (expansion_->nth(start_, 1, budget) == never) {
      refuse("RRULE " + in_quotes(text) + " can never fire", "no date and time fits all of its parts");
    }
  }

  [[nodiscard]] Millis next(Millis after, Budget& budget) const {
    if (after >= last_) return never;
    const Millis found = zone_->next_by_wall_clock(after, [&](Millis local) {
      const std::int64_t second =
          expansion_->nth(std::max(floor_div(local + 999, one_second), start_), 1, budget);
      return second == never ? never : second * one_second;
    });
    return found > last_ ? never : found;
  }

  [[nodiscard]] const std::string& english() const { return english_; }

 private:
  const Zone* zone_;
  std::int64_t start_;
  Millis last_ = latest;
  std::unique_ptr<const Expansion> expansion_;
  std::string english_;
};

class RecurrenceSet final : public Node {
 public:
  RecurrenceSet(const Line& start_line, const std::vector<Line>& lines, const Zone& zone, Budget& budget)
      : Node{{.zone = &zone, .has_start = true}}, text_{start_line.text()} {
    const Millis start = read_stamp(start_line.value, "DTSTART").local;
    std::vector<Ranges::Range> excluded;
    for (const Line& line : lines) {
      text_ += " " + line.text();
      if (line.name == "RRULE") {
        rules_.emplace_back(line.value, start, zone, budget);
        continue;
      }
      const Zone& line_zone = line.zone != nullptr ? *line.zone : zone;
      for (const std::string_view item : split(line.value, ",")) {
        Stamp stamp = read_stamp(line.type == "PERIOD" ? split(item, "/").front() : item, line.name);
        if (line.name == "EXDATE") {
          excluded.push_back({stamp.in(line_zone), stamp.end_in(line_zone)});
        } else {
          if (!stamp.has_time) stamp.local += floor_mod(start, one_day);
          dates_.push_back(stamp.in(line_zone));
        }
      }
    }
    if (rules_.empty() && dates_.empty()) refuse("recurrence rule", "DTSTART needs an RRULE or RDATE line");
    describe(start, std::ssize(excluded));
    if (rules_.empty()) dates_.push_back(zone.instant_of(start));
    std::sort(dates_.begin(), dates_.end());
    excluded_ = Ranges{std::move(excluded)};
    if (next(earliest - 1, budget) == never)
      refuse("the rule can never fire", "UNTIL or EXDATE leaves nothing");
  }

  [[nodiscard]] Phrase phrase(Style style) const override {
    return style == Style::text ? Phrase{text_} : Phrase{english_, traits().zone};
  }

 private:
  void describe(Millis start, std::int64_t exclusions) {
    for (const BoundedRule& rule : rules_) english_ += (english_.empty() ? "" : "; and ") + rule.english();
    english_ += (rules_.empty() ? "on " : ", from ") + english::date_and_time(start);
    if (!dates_.empty()) english_ += ", and on " + english::count(std::ssize(dates_), "listed date");
    if (exclusions > 0) english_ += ", except on " + english::count(exclusions, "listed date");
  }

  Millis search(Millis after, Budget& budget) const override {
    while (true) {
      budget.spend(std::ssize(rules_));
      const auto date = std::upper_bound(dates_.begin(), dates_.end(), after);
      Millis found = date == dates_.end() ? never : *date;
      for (const BoundedRule& rule : rules_) found = std::min(found, rule.next(after, budget));
      const Ranges::Range exclusion = excluded_.from(found);
      if (found == never || found < exclusion.start) return found;
      after = exclusion.end - 1;
    }
  }

  std::vector<BoundedRule> rules_;
  std::vector<Millis> dates_;
  Ranges excluded_;
  std::string text_;
  std::string english_;
};

}  // namespace

NodePtr parse_recurrence(std::string_view text, const Zone* zone, Budget& budget) {
  const std::vector<std::string> written = read_lines(text);
  std::optional<Line> start;
  std::vector<Line> lines;
  for (const std::string& one : written) {
    const Line line = read_line(one);
    if (line.name != "DTSTART") {
      lines.push_back(line);
    } else if (start) {
      refuse("DTSTART", "it is given twice");
    } else {
      start = line;
    }
  }
  if (!start) refuse("recurrence rule", "it needs a line such as DTSTART;TZID=Europe/Berlin:20270301T090000");
  if (start->value.ends_with('Z')) {
    if (start->zone != nullptr) refuse("DTSTART", "it cannot have both a TZID and a Z");
    return std::make_shared<RecurrenceSet>(*start, lines, Zone::named("UTC"), budget);
  }
  if (start->zone == nullptr) start->zone = &or_local(zone);
  return std::make_shared<RecurrenceSet>(*start, lines, *start->zone, budget);
}

}  // namespace taskwell::schedules
