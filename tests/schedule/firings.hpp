#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <taskwell/error.hpp>
#include <taskwell/instant.hpp>
#include <taskwell/schedule.hpp>

namespace taskwell::test {

using Times = std::vector<std::string>;

/// The first `count` firings after `after`, or fewer if the schedule ends, in RFC 3339.
inline Times firings(const Schedule& schedule, std::string_view after, std::size_t count) {
  Times times;
  std::optional<Instant> time = parse_instant(after, "UTC");
  while (times.size() < count && (time = schedule.next(*time))) times.push_back(format_instant(*time));
  return times;
}

/// Times written as briefly as `parse_instant` allows, in UTC.
inline Times utc(Times times) {
  for (std::string& time : times) time = format_instant(parse_instant(time, "UTC"));
  return times;
}

/// Expects these firings after `after`, from the schedule and from its text read in another zone.
inline void expect_firings(const Schedule& schedule, std::string_view after, const Times& expected,
                           bool then_ends = false) {
  SCOPED_TRACE(schedule.text());
  const Schedule again = parse_schedule(schedule.text(), {.zone = "Pacific/Marquesas"});
  EXPECT_EQ(again.text(), schedule.text());
  for (const Schedule& one : {schedule, again}) {
    EXPECT_EQ(firings(one, after, expected.size() + (then_ends ? 1 : 0)), utc(expected));
  }
}

inline void expect_only_firings(const Schedule& schedule, std::string_view after, const Times& expected) {
  expect_firings(schedule, after, expected, true);
}

/// The message with which `text` is refused.
inline std::string refusal(std::string_view text, std::string_view zone = "UTC") {
  try {
    return "accepted as " + cron(text, zone).text();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

}  // namespace taskwell::test
