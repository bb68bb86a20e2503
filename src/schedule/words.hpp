// The small pieces that every parser reads: words, numbers and names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace taskwell::schedules {

using Words = std::vector<std::string_view>;

inline constexpr std::string_view white_space = " \t\r\n\f\v";

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// Throws InvalidArgument with `where: cause`.
[[noreturn]] void refuse(std::string_view where, std::string_view cause);

/// The runs of `text` between white space.
Words split_words(std::string_view text);
/// The pieces of `text` between separators, empty ones included.
Words split(std::string_view text, std::string_view separator);
std::string join(const Words& words, std::string_view separator = " ");
std::string upper(std::string_view text);

/// Reads decimal digits that give a value from `min` to `max`. Errors begin with `where`.
std::int64_t read_number(std::string_view text, std::int64_t min, std::int64_t max, std::string_view where);
int read_int(std::string_view text, int min, int max, std::string_view where);

/// Reads the digits after a decimal point as billionths, dropping any beyond the ninth.
std::int64_t read_billionths(std::string_view digits, std::string_view where);

/// English names. Months count from 1, weekdays from Sunday as 0.
std::string month_name(int month);
std::string weekday_name(int weekday);
/// Both read a full or three-letter name in any case.
int read_month(std::string_view text, std::string_view where);
int read_weekday(std::string_view text, std::string_view where);
bool is_month(std::string_view text);
bool is_weekday(std::string_view text);

}  // namespace taskwell::schedules
