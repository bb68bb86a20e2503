#include <gtest/gtest.h>

#include <random>
#include <thread>

#include <taskwell/error.hpp>
#include <taskwell/testing/manual_clock.hpp>
#include <taskwell/text.hpp>

#include "base/waker.hpp"

namespace taskwell {
namespace {

using namespace std::chrono_literals;

TEST(Duration, ReadsWhatPeopleType) {
  EXPECT_EQ(parse_duration("90s"), 90s);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration(" 2 Hours "), 2h);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("1 day, 2 hours and 5 min"), 26h + 5min);
  EXPECT_EQ(parse_duration("0"), 0s);
}

TEST(Duration, RefusesWhatIsAmbiguousOrTooLong) {
  for (const char* text :
       {"", "90", "-1s", "h", "1 month", "1..2s", "1h30", "1,5h", "99999999999999999999d"}) {
    EXPECT_THROW((void)parse_duration(text), InvalidArgument) << text;
  }
}

TEST(Duration, RoundTrips) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    const Duration span{static_cast<Duration::rep>(random() >> (3 + random() % 60))};
    ASSERT_EQ(parse_duration(format_duration(span)), span);
  }
  EXPECT_EQ(format_duration(90min), "1h30m");
}

TEST(Time, SaturatesInsteadOfOverflowing) {
  EXPECT_EQ(later(SteadyTime{1h}, Duration::max()), SteadyTime::max());
  EXPECT_EQ(later(SteadyTime{1h}, 1h), SteadyTime{2h});
}

TEST(Text, SuggestsOnlyNearNames) {
  EXPECT_EQ(did_you_mean("shedule", {"pool", "schedule"}), "; did you mean \"schedule\"?");
  EXPECT_EQ(did_you_mean("kidn", {"kind"}), "; did you mean \"kind\"?");
  EXPECT_EQ(did_you_mean("colour", {"pool", "schedule"}), "");
}

TEST(Text, KeepsControlCharactersFromTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\nü€\xc2\x9b\x9b"), "a\\x1b[2J\\nü€\\x9b\\x9b");
}

TEST(Text, CutsBetweenCharacters) { EXPECT_EQ(first_bytes("a€b", 3), "a"); }

TEST(Waker, FollowsAManualClock) {
  testing::ManualClock clock;
  detail::Waker waker{clock};
  const SteadyTime deadline = clock.steady() + 1h;
  const std::jthread mover{[&] { clock.advance(1h); }};
  waker.sleep_until(deadline);
  EXPECT_EQ(clock.steady(), deadline);
}

}  // namespace
}  // namespace taskwell
