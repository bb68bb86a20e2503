#include <taskwell/instant.hpp>

#include <optional>

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "schedule/english.hpp"
#include "schedule/moment.hpp"
#include "schedule/words.hpp"

namespace taskwell {
namespace schedules {
namespace {

/// A date and time as it was written.
struct Reading {
  Millis local = 0;
  Duration fraction{};
  bool has_time = false;
  std::optional<Millis> offset{};

  /// The instant, without the fraction.
  [[nodiscard]] Millis in(const Zone* zone) const {
    return offset ? local - *offset : or_local(zone).instant_of(local);
  }
};

Millis read_offset(std::string_view text, const std::string& where) {
  if (text == "z" || text == "utc") return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) {
    refuse(where, in_quotes(text) + " is not an offset such as Z or +01:00");
  }
  std::string digits{text.substr(1)};
  if (digits.size() == 2) digits += "00";
  if (digits.size() == 4) digits.insert(2, ":");
  const Millis size = read_time_of_day(digits, where + ", offset");
  return text.starts_with('-') ? -size : size;
}

Reading read(std::string_view original) {
  const std::string where = "date " + in_quotes(original);
  const std::string lowered = lower(trim(original));
  std::string_view rest = lowered;
  const auto take = [&rest](std::string_view letters) {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(letters));
    rest.remove_prefix(run.size());
    return run;
  };

  Reading reading{.local = read_date(take("0123456789-"), where) * one_day};
  if (rest.empty()) return reading;
  rest = trim(rest.starts_with('t') ? rest.substr(1) : rest);
  reading.has_time = true;
  const std::string_view time = take("0123456789:");
  const bool has_seconds = split(time, ":").size() == 3;
  // RFC 3339 allows a leap second, which clocks here count as the start of the next minute.
  const bool leap = has_seconds && time.ends_with(":59:60");
  reading.local += leap ? read_time_of_day(time.substr(0, time.size() - 3), where) + one_minute
                        : read_time_of_day(time, where);
  if (has_seconds && rest.starts_with('.')) {
    rest.remove_prefix(1);
    reading.fraction = Duration{read_billionths(take("0123456789"), where + ", fraction")};
  }
  if (!rest.empty()) reading.offset = read_offset(trim(rest), where);
  return reading;
}

void require_in_range(Millis time) {
  if (time < earliest || time > latest) {
    throw LimitExceeded{
        fmt::format("a schedule's times must be in the years {} to {}", first_year, last_year)};
  }
}

void put_digits(char* at, int width, std::int64_t value) {
  for (; width-- > 0; value /= 10) at[width] = static_cast<char>('0' + value % 10);
}

/// `2027-03-01T09:00:00`, with milliseconds if there are any.
std::string format_reading(Millis reading) {
  const Date date = date_of(floor_div(reading, one_day));
  const Millis time = floor_mod(reading, one_day);
  std::string out = "0000-00-00T00:00:00.000Z";  // leaves room for the Z that most callers add
  put_digits(&out[0], 4, date.year);
  put_digits(&out[5], 2, date.month);
  put_digits(&out[8], 2, date.day);
  put_digits(&out[11], 2, time / one_hour);
  put_digits(&out[14], 2, time / one_minute % 60);
  put_digits(&out[17], 2, time / one_second % 60);
  put_digits(&out[20], 3, time % one_second);
  out.resize(time % one_second == 0 ? 19 : 23);
  return out;
}

}  // namespace

Day read_date(std::string_view text, std::string_view where) {
  const Words parts = split(text, "-");
  if (parts.size() != 3 || parts[0].size() != 4)
    refuse(where, "write it like 2027-03-01 or 2027-03-01T09:00");
  const int year = read_int(parts[0], first_year, last_year, fmt::format("{}, year", where));
  const int month = read_int(parts[1], 1, 12, fmt::format("{}, month", where));
  const int day = read_int(parts[2], 1, month_length(year, month), fmt::format("{}, day", where));
  return day_of({year, month, day});
}

Millis read_time_of_day(std::string_view text, std::string_view where) {
  const Words parts = split(text, ":");
  if (parts.size() != 2 && parts.size() != 3) refuse(where, "write the time like 09:00 or 09:00:30");
  const Millis hour = read_number(parts[0], 0, 23, fmt::format("{}, hour", where));
  const Millis minute = read_number(parts[1], 0, 59, fmt::format("{}, minute", where));
  const Millis second =
      parts.size() == 3 ? read_number(parts[2], 0, 59, fmt::format("{}, second", where)) : 0;
  return hour * one_hour + minute * one_minute + second * one_second;
}

Moment moment_at(Millis time) {
  require_in_range(time);
  return {time, time, format_reading(time) + "Z", english::date_and_time(time) + " UTC"};
}

Moment read_moment(std::string_view text, const Zone* zone) {
  Reading reading = read(text);
  reading.local += std::chrono::ceil<std::chrono::milliseconds>(reading.fraction).count();
  if (reading.offset) return moment_at(reading.in(nullptr));

  require_in_range(reading.local);
  zone = &or_local(zone);
  const Millis first = reading.in(zone);
  const std::string date = format_reading(reading.local).substr(0, 10);
  if (!reading.has_time) {
    const Millis last = zone->instant_of(reading.local + one_day) - 1;
    return {first, last, date, english::date(floor_div(reading.local, one_day)), zone};
  }
  return {first, first, date + "T" + english::time(floor_mod(reading.local, one_day)),
          english::date_and_time(reading.local), zone};
}

}  // namespace schedules

using namespace schedules;

Instant parse_instant(std::string_view text, std::string_view zone) {
  const Zone* const named = zone.empty() ? nullptr : &Zone::named(zone);
  const Reading reading = read(text);
  return to_instant(reading.in(named)) + reading.fraction;
}

std::string format_instant(Instant instant) {
  std::string out = format_reading(floor_millis(instant));
  out += 'Z';
  return out;
}

std::string format_local(Instant instant, std::string_view zone) {
  const Millis time = floor_millis(instant);
  const Millis offset = Zone::named(zone).span_at(time)->offset;
  std::string reading = format_reading(time + offset);
  reading[10] = ' ';
  return fmt::format("{:.3} {} {}{}", weekday_name(weekday_of(floor_div(time + offset, one_day))), reading,
                     offset < 0 ? '-' : '+', english::time(std::abs(offset)));
}

}  // namespace taskwell
