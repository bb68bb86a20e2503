// Cron, Quartz and systemd expressions, and the rule for clock changes.
#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

struct Case {
  const char* text;
  Times expected;
  bool then_ends = false;
};

/// Each case runs in UTC from Friday 1 January 2027.
void expect_cases(const std::vector<Case>& cases) {
  for (const Case& one : cases)
    expect_firings(cron(one.text, "UTC"), "2027-01-01", one.expected, one.then_ends);
}

TEST(Cron, ReadsListsRangesAndSteps) {
  expect_cases({
      {"5,35 6-7 * * *", {"2027-01-01 06:05", "2027-01-01 06:35", "2027-01-01 07:05", "2027-01-01 07:35"}},
      {"40/8 3 * * *", {"2027-01-01 03:40", "2027-01-01 03:48", "2027-01-01 03:56", "2027-01-02 03:40"}},
      {"*/25 * * * * *", {"2027-01-01 00:00:25", "2027-01-01 00:00:50", "2027-01-01 00:01:00"}},
      {"*/60 */24 * * *", {"2027-01-02", "2027-01-03"}},
      {"0 0 * * fri-sun", {"2027-01-02", "2027-01-03", "2027-01-08"}},
      {"0 0 * * 7", {"2027-01-03", "2027-01-10"}},
      {"@weekly", {"2027-01-03", "2027-01-10"}},
      {"@annually", {"2028-01-01"}},
  });
}

TEST(Cron, JoinsTheDayFieldsByOrUnlessOneBeginsWithAStar) {
  expect_cases({
      {"0 0 6 * tue", {"2027-01-05", "2027-01-06", "2027-01-12"}},
      {"0 0 */2 * tue", {"2027-01-05", "2027-01-19", "2027-02-09"}},
      {"0 0 0 ? * tue", {"2027-01-05", "2027-01-12"}},
      {"0 0 31 2 tue", {"2027-02-02"}},
  });
}

TEST(Cron, KnowsLastNearestAndNthDays) {
  expect_cases({
      {"0 0 L * *", {"2027-01-31", "2027-02-28"}},
      {"0 0 LW * *", {"2027-01-29", "2027-02-26", "2027-03-31"}},
      {"0 0 1W 5,8 *", {"2027-05-03", "2027-08-02"}},
      {"0 0 31W * *", {"2027-01-29", "2027-03-31", "2027-05-31"}},
      {"0 0 * * 3L", {"2027-01-27", "2027-02-24"}},
      {"0 0 * * wed#5", {"2027-03-31", "2027-06-30"}},
      {"0 0 * 2 sun#5", {"2032-02-29", "2060-02-29", "2088-02-29", "2128-02-29"}},
  });
}

TEST(Quartz, CountsWeekdaysFromOneAndWrapsRanges) {
  expect_cases({
      {"quartz: 0 0 0 ? * 1", {"2027-01-03"}},
      {"quartz: 0 0 0 ? * L", {"2027-01-02", "2027-01-09"}},
      {"quartz: 0 0 0 ? * SAT-MON", {"2027-01-02", "2027-01-03", "2027-01-04", "2027-01-09"}},
      {"quartz: 0 0 21-3/3 * * ?", {"2027-01-01 03:00", "2027-01-01 21:00", "2027-01-02 00:00"}},
      {"quartz: /40 0 1 * * ?", {"2027-01-01 01:00:00", "2027-01-01 01:00:40"}},
      {"quartz: 0 0 0 L-4 * ?", {"2027-01-27", "2027-02-24"}},
      {"quartz: 0 0 0 L-1W * ?", {"2027-01-29", "2027-02-26", "2027-03-30"}},
      {"quartz: 0 0 0 2 3 ? 2029,2199", {"2029-03-02", "2199-03-02"}, true},
      {"quartz: 0 0 0 29 2 ? 2029", {}, true},
  });
}

TEST(Systemd, ReadsCalendarEvents) {
  expect_cases({
      {"systemd: Sat..Sun 7:15", {"2027-01-02 07:15", "2027-01-03 07:15", "2027-01-09 07:15"}},
      {"systemd: Tue *-*-1..7", {"2027-01-05", "2027-02-02"}},
      {"systemd: *-02~5/2", {"2027-02-24", "2027-02-26", "2027-02-28", "2028-02-25"}},
      {"systemd: quarterly", {"2027-04-01", "2027-07-01"}},
      {"systemd: semiannually", {"2027-07-01", "2028-01-01"}},
      {"systemd: minutely", {"2027-01-01 00:01"}},
      {"systemd: 28..29-6-1 8:00:30", {"2028-06-01 08:00:30", "2029-06-01 08:00:30"}, true},
      {"systemd: 18:00 Asia/Tokyo", {"2027-01-01 09:00"}},
      {"systemd: 0:0:10.5/20.25", {"2027-01-01 00:00:10.5", "2027-01-01 00:00:30.75", "2027-01-01 00:00:51"}},
      {"systemd: @1800000000", {"2027-01-15 08:00"}, true},
      {"systemd: Mon 2027-06-01", {}, true},
  });
}

// Berlin skips 02:00-03:00 on 28 March 2027 (01:00 UTC) and repeats it on 31 October (00:00-02:00 UTC).

TEST(ClockChange, SkippedWallClockTimesFireOnceAfterTheGap) {
  for (const char* text : {"10,40 2,3 * * *", "quartz: 0 10,40 2,3 * * ?", "systemd: 2,3:10,40"}) {
    expect_firings(cron(text, "Europe/Berlin"), "2027-03-28",
                   {"2027-03-28 01:00", "2027-03-28 01:10", "2027-03-28 01:40", "2027-03-29 00:10"});
  }
  expect_firings(cron("0 2,3 * * *", "Europe/Berlin"), "2027-03-28",
                 {"2027-03-28 01:00", "2027-03-29 00:00"});
}

TEST(ClockChange, RepeatedWallClockTimesFireOnTheFirstPassOnly) {
  const Schedule schedule = cron("0/30 2 * * *", "Europe/Berlin");
  expect_firings(schedule, "2027-10-30 12:00", {"2027-10-31 00:00", "2027-10-31 00:30", "2027-11-01 01:00"});
  expect_firings(schedule, "2027-10-31 01:10", {"2027-11-01 01:00"});
}

TEST(ClockChange, StarredTimesFollowRealTime) {
  const Schedule schedule = cron("*/30 2 * * *", "Europe/Berlin");
  expect_firings(schedule, "2027-03-27 12:00", {"2027-03-29 00:00"});
  expect_firings(schedule, "2027-10-30 12:00",
                 {"2027-10-31 00:00", "2027-10-31 00:30", "2027-10-31 01:00", "2027-10-31 01:30"});
}

TEST(ClockChange, TheSecondPassFiresEvenAtTheEndOfASchedule) {
  expect_only_firings(cron("quartz: 0 */45 2 31 10 ? 2027", "Europe/Berlin"), "2027-10-31 00:50",
                      {"2027-10-31 01:00", "2027-10-31 01:45"});
}

TEST(ClockChange, ASkippedDayFiresOnce) {
  expect_firings(cron("0 8,20 * * *", "Pacific/Apia"), "2011-12-30 07:00",
                 {"2011-12-30 10:00", "2011-12-30 18:00"});
}

TEST(ClockChange, SummerTimeHoldsUntilTheLastYear) {
  expect_only_firings(cron("0 12 1 1,7 *", "America/Toronto"), "2198-12-01",
                      {"2199-01-01 17:00", "2199-07-01 16:00"});
}

}  // namespace
}  // namespace taskwell::test
