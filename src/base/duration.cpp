#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>
#include <taskwell/time.hpp>

namespace taskwell {
namespace {

using namespace std::chrono_literals;

struct Unit {
  Duration length;
  std::array<std::string_view, 5> names;  // the first is the one written
};

constexpr std::array units{
    Unit{24h * 7, {"w", "wk", "wks", "week", "weeks"}},
    Unit{24h, {"d", "day", "days"}},
    Unit{1h, {"h", "hr", "hrs", "hour", "hours"}},
    Unit{1min, {"m", "min", "mins", "minute", "minutes"}},
    Unit{1s, {"s", "sec", "secs", "second", "seconds"}},
    Unit{1ms, {"ms", "msec", "millis", "millisecond", "milliseconds"}},
    Unit{1us, {"us", "usec", "microsecond", "microseconds"}},
    Unit{1ns, {"ns", "nsec", "nanosecond", "nanoseconds"}},
};

constexpr Duration longest = 24h * 36525;

[[noreturn]] void refuse(std::string_view text, const std::string& cause) {
  throw InvalidArgument{in_quotes(text) + " is not a duration: " + cause};
}

/// Removes and returns the start of `text` that is made of `letters`.
std::string_view take(std::string_view& text, std::string_view letters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(run.size());
  return run;
}

Duration unit_length(std::string_view name, std::string_view text) {
  if (name.empty()) refuse(text, "a number needs a unit, as in 90s, 1h30m or 2 hours");
  for (const Unit& unit : units) {
    if (std::find(unit.names.begin(), unit.names.end(), name) != unit.names.end()) return unit.length;
  }
  refuse(text, "unknown unit " + in_quotes(name) + "; use ms, s, m, h, d or w");
}

}  // namespace

Duration parse_duration(std::string_view text) {
  const std::string lowered = lower(trim(text));
  if (lowered == "0") return Duration::zero();
  std::string_view rest = lowered;
  if (rest.starts_with('-')) refuse(text, "it is negative");
  Duration total{};
  do {
    const std::string_view number = take(rest, "0123456789.");
    long double count = 0;
    const auto [stop, error] = std::from_chars(number.data(), number.data() + number.size(), count);
    if (error != std::errc{} || stop != rest.data()) refuse(text, "write it like 90s, 1h30m or 2 hours");
    take(rest, " \t");
    const long double part = count * unit_length(take(rest, "abcdefghijklmnopqrstuvwxyz"), text).count();
    if (part > static_cast<long double>((longest - total).count())) refuse(text, "the limit is 100 years");
    total += Duration{std::llround(part)};
    take(rest, " \t,");
    if (rest.starts_with("and ")) rest = trim(rest.substr(4));
  } while (!rest.empty());
  return total;
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  std::string out = duration < Duration::zero() ? "-" : "";
  for (const Unit& unit : units) {
    const auto count = duration / unit.length;
    if (count == 0 || unit.length > 24h) continue;
    out += std::to_string(std::abs(count));
    out += unit.names[0];
    duration %= unit.length;
  }
  return out;
}

}  // namespace taskwell
