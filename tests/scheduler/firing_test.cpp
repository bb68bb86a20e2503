#include "model/firing.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace taskwell::model {
namespace {

using namespace std::chrono_literals;

constexpr Instant start = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1};
constexpr Duration year = 365 * 24h;

TEST(Firing, FollowsThePolicyForMissedRuns) {
  struct Case {
    Duration interval;
    Duration elapsed;
    TriggerOptions options;
    std::int64_t runs;
    std::int64_t missed;
    Duration unattended{};
  };
  const TriggerOptions skip{.missed = Missed::skip};
  const std::vector<Case> cases{
      {1h, 59min, {}, 0, 0},
      {1h, 1h, skip, 1, 0},
      {1h, 61min, skip, 1, 0},
      {1h, 61min + 1ms, skip, 0, 1},
      {1h, 1h + 30s, skip, 0, 1, 1h + 30s},
      {1h, 1h + 500ms, skip, 1, 0, 1h + 500ms},
      {1h, 90min, {}, 1, 0},
      {1h, 90min, {.max_lateness = 30min}, 1, 0},
      {1h, 90min, {.max_lateness = 29min}, 0, 1},
      {1s, 6s, skip, 6, 0},
      {1s, 7s, skip, 0, 7},
      {1s, 3s, {}, 1, 2, 3s},
      {1h, 5h, {.missed = Missed::catch_up}, 5, 0},
      {1h, 15h, {.missed = Missed::catch_up}, 10, 5},
      {1s, year, skip, 0, 1000},
      {1s, year, {}, 1, 1000},
      {1ms, 100 * year, {.missed = Missed::catch_up, .catch_up = 1000}, 1000, 1000},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(&each - cases.data());
    const Schedule schedule = every(each.interval);
    Position position = first_position(schedule, start);
    const DueFirings due =
        advance(position, schedule, each.options, start + each.elapsed, start + each.unattended);
    const Instant last = start + each.elapsed / each.interval * each.interval;
    std::vector<Instant> latest;
    for (std::int64_t back = each.runs - 1; back >= 0; --back) latest.push_back(last - back * each.interval);
    EXPECT_EQ(due.runs, latest);
    EXPECT_EQ(due.missed, each.missed);
    EXPECT_EQ(position.next, last + each.interval);
  }
}

TEST(Firing, FindsTheLatestOfUnevenFirings) {
  const Schedule schedule = cron("* 9 * * mon", "UTC").until(start + year);
  std::vector<Instant> all;
  for (auto at = schedule.next(start); at; at = schedule.next(*at)) all.push_back(*at);
  for (const int count : {1, 59, 60, 61, 1000}) {
    Position position = first_position(schedule, start);
    const TriggerOptions options{.missed = Missed::catch_up, .catch_up = count};
    EXPECT_EQ(advance(position, schedule, options, start + 3 * year, start).runs,
              std::vector(all.end() - count, all.end()));
    EXPECT_EQ(position.next, std::nullopt);
  }
}

TEST(Firing, NeverRepeatsAndNeverWaitsLongWhereverTheClockGoes) {
  const Schedule schedule = every(1h);
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const TriggerOptions options{.missed = static_cast<Missed>(seed % 3), .catch_up = 2};
    Instant now = start;
    Position position = first_position(schedule, now);
    std::set<Instant> fired;
    for (int jumps = 0; jumps < 6; ++jumps) {
      const std::array<Duration, 4> sizes{10min, 9h, 24h, year};
      now += sizes.at(random() % sizes.size()) * (random() % 2 == 0 ? 1 : -1);
      rewind(position, schedule, now);
      for (int step = 0; step < 9; ++step, now += 20min) {
        for (const Instant at : advance(position, schedule, options, now, start - 9 * year).runs) {
          EXPECT_TRUE(fired.insert(at).second);
        }
        // It waits only through firings that it has had.
        ASSERT_TRUE(position.next);
        EXPECT_LE(*position.next - now, 1h * (std::ssize(fired) + jumps + 2));
      }
    }
  }
}

TEST(Firing, HasMissedNothingWhenAClockThatWasBehindIsPutRight) {
  const Schedule schedule = every(1h);
  Position position = first_position(schedule, start);
  EXPECT_EQ(advance(position, schedule, {}, start + 1h, start).runs.size(), 1);
  rewind(position, schedule, start - 30 * year);
  const DueFirings due = advance(position, schedule, {}, start + 90min, start);
  EXPECT_TRUE(due.runs.empty());
  EXPECT_EQ(due.missed, 0);
  EXPECT_EQ(position.next, start + 2h);
}

TEST(Firing, RemembersALimitedNumberOfStretches) {
  const Schedule schedule = every(1h);
  Position position = first_position(schedule, start);
  std::set<Instant, std::greater<>> fired;
  for (int night = 1; night <= 100; ++night) {
    fired.insert(advance(position, schedule, {}, start + night * 24h, start).runs.at(0));
  }
  EXPECT_LE(position.lived.size(), 8);
  for (const Instant at : fired) {
    rewind(position, schedule, at - 30min);
    EXPECT_GT(position.next, at);
  }
}

TEST(Firing, FollowsThePolicyForOverlap) {
  using enum OverlapStep;
  const std::vector<std::pair<Overlap, std::array<OverlapStep, 3>>> cases{
      {Overlap::skip, {run, skip, skip}},
      {Overlap::allow, {run, run, run}},
      {Overlap::queue_one, {run, run_after_previous, skip}},
      {Overlap::cancel_previous, {run, replace_previous, replace_previous}}};
  for (const auto& [overlap, steps] : cases) {
    EXPECT_EQ((std::array{on_overlap(overlap, 0), on_overlap(overlap, 1), on_overlap(overlap, 2)}), steps);
  }
}

TEST(Firing, DescribesItsSources) {
  EXPECT_EQ(describe_sources({}, ""), "only on request");
  EXPECT_EQ(describe_sources({.on_success = {"a"}, .on_end = {"b"}, .after_previous = 90s}, "Every hour"),
            R"(Every hour; or when "a" succeeds; or when "b" ends; or 1m30s after its previous run)");
}

}  // namespace
}  // namespace taskwell::model
