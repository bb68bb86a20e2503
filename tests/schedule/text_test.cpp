// The text form, descriptions, error messages, zones and instants.
#include <cstdlib>
#include <filesystem>

#include <taskwell/subscription.hpp>

#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

using namespace std::chrono_literals;
using Table = std::vector<std::pair<std::string, std::string>>;

TEST(Text, WhatPeopleTypeBecomesOneForm) {
  const std::string weekly = "DTSTART;TZID=Asia/Tokyo:20270104T090000 RRULE:FREQ=WEEKLY;BYDAY=MO,TH";
  for (const auto& [typed, text] : Table{
           {" 0\t9  * *   mon-Fri \r\n", "0 9 * * MON-FRI in UTC"},
           {"0\u00a09 * January Monday", "0 9 * JANUARY MONDAY in UTC"},
           {"@Daily IN europe/berlin", "@daily in Europe/Berlin"},
           {"Quartz:0 0 9 ? * friday#2", "quartz: 0 0 9 ? * FRIDAY#2 in UTC"},
           {"SYSTEMD : monday, WED 9:00 asia/tokyo", "systemd: Monday,Wed 9:00 in Asia/Tokyo"},
           {"systemd: 2027-03-01T09:00", "systemd: 2027-03-01 09:00 in UTC"},
           {"systemd: Monthly", "systemd: monthly in UTC"},
           {"EVERY 90 Seconds", "every 1m30s"},
           {"every 1 hour and 30 minutes", "every 1h30m"},
           {"every hour", "every 1h"},
           {"@every 2 hours", "every 2h"},
           {"At 2027-3-1   9:00", "at 2027-03-01T09:00 in UTC"},
           {"at 2027-03-01t09:00:00+01:00", "at 2027-03-01T08:00:00Z"},
           {"@daily in Asia/Tokyo Repeat 8 times Every hour", "@daily repeat 8 every 1h in Asia/Tokyo"},
           {"every 5m only Mon - Fri  9:00 - 17:00 , 20:00-24:00",
            "every 5m only mon-fri 9:00-17:00,20:00-24:00 in UTC"},
           {"((every 2h)|(every 3h | every 5h))first 3", "(every 2h or every 3h or every 5h) first 3"},
           {"dtstart;tzid=asia/tokyo:20270104t090000\r\nrrule:freq=weekly;byday=mo,th\r\n", weekly},
           {"DTSTART;TZID=\"Asia/Tokyo\":20270104T090000\r\nRRULE:FREQ=WEE\r\n KLY;BYDAY=MO,TH", weekly},
           {"  RRULE: FREQ=WEEKLY; BYDAY=MO, TH\n  DTSTART;TZID=Asia/Tokyo:20270104T090000", weekly},
           {"DTSTART;TZID=Asia/Tokyo:20270104T090000\\nRRULE:FREQ=WEEKLY;BYDAY=MO,TH", weekly},
       }) {
    EXPECT_EQ(cron(typed, "UTC").text(), text);
    EXPECT_EQ(cron(text, "Asia/Dubai").text(), text);
  }
}

TEST(Text, AZoneGovernsItsTermAndTheBareTermsBeforeIt) {
  for (const auto& [typed, text] : Table{
           {"@daily or @weekly in Asia/Tokyo", "@daily in Asia/Tokyo or @weekly in Asia/Tokyo"},
           {"@daily in Asia/Tokyo or @weekly", "@daily in Asia/Tokyo or @weekly in UTC"},
           {"(@daily in Asia/Tokyo) only mon", "@daily only mon in Asia/Tokyo"},
           {"(@daily in Asia/Tokyo) only mon in Europe/Rome",
            "(@daily in Asia/Tokyo) only mon in Europe/Rome"},
           {"systemd: 9:00 Asia/Tokyo only mon", "systemd: 9:00 only mon in Asia/Tokyo"},
       }) {
    EXPECT_EQ(cron(typed, "UTC").text(), text);
  }
  EXPECT_EQ(cron("every 1h", "Asia/Tokyo").zone(), "Asia/Tokyo");
  EXPECT_EQ(cron("every 1h in Asia/Tokyo").only("mon").text(), "every 1h only mon in Asia/Tokyo");
}

TEST(Describe, IsPlainEnglish) {
  for (const auto& [text, english] : Table{
           {"* * * * *", "Every minute (UTC)"},
           {"@hourly", "Every hour (UTC)"},
           {"0 */2 * * *", "Every 2 hours (UTC)"},
           {"*/20 * * * * *", "Every 20 seconds (UTC)"},
           {"30 * * * *", "At minute 30 of every hour (UTC)"},
           {"*/45 * * * *", "At minutes 0 and 45 of every hour (UTC)"},
           {"0 3 * * *", "At 03:00 every day (UTC)"},
           {"0 9-17 * * *", "Every hour from 09:00 to 17:00 (UTC)"},
           {"*/15 9-17 * * 1-5", "Every 15 minutes from 09:00 to 17:45 on Monday to Friday (UTC)"},
           {"0 9,17 1,15 * *", "At 09:00 and 17:00 on the 1st and 15th of every month (UTC)"},
           {"0 0 13 * fri", "At 00:00 on the 13th of every month and also on Friday (UTC)"},
           {"0 0 LW 3,9 *", "At 00:00 on the last weekday of March and September (UTC)"},
           {"systemd: Fri *-*-13", "At 00:00 on the 13th of every month if it falls on Friday (UTC)"},
           {"quartz: 0 0 8 ? 11 5#4 2030-2035",
            "At 08:00 on the 4th Thursday of November in 2030 to 2035 (UTC)"},
           {"0 17 31 12 * repeat 8 every 1h in Asia/Tokyo",
            "At 17:00 on 31 December (Asia/Tokyo), then every hour, 8 times in all"},
           {"every 90s", "Every 90 seconds"},
           {"every 1d", "Every 24 hours, counted from 00:00 UTC"},
           {"at 2027-03-01 09:00", "Once, on 1 March 2027 at 09:00 (UTC)"},
           {"every 5m only weekdays 9:00-17:00 except 12-25",
            "Every 5 minutes, only on Monday to Friday from 09:00 to 17:00 (UTC), except on 25 December"},
           {"@daily shift -15m jitter 1m first 3",
            "At 00:00 every day (UTC), 15 minutes earlier, with a fixed delay of up to 1 minute, the first 3 "
            "times only"},
           {"DTSTART:20270105T090000Z RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,TH;COUNT=4",
            "Every 2 weeks on Tuesday and Thursday at 09:00, 4 times, from 5 January 2027 at 09:00 (UTC)"},
       }) {
    EXPECT_EQ(cron(text, "UTC").describe(), english);
  }
}

TEST(Refusal, NamesTheFieldAndTheCause) {
  const std::string rule = "DTSTART:20270104T090000Z RRULE:";
  for (const auto& [text, message] : Table{
           {" ", "it is empty"},
           {"61 * * * *", "cron minute field \"61\": 61 is above 59"},
           {"0 0 0 * *", "day of month field \"0\": 0 is below 1"},
           {"0 22-2 * * *", "hour field \"22-2\": the range ends before it starts"},
           {"0 9 * * mondy", "is not the name of a weekday; did you mean \"Monday\"?"},
           {"1,,2 * * * *", "a number is missing"},
           {"0 9 * *", "it needs 5 fields"},
           {"0 0 9 * * ? 2030", "begin with \"quartz:\""},
           {"@reboot", "is an event, not a time"},
           {"daily", "did you mean \"@daily\"?"},
           {"0 9 * * * repaet 3 every 1h", "did you mean \"repeat\"?"},
           {"0 9 * * mon, wed", "no space may follow a comma"},
           {"0 9 * * * Asia/Tokyo", "\"in Asia/Tokyo\""},
           {"0 0 31 11 *", "can never fire"},
           {"quartz: 0 0 9 ? * ?", "exactly one of day of month and weekday must be ?"},
           {"quartz: 0 0/90 * * * ?", "minute field \"0/90\", step: 90 is above 59"},
           {"quartz: 0 0 9 1,L * ?", "does not allow L in a list"},
           {"systemd: *:*/5", "write a repetition like 0/2"},
           {"systemd: Fri..Mon", "weeks run from Monday to Sunday"},
           {"systemd: 25:00", "systemd hour \"25\": 25 is above 23"},
           {"systemd: 2027-02-30", "can never fire"},
           {"RRULE:FREQ=DAILY", "it needs a line such as DTSTART"},
           {rule + "COUNT=3", "FREQ is missing"},
           {rule + "FREQ=DAILY;FREQ=WEEKLY", "it is given twice"},
           {rule + "FREQ=DAILY;INTERVAL=0", "\"INTERVAL\": 0 is below 1"},
           {rule + "FREQ=DAILY;COUNT=2;UNTIL=20280101", "COUNT and UNTIL cannot be used together"},
           {rule + "FREQ=DAILY;UNTIL=20260101", "UNTIL is before DTSTART"},
           {rule + "FREQ=WEEKLY;BYDAY=MONDAY", "is not one of SU, MO"},
           {rule + "FREQ=WEEKLY;BYDAY=2MO", "a numbered BYDAY needs"},
           {rule + "FREQ=DAILY;BYHOUR=1 2", "\"2\" does not begin"},
           {rule + "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "can never fire"},
           {"every 90", "a number needs a unit"},
           {"every 0s", "every: 0s is below 1ms"},
           {"at 2027-02-29", "day: 29 is above 28"},
           {"at 09:00", "write it like 2027-03-01"},
           {"@daily repeat 0 every 1h", "repeat: 0 is below 1"},
           {"@daily between 2028-01-01 and 2027-01-01", "2028-01-01 is after 2027-01-01"},
           {"@daily between 09:00 and 17:00", "only 09:00-17:00"},
           {"@daily except weekends,12:00-13:00", "days and windows cannot share a list"},
           {"@daily only 9-17", "a window like 09:00-17:00"},
           {"0 9 * * sat only weekdays", "can never fire: \"only weekdays\" leaves none"},
           {"@yearly between 2027-02-01 and 2027-11-01", "can never fire"},
           {"(@daily", "a closing bracket is missing"},
           {"@daily or", "is needed here"},
           {"@daily in Berlin", "did you mean \"Europe/Berlin\"?"},
           {"\x1b[2J * * * *", "\\x1b"},
       }) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message, refusal(text));
  }
}

TEST(Zone, AnUnknownOneIsNeverUtc) {
  for (const char* zone : {"Mars/Olympus", "Europe", "/etc/localtime", "../zoneinfo/UTC", "localtime",
                           "zone.tab", "right/UTC", "+01:00", " "}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "is unknown", refusal("every 1h", zone));
    EXPECT_THROW(static_cast<void>(parse_instant("2027-01-01T00:00Z", zone)), InvalidArgument);
    EXPECT_THROW(static_cast<void>(format_local(Instant{}, zone)), InvalidArgument);
  }
}

class MachineZone : public testing::Test {
 protected:
  static void set(const char* zone) { setenv("TZ", zone, 1); }

  void SetUp() override {
    if (const char* const zone = std::getenv("TZ")) before_ = zone;
  }

  void TearDown() override {
    unsetenv("TZ");
    if (before_) set(before_->c_str());
  }

 private:
  std::optional<std::string> before_;
};

TEST_F(MachineZone, IsTakenAtDefinitionAndKept) {
  set("Asia/Tokyo");
  const Schedule schedule = cron("0 9 * * *");
  set(":/usr/share/zoneinfo/America/Lima");
  EXPECT_EQ(local_zone(), "America/Lima");
  EXPECT_EQ(schedule.text(), "0 9 * * * in Asia/Tokyo");
  EXPECT_EQ(parse_schedule(schedule.text()).zone(), "Asia/Tokyo");
  EXPECT_EQ(format_instant(parse_instant("2027-01-01 09:00")), "2027-01-01T14:00:00Z");
}

TEST_F(MachineZone, IsKnownThroughLinksAndFromACopyOfItsFile) {
  namespace fs = std::filesystem;
  std::string name = fs::temp_directory_path() / "zones-XXXXXX";
  const fs::path folder = mkdtemp(name.data());
  const Subscription clean_up{[&] { fs::remove_all(folder); }};
  fs::create_symlink("/usr/share/zoneinfo/America/Lima", folder / "link");
  fs::create_symlink("link", folder / "second");
  fs::copy_file("/usr/share/zoneinfo/Pacific/Apia", folder / "copy");
  set((folder / "second").c_str());
  EXPECT_EQ(local_zone(), "America/Lima");
  set((folder / "copy").c_str());
  EXPECT_EQ(local_zone(), "Pacific/Apia");
  fs::resize_file(folder / "copy", 100);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "is not in the zone database", refusal("0 9 * * *", ""));
}

TEST_F(MachineZone, OneWithoutANameIsRefusedOnlyWhereItMatters) {
  set("CET-1CEST,M3.5.0,M10.5.0/3");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "the machine's zone", refusal("0 9 * * *", ""));
  EXPECT_EQ(cron("every 1h").text(), "every 1h");
  EXPECT_EQ(cron("0 9 * * * in UTC").zone(), "UTC");
}

TEST(Instant, IsReadAsPeopleWriteIt) {
  for (const auto& [text, expected] : Table{
           {"2027-03-01T08:00:00Z", "2027-03-01T08:00:00Z"},
           {"2027-03-01t08:00:00.25z", "2027-03-01T08:00:00.250Z"},
           {"2027-03-01T08:00:00-03:30", "2027-03-01T11:30:00Z"},
           {"2027-03-01 08:00 +0545", "2027-03-01T02:15:00Z"},
           {"2027-03-01 08:00 UTC", "2027-03-01T08:00:00Z"},
           {" 2027-03-01 9:00\n", "2027-03-01T08:00:00Z"},
           {"2027-03-01", "2027-02-28T23:00:00Z"},
           {"2027-03-28 02:30", "2027-03-28T01:00:00Z"},
           {"2027-10-31 02:30", "2027-10-31T00:30:00Z"},
           {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
           {"1969-12-31T23:59:59.9999Z", "1969-12-31T23:59:59.999Z"},
       }) {
    EXPECT_EQ(format_instant(parse_instant(text, "Europe/Berlin")), expected);
  }
  EXPECT_EQ(parse_instant("1970-01-01T00:00:00.000000007Z"), Instant{7ns});
  for (const char* text :
       {"", "tomorrow", "01-03-2027", "2027-03-01T", "2027-03-01 24:00", "2027-03-01 9:00 pm",
        "2027-03-01 09:00+25:00", "2027-03-01T09:00:00.", "2200-01-01"}) {
    EXPECT_THROW(static_cast<void>(parse_instant(text, "UTC")), InvalidArgument) << text;
  }
}

TEST(Instant, IsShownLocallyWithItsOffset) {
  const Instant time = parse_instant("2027-07-01T01:00:00Z");
  EXPECT_EQ(format_local(time, "America/St_Johns"), "Wed 2027-06-30 22:30:00 -02:30");
  EXPECT_EQ(format_local(time, "UTC"), "Thu 2027-07-01 01:00:00 +00:00");
}

}  // namespace
}  // namespace taskwell::test
