#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

/// A rule that starts on Monday 4 January 2027 at 09:00 UTC.
Schedule rule(const std::string& lines) { return parse_schedule("DTSTART:20270104T090000Z\nRRULE:" + lines); }

TEST(Recurrence, TakesWhatItDoesNotSayFromItsStart) {
  expect_firings(rule("FREQ=WEEKLY;INTERVAL=3"), "2027-01-01", {"2027-01-04 09:00", "2027-01-25 09:00"});
  expect_firings(rule("FREQ=YEARLY;BYMONTH=1,6"), "2027-01-05", {"2027-06-04 09:00", "2028-01-04 09:00"});
  expect_firings(rule("FREQ=YEARLY;BYWEEKNO=2"), "2027-01-01", {"2027-01-11 09:00", "2028-01-10 09:00"});
  expect_firings(cron("DTSTART:20270131T090000 RRULE:FREQ=MONTHLY", "UTC"), "2027-02-01",
                 {"2027-03-31 09:00", "2027-05-31 09:00"});
}

TEST(Recurrence, PicksDaysFromEitherEnd) {
  expect_firings(rule("FREQ=MONTHLY;BYDAY=-2FR,1MO"), "2027-01-05", {"2027-01-22 09:00", "2027-02-01 09:00"});
  expect_firings(rule("FREQ=MONTHLY;BYDAY=SU,2TU"), "2027-01-05", {"2027-01-10 09:00", "2027-01-12 09:00"});
  expect_firings(rule("FREQ=YEARLY;BYDAY=10WE"), "2027-01-01", {"2027-03-10 09:00"});
  expect_firings(rule("FREQ=YEARLY;BYYEARDAY=-2"), "2027-01-01", {"2027-12-30 09:00"});
  expect_firings(rule("FREQ=YEARLY;BYWEEKNO=-1;BYDAY=SU"), "2027-01-01", {"2028-01-02 09:00"});
  expect_firings(rule("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=9,17;BYSETPOS=-1,2"), "2027-01-01",
                 {"2027-01-29 17:00", "2027-02-01 17:00", "2027-02-26 17:00"});
}

TEST(Recurrence, TheStartOfTheWeekDecidesWhichWeeksAreTaken) {
  expect_firings(rule("FREQ=WEEKLY;INTERVAL=2;BYDAY=SU;WKST=MO"), "2027-01-01", {"2027-01-10 09:00"});
  expect_firings(rule("FREQ=WEEKLY;INTERVAL=2;BYDAY=SU;WKST=SU"), "2027-01-01", {"2027-01-17 09:00"});
}

TEST(Recurrence, ShortPeriodsKeepTheirPhaseAcrossDays) {
  expect_firings(rule("FREQ=HOURLY;INTERVAL=5;BYHOUR=9,10"), "2027-01-01",
                 {"2027-01-04 09:00", "2027-01-05 10:00", "2027-01-09 09:00"});
}

TEST(Recurrence, EndsByCountOrUntil) {
  const Times two{"2027-01-04 09:00", "2027-01-05 09:00"};
  for (const char* end : {"COUNT=2", "UNTIL=20270105T090000Z", "UNTIL=20270105", "UNTIL=20270106T085959"}) {
    expect_only_firings(rule(std::string{"FREQ=DAILY;"} + end), "2027-01-01", two);
  }
  expect_firings(rule("FREQ=DAILY;UNTIL=99991231T235959Z"), "2027-01-01", two);
}

TEST(Recurrence, ExcludedInstancesStillCount) {
  expect_only_firings(rule("FREQ=DAILY;COUNT=4\nEXDATE;TZID=Asia/Tokyo:20270105T180000\n"
                           "EXDATE;VALUE=DATE:20270106\nRDATE:20270301T120000Z,20261231T000000Z\n"
                           "RDATE;VALUE=DATE:20270302\nRDATE;VALUE=PERIOD:20270303T010000Z/PT1H"),
                      "2026-01-01",
                      {"2026-12-31", "2027-01-04 09:00", "2027-01-07 09:00", "2027-03-01 12:00",
                       "2027-03-02 09:00", "2027-03-03 01:00"});
}

TEST(Recurrence, MayHaveSeveralRulesOrOnlyDates) {
  expect_only_firings(rule("FREQ=DAILY;COUNT=2\nRRULE:FREQ=WEEKLY;COUNT=2"), "2027-01-01",
                      {"2027-01-04 09:00", "2027-01-05 09:00", "2027-01-11 09:00"});
  expect_only_firings(cron("DTSTART:20270104T090000Z RDATE:20270201T100000Z"), "2027-01-01",
                      {"2027-01-04 09:00", "2027-02-01 10:00"});
}

TEST(Recurrence, FollowsTheWallClock) {
  const Schedule nightly = cron("DTSTART:20270301T023000 RRULE:FREQ=DAILY", "Europe/Berlin");
  EXPECT_EQ(nightly.text(), "DTSTART;TZID=Europe/Berlin:20270301T023000 RRULE:FREQ=DAILY");
  expect_firings(nightly, "2027-03-27", {"2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"});
  expect_firings(nightly, "2027-10-31", {"2027-10-31 00:30", "2027-11-01 01:30"});
}

// Walking these from DTSTART would take billions of steps, and a search is allowed two million.

TEST(Recurrence, AnOldStartCostsNothing) {
  expect_firings(cron("DTSTART:19000101T000000Z RRULE:FREQ=SECONDLY;INTERVAL=7"), "2199-01-01",
                 {"2199-01-01 00:00:01", "2199-01-01 00:00:08"});
}

TEST(Recurrence, AHugeCountIsExact) {
  expect_only_firings(cron("DTSTART:19700101T000001Z RRULE:FREQ=SECONDLY;COUNT=4000000000"),
                      "2096-10-02 07:06:38", {"2096-10-02 07:06:39", "2096-10-02 07:06:40"});
  expect_only_firings(rule("FREQ=WEEKLY;COUNT=9223372036854775807"), "2199-12-25", {"2199-12-30 09:00"});
}

}  // namespace
}  // namespace taskwell::test
