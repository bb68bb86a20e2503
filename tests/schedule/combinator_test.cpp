#include <set>

#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

using namespace std::chrono_literals;

Instant instant(std::string_view text) { return parse_instant(text, "UTC"); }

TEST(Every, IsAnchoredToTheEpochUnlessGivenAStart) {
  expect_firings(every(90s), "2027-01-01 00:00:10", {"2027-01-01 00:01:30", "2027-01-01 00:03:00"});
  expect_firings(every(250ms), "1969-12-31 23:59:59.6", {"1969-12-31 23:59:59.75", "1970-01-01"});
  expect_firings(cron("every 7m from 2027-03-01 09:02", "Europe/Berlin"), "2027-01-01",
                 {"2027-03-01 08:02", "2027-03-01 08:09"});
  EXPECT_EQ(every(7min).from(instant("2027-03-01")), cron("every 7m from 2027-03-01T00:00Z"));
}

TEST(At, FiresOnceAndNeverEarly) {
  expect_only_firings(cron("at 2027-03-01T09:00", "Asia/Tokyo"), "2027-01-01", {"2027-03-01"});
  expect_only_firings(at(instant("2027-03-01") + 1ns), "2027-03-01", {"2027-03-01 00:00:00.001"});
  EXPECT_FALSE(at(instant("2027-03-01")).next(instant("2027-03-01")));
}

TEST(Union, FiresOnceWhenBothDo) {
  expect_firings(every(2h) | every(3h), "2027-01-01 03:00",
                 {"2027-01-01 04:00", "2027-01-01 06:00", "2027-01-01 08:00"});
}

TEST(Repeat, GreetsTheNewYearEightTimesInEachZone) {
  const Schedule tokyo = cron("0 17 31 12 *", "Asia/Tokyo").repeat(8, 1h);
  EXPECT_EQ(tokyo, cron("0 17 31 12 * repeat 8 every 1h", "Asia/Tokyo"));
  expect_firings(tokyo, "2027-12-31 13:30", {"2027-12-31 14:00", "2027-12-31 15:00", "2028-12-31 08:00"});
  const Schedule both = tokyo | cron("0 17 31 12 *", "America/Lima").repeat(8, 1h);
  const Times times = firings(both, "2027-06-01", 17);
  EXPECT_EQ(times.at(15), "2028-01-01T05:00:00Z");
  EXPECT_EQ(times.at(16), "2028-12-31T08:00:00Z");
}

TEST(Repeat, RunsMayOverlap) {
  expect_firings(every(1h).repeat(3, 50min), "2027-01-01 00:00",
                 {"2027-01-01 00:40", "2027-01-01 00:50", "2027-01-01 01:00"});
}

TEST(Between, IncludesBothEndsAndTheWholeOfALastDate) {
  expect_only_firings(every(1h).between(instant("2027-05-01 10:00"), instant("2027-05-01 11:00")),
                      "2027-01-01", {"2027-05-01 10:00", "2027-05-01 11:00"});
  expect_only_firings(cron("0 23 * * * between 2027-05-01 and 2027-05-02", "America/Lima"), "2027-01-01",
                      {"2027-05-02 04:00", "2027-05-03 04:00"});
  expect_only_firings(cron("@daily", "UTC").until(instant("2027-01-02")), "2027-01-01", {"2027-01-02"});
}

TEST(First, CountsFromTheSchedulesOwnStart) {
  const Schedule schedule = cron("@daily from 2027-02-01 first 2", "UTC");
  expect_only_firings(schedule, "2027-01-01", {"2027-02-01", "2027-02-02"});
  expect_only_firings(schedule.starting(instant("2027-02-01 12:00")), "2027-02-01", {"2027-02-02"});
}

TEST(First, OtherwiseCountsFromTheDefinitionWithoutChangingTheText) {
  const Schedule schedule = every(1h).first(2);
  const Schedule started = schedule.starting(instant("2027-01-01 10:00"));
  EXPECT_EQ(started.text(), "every 1h first 2");
  const Times both = utc({"2027-01-01 11:00", "2027-01-01 12:00"});
  EXPECT_EQ(firings(started, "2026-01-01", 9), both);
  EXPECT_EQ(firings(started, "2027-01-01 11:00", 9), Times{both[1]});
  EXPECT_EQ(firings(started.jitter(0s).seeded("any"), "2026-01-01", 9), both);
  EXPECT_EQ(firings(every(1h).starting(instant("2027-01-01 10:00")).first(2), "2026-01-01", 9), both);
  EXPECT_EQ(firings(schedule, "2027-01-01", 9).size(), 9);
}

TEST(First, AMillionIsExact) {
  expect_only_firings(cron("* * * * * * from 2027-01-01 first 1000000", "UTC"), "2027-01-12 13:46:38",
                      {"2027-01-12 13:46:39"});
}

TEST(Only, KeepsWindowsOnDays) {
  expect_firings(every(1h).only("mon-fri 09:00-11:00", "Asia/Tokyo"), "2027-01-01",
                 {"2027-01-01 01:00", "2027-01-04 00:00", "2027-01-04 01:00", "2027-01-05 00:00"});
}

TEST(Only, AWindowPastMidnightBelongsToTheDayItOpens) {
  expect_firings(cron("every 1h only sat 23:00-01:00", "UTC"), "2027-01-01",
                 {"2027-01-02 23:00", "2027-01-03 00:00", "2027-01-09 23:00"});
}

TEST(Only, ReadsTheClockInBothPassesOfARepeatedHour) {
  expect_firings(cron("every 30m only 02:00-02:30", "Europe/Berlin"), "2027-10-30 12:00",
                 {"2027-10-31 00:00", "2027-10-31 01:00", "2027-11-01 01:00"});
}

TEST(Only, LeapsOverWhatItExcludes) {
  expect_only_firings(cron("every 1ms only 2190-06-01 12:00-12:00:01 until 2190-06-01T12:00:00.001Z", "UTC"),
                      "1970-01-01", {"2190-06-01 12:00", "2190-06-01 12:00:00.001"});
}

TEST(Except, DropsWeekendsHolidaysAndSeasons) {
  using std::chrono::January;
  const Schedule daily = cron("0 9 * * *", "UTC");
  expect_firings(daily.except("weekends").except({2027y / January / 4, 2027y / January / 1}), "2027-01-01",
                 {"2027-01-05 09:00"});
  expect_firings(daily.except("12-24..01-06, 2027-01-08..2027-01-30, feb-nov"), "2026-12-23",
                 {"2026-12-23 09:00", "2027-01-07 09:00", "2027-01-31 09:00", "2027-12-01 09:00"});
  EXPECT_EQ(daily.except(std::vector<std::chrono::year_month_day>{}), daily);
  EXPECT_THROW(static_cast<void>(daily.except({2027y / 2 / 30})), InvalidArgument);
}

TEST(Shift, MovesEitherWay) {
  expect_firings(cron("@monthly", "UTC").shift(-15min), "2027-01-01", {"2027-01-31 23:45"});
  expect_firings(cron("@monthly shift +1h", "UTC"), "2027-01-01", {"2027-01-01 01:00"});
}

TEST(Jitter, IsFixedForATriggerAndSpreadAcrossTriggers) {
  const Schedule schedule = every(1h).jitter(10min);
  const Instant hour = instant("2027-01-01 10:00");
  std::set<std::int64_t> minutes;
  for (int i = 0; i < 200; ++i) {
    const Schedule seeded = schedule.seeded("report-" + std::to_string(i));
    EXPECT_EQ(seeded, schedule);
    const Instant first = seeded.next(hour - 1ms).value();
    EXPECT_EQ(seeded.next(first), first + 1h);
    minutes.insert((first - hour) / 1min);
  }
  EXPECT_EQ(minutes, (std::set<std::int64_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
  // Stored triggers would move if a later version chose another delay.
  EXPECT_EQ(firings(schedule.seeded("backup"), "2027-01-01 10:00", 1), utc({"2027-01-01 10:07:47.348"}));
}

std::optional<Instant> noon(Instant after) {
  return std::chrono::floor<std::chrono::days>(after + 12h) + 12h;
}

TEST(Custom, CombinesAndIsStoredLikeTheOthers) {
  ScheduleRegistry registry;
  const Schedule schedule = registry.add("Noon", noon).shift(-30min).except("weekends", "UTC");
  EXPECT_EQ(schedule.text(), "custom noon shift -30m except weekends in UTC");
  const Schedule stored = parse_schedule(schedule.text(), {.custom = &registry});
  EXPECT_EQ(firings(stored, "2027-01-01", 2), utc({"2027-01-01 11:30", "2027-01-04 11:30"}));

  registry.add("first", noon);
  EXPECT_EQ(parse_schedule("CUSTOM First first 1", {.custom = &registry}).text(), "custom first first 1");
  EXPECT_THROW(static_cast<void>(parse_schedule("custom moon", {.custom = &registry})), NotFound);
  EXPECT_THROW(static_cast<void>(parse_schedule(schedule.text())), NotFound);
  EXPECT_THROW(registry.add("two words", noon), InvalidArgument);
  EXPECT_THROW(registry.add("empty", nullptr), InvalidArgument);
}

TEST(Custom, OneThatDoesNotAdvanceIsAnErrorRatherThanALoop) {
  const Schedule stuck = ScheduleRegistry{}.add("stuck", [](Instant after) { return after; });
  EXPECT_THROW(static_cast<void>(stuck.next(instant("2027-01-01"))), InvalidArgument);
}

TEST(Limits, TheEndsOfTheClockAreSafe) {
  for (const char* text : {"* * * * *", "every 1m", "@daily repeat 9 every 36500d shift -36500d"}) {
    EXPECT_FALSE(cron(text, "UTC").next(Instant::max()));
    EXPECT_EQ(cron(text, "UTC").next(Instant::min()), instant("1900-01-01"));
  }
  EXPECT_THROW(static_cast<void>(at(Instant::max())), LimitExceeded);
  EXPECT_THROW(static_cast<void>(at(Instant::min())), LimitExceeded);
  EXPECT_THROW(static_cast<void>(every(Duration::max())), LimitExceeded);
}

TEST(Limits, WhatIsTooLargeOrTooCostlyIsRefusedWhenDefined) {
  const auto times = [](int count, const std::string& text) {
    std::string out;
    while (count-- > 0) out += text;
    return out;
  };
  for (const std::string& text : {
           times(30'000, "(") + "every 1s" + times(30'000, ")"),
           "every 1s" + times(32, " shift 1s"),
           "every 1s" + times(1000, " or every 1s"),
           "every 1s" + times(70'000, " "),
           "every 1s" + times(3, " repeat 100000 every 7s"),
           std::string{"every 1s first 1000001"},
           std::string{"every 1s repeat 100001 every 1s"},
       }) {
    EXPECT_THROW(static_cast<void>(cron(text, "UTC")), LimitExceeded) << text.substr(0, 60);
  }
  expect_firings(cron("every 1h" + times(31, " shift 1s")), "2027-01-01", {"2027-01-01 00:00:31"});
}

TEST(Limits, ASearchThatCannotEndSoonThrows) {
  const Schedule dense = ScheduleRegistry{}.add("dense", [](Instant after) { return after + 1ms; });
  const Schedule costly = dense.repeat(100'000, 1s).repeat(100'000, 1s);
  EXPECT_THROW(static_cast<void>(costly.next(instant("2027-01-01"))), LimitExceeded);
}

}  // namespace
}  // namespace taskwell::test
