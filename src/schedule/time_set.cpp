#include "schedule/time_set.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "schedule/english.hpp"
#include "schedule/moment.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

/// `text` with single spaces, and none beside the marks that join items.
std::string tidy(std::string_view text) {
  constexpr std::string_view marks = ",-.";
  std::string out;
  for (const std::string_view word : split_words(text)) {
    const bool joined = out.empty() || marks.find(out.back()) != std::string_view::npos ||
                        marks.find(word.front()) != std::string_view::npos;
    if (!joined) out += ' ';
    out += lower(word);
  }
  return out;
}

bool is_window(std::string_view item) { return item.find(':') != std::string_view::npos; }

/// The ends of `a..b`, or of `a-b` where a hyphen can mean nothing else. A lone `a` is both.
std::pair<std::string_view, std::string_view> ends_of(std::string_view item, const std::string& where) {
  Words ends = split(item, "..");
  if (ends.size() == 1 && (is_window(item) || is_letter(item.front()))) ends = split(item, "-");
  if (ends.size() > 2) refuse(where, "a range has two ends");
  return {ends.front(), ends.back()};
}

/// Sets `first` to `last`, going round the end if `last` is the smaller.
template <std::size_t size>
void set_round(std::bitset<size>& bits, int first, int last) {
  for (int at = first; at != last; at = (at + 1) % static_cast<int>(size)) bits.set(at);
  bits.set(last);
}

std::string span_of(const std::string& first, const std::string& last) {
  return first == last ? first : first + " to " + last;
}

}  // namespace

Ranges::Ranges(std::vector<Range> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) { return a.start < b.start; });
  for (const Range& range : ranges) {
    if (ranges_.empty() || range.start > ranges_.back().end) ranges_.push_back(range);
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  }
}

Ranges::Range Ranges::from(std::int64_t value) const {
  const auto found = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [value](const Range& range) { return range.end <= value; });
  return found == ranges_.end() ? Range{never, never} : *found;
}

/// Adds items to a set. Each function returns its item in English.
class TimeSet::Reader {
 public:
  Reader(TimeSet& set, std::string_view keyword) : set_{set}, keyword_{keyword} {}

  std::string days(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string_view item : items(list, false)) names.push_back(day_item(item));
    set_.dates_ = Ranges{std::move(dates_)};
    return "on " + english::list(names);
  }

  std::string windows(std::string_view list) {
    std::vector<std::string> names;
    std::vector<Ranges::Range> windows;
    for (const std::string_view item : items(list, true)) {
      const std::string where = where_is(item);
      const auto [first, last] = ends_of(item, where);
      const Millis start = read_time_of_day(first, where);
      const Millis end = last == "24:00" ? one_day : read_time_of_day(last, where);
      if (start == end) refuse(where, "a window needs a start and a different end, as in 09:00-17:00");
      windows.push_back({start, end > start ? end : end + one_day});
      names.push_back(span_of(english::time(start), english::time(end)));
    }
    set_.windows_ = Ranges{std::move(windows)};
    return "from " + english::list(names);
  }

 private:
  [[nodiscard]] std::string where_is(std::string_view item) const {
    return fmt::format("{} {}", keyword_, in_quotes(item));
  }

  [[nodiscard]] Words items(std::string_view list, bool windows) const {
    Words all = split(list, ",");
    for (const std::string_view item : all) {
      if (item.empty()) refuse(where_is(list), "an item of the list is missing");
      if (is_window(item) != windows) {
        refuse(where_is(list),
               "days and windows cannot share a list; write \"mon-fri 09:00-17:00\" for those hours on "
               "those days, or one clause for each");
      }
    }
    return all;
  }

  std::string day_item(std::string_view item) {
    const std::string where = where_is(item);
    if (item == "weekdays" || item == "weekday") return day_item("mon-fri");
    if (item == "weekends" || item == "weekend") return day_item("sat") + " and " + day_item("sun");
    const auto [first, last] = ends_of(item, where);
    if (is_month(first)) {
      const int start = read_month(first, where);
      const int end = read_month(last, where);
      set_round(set_.yearly_, 32 * start + 1, 32 * end + 31);
      return "days in " + span_of(month_name(start), month_name(end));
    }
    if (is_letter(item.front())) {
      const int start = read_weekday(first, where);
      const int end = read_weekday(last, where);
      set_round(set_.weekdays_, start, end);
      return span_of(weekday_name(start), weekday_name(end));
    }
    if (split(first, "-").size() == 2) {
      const int start = yearly_date(first, where);
      const int end = yearly_date(last, where);
      set_round(set_.yearly_, start, end);
      const auto name = [](int date) { return fmt::format("{} {}", date % 32, month_name(date / 32)); };
      return span_of(name(start), name(end));
    }
    const Day start = read_date(first, where);
    const Day end = read_date(last, where);
    if (end < start) refuse(where, "the range ends before it starts");
    dates_.push_back({start, end + 1});
    return span_of(english::date(start), english::date(end));
  }

  static int yearly_date(std::string_view text, const std::string& where) {
    const Words parts = split(text, "-");
    if (parts.size() != 2 || parts[0].size() != 2 || parts[1].size() != 2) {
      refuse(where, "write a date in every year like 12-25, and a window like 09:00-17:00");
    }
    const int month = read_int(parts[0], 1, 12, where + ", month");
    return 32 * month + read_int(parts[1], 1, month_length(a_leap_year, month), where + ", day");
  }

  TimeSet& set_;
  std::string_view keyword_;
  std::vector<Ranges::Range> dates_;
};

TimeSet::TimeSet(std::string_view text, std::string_view keyword) : text_{tidy(text)} {
  const Words lists = split_words(text_);
  if (lists.empty()) refuse(keyword, "name days or windows, such as weekdays, 12-25 or 09:00-17:00");
  if (lists.size() > 2 || (lists.size() == 2 && (is_window(lists[0]) || !is_window(lists[1])))) {
    refuse(fmt::format("{} {}", keyword, in_quotes(text)),
           "write days, then windows, with commas inside each list: mon,thu 09:00-12:00,14:00-17:00");
  }
  Reader reader{*this, keyword};
  if (is_window(lists.front())) {
    weekdays_.set();
    english_ = reader.windows(lists.front());
  } else {
    english_ = reader.days(lists.front());
    if (lists.size() == 2) english_ += " " + reader.windows(lists.back());
  }
}

bool TimeSet::has_day(Day day) const {
  if (weekdays_[weekday_of(day)] || dates_.from(day).start <= day) return true;
  const Date date = date_of(day);
  return yearly_[32 * date.month + date.day];
}

TimeSet::Stretch TimeSet::at(Millis local) const {
  const Day today = floor_div(local, one_day);
  Millis until = (today + 1) * one_day;
  if (windows_.empty()) {
    if (weekdays_.any() || yearly_.any()) return {has_day(today), until};
    const Ranges::Range dates = dates_.from(today);
    if (dates.start <= today) return {true, dates.end * one_day};
    return {false, std::min(dates.start, last_day + 2) * one_day};
  }
  // A window that opened yesterday may still be open.
  for (const Day day : {today - 1, today}) {
    const Millis midnight = day * one_day;
    const Ranges::Range window = windows_.from(local - midnight);
    if (window.start == never || !has_day(day)) continue;
    if (midnight + window.start <= local) return {true, midnight + window.end};
    until = std::min(until, midnight + window.start);
  }
  return {false, until};
}

}  // namespace taskwell::schedules
