#pragma once

#include <string>
#include <string_view>

#include <taskwell/time.hpp>

namespace taskwell {

/// Reads RFC 3339 (`2027-03-01T08:00:00Z`), or a date with an optional time after a space or a `T`, in
/// the years 1900 to 2199. Text with no offset is local to `zone`, or to the machine's zone if that is
/// empty: a time that the clocks skip means the first instant after the gap, and one that they repeat
/// means its first pass. Throws InvalidArgument, also for an unknown zone.
[[nodiscard]] Instant parse_instant(std::string_view text, std::string_view zone = {});

/// Writes RFC 3339 in UTC: `2027-03-01T08:00:00Z`, with milliseconds only when there are some.
[[nodiscard]] std::string format_instant(Instant instant);

/// Writes `Mon 2027-03-01 09:00:00 +01:00` for people. An empty `zone` is the machine's.
[[nodiscard]] std::string format_local(Instant instant, std::string_view zone);

/// The IANA name of the machine's zone, from `TZ` or else /etc/localtime; `UTC` when neither is set.
/// Throws InvalidArgument if the zone that is set has no such name.
[[nodiscard]] std::string local_zone();

}  // namespace taskwell
