#include "schedule/words.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

namespace taskwell::schedules {
namespace {

using NameList = std::span<const std::string_view>;

constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                  "May",       "June",     "July",     "August",
                                                  "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                   "Thursday", "Friday", "Saturday"};

std::optional<int> find_name(std::string_view text, NameList names) {
  const std::string wanted = lower(text);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = lower(names[i]);
    if (wanted == name || wanted == name.substr(0, 3)) return static_cast<int>(i);
  }
  return std::nullopt;
}

int read_name(std::string_view text, NameList names, std::string_view what, std::string_view where) {
  if (const auto index = find_name(text, names)) return *index;
  if (text.empty()) refuse(where, fmt::format("a {} is missing", what));
  refuse(where, fmt::format("{} is not the name of a {}{}", in_quotes(text), what,
                            did_you_mean(text, {names.begin(), names.end()})));
}

void require_digits(std::string_view text, std::string_view where) {
  if (text.empty()) refuse(where, "a number is missing");
  if (!std::all_of(text.begin(), text.end(), is_digit)) refuse(where, in_quotes(text) + " is not a number");
}

}  // namespace

void refuse(std::string_view where, std::string_view cause) {
  throw InvalidArgument{fmt::format("{}: {}", where, cause)};
}

Words split_words(std::string_view text) {
  Words words;
  while (!(text = trim(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(white_space)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

Words split(std::string_view text, std::string_view separator) {
  Words pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(const Words& words, std::string_view separator) {
  std::string out;
  for (const std::string_view& word : words) {
    if (&word != words.data()) out += separator;
    out += word;
  }
  return out;
}

std::string upper(std::string_view text) {
  std::string out{text};
  for (char& letter : out) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return out;
}

std::int64_t read_number(std::string_view text, std::int64_t min, std::int64_t max, std::string_view where) {
  require_digits(text, where);
  std::int64_t value = 0;
  const bool fits = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
  if (!fits || value > max) refuse(where, fmt::format("{} is above {}", first_bytes(text, 30), max));
  if (value < min) refuse(where, fmt::format("{} is below {}", value, min));
  return value;
}

int read_int(std::string_view text, int min, int max, std::string_view where) {
  return static_cast<int>(read_number(text, min, max, where));
}

std::int64_t read_billionths(std::string_view digits, std::string_view where) {
  require_digits(digits, where);
  std::string padded{digits};
  padded.resize(9, '0');
  return read_number(padded, 0, 999'999'999, where);
}

std::string month_name(int month) { return std::string{months.at(month - 1)}; }
std::string weekday_name(int weekday) { return std::string{weekdays.at(weekday)}; }

int read_month(std::string_view text, std::string_view where) {
  return read_name(text, months, "month", where) + 1;
}
int read_weekday(std::string_view text, std::string_view where) {
  return read_name(text, weekdays, "weekday", where);
}
bool is_month(std::string_view text) { return find_name(text, months).has_value(); }
bool is_weekday(std::string_view text) { return find_name(text, weekdays).has_value(); }

}  // namespace taskwell::schedules
