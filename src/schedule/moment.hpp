#pragma once

#include <string>
#include <string_view>

#include "schedule/civil.hpp"
#include "schedule/zone.hpp"

namespace taskwell::schedules {

/// A date or time inside a schedule, with the way it is written there.
struct Moment {
  Millis first = 0;            // the instant, or the start of a date
  Millis last = 0;             // the instant, or the end of a date
  std::string text;            // for the text form
  std::string english;         // for descriptions
  const Zone* zone = nullptr;  // set when `text` is a local reading
};

/// Reads what `parse_instant` does. A null `zone` is the machine's.
Moment read_moment(std::string_view text, const Zone* zone);

/// Throws LimitExceeded outside the years that schedules cover.
Moment moment_at(Millis time);

/// Reads `2027-03-01`, refusing a day that the month lacks.
Day read_date(std::string_view text, std::string_view where);

/// Reads `9:00` or `09:00:30` as the time since midnight.
Millis read_time_of_day(std::string_view text, std::string_view where);

}  // namespace taskwell::schedules
