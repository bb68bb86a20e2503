// Triggers when time misbehaves: missed runs, clock jumps and several nodes.

#include <set>

#include "scheduler/faulty_database.hpp"
#include "scheduler/trigger_support.hpp"

namespace taskwell::test {
namespace {

using Trigger = TriggerTest;

// Missed runs

struct Policy {
  Missed missed;
  std::size_t runs;
};

class MissedRuns : public TriggerTest, public ::testing::WithParamInterface<Policy> {
 protected:
  MissedRuns() { define({.schedule = every(1s), .missed = GetParam().missed, .catch_up = 10}); }

  /// The latest firings ran in order, the others are on record, and the next one is on time.
  void expect_policy_after(Duration gap) {
    std::vector<Duration> expected;
    for (Duration at = gap; expected.size() < GetParam().runs && at > 0s; at -= 1s) {
      expected.insert(expected.begin(), at);
    }
    EXPECT_EQ(planned(), times(expected));
    const std::int64_t missed = std::min<std::int64_t>(gap / 1s - std::ssize(expected), 1000);
    const std::vector<Firing> recent = info().recent;
    ASSERT_FALSE(recent.empty());
    EXPECT_EQ(recent.back().scheduled_at, start + 1s);
    EXPECT_EQ(recent.back().outcome == FiringOutcome::missed ? recent.back().count : 0, missed);
    pass(1s);
    expected.push_back(gap + 1s);
    EXPECT_EQ(planned(), times(expected));
  }

  void pause_for(Duration span) {
    jobs().pause_trigger("t");
    pass(span);
    jobs().resume_trigger("t");
  }
};

TEST_P(MissedRuns, AfterAYearOfDowntime) {
  be_down(year);
  expect_policy_after(year);
}

TEST_P(MissedRuns, AfterAYearsPause) {
  pause_for(year);
  expect_policy_after(year);
}

TEST_P(MissedRuns, AfterAYearsSuspend) {
  jump(year);
  expect_policy_after(year);
}

TEST_P(MissedRuns, AfterAQuickRestart) {
  be_down(3s);
  expect_policy_after(3s);
}

TEST_P(MissedRuns, AfterAShortPause) {
  pause_for(3s);
  expect_policy_after(3s);
}

INSTANTIATE_TEST_SUITE_P(Each, MissedRuns,
                         ::testing::Values(Policy{Missed::skip, 0}, Policy{Missed::run_once, 1},
                                           Policy{Missed::catch_up, 10}),
                         [](const auto& each) { return std::string{to_string(each.param.missed)}; });

TEST_F(Trigger, RunsNothingThatIsLaterThanItsLimit) {
  define({.schedule = every(1h), .missed = Missed::catch_up, .max_lateness = 2h});
  be_down(5h + 30min);
  EXPECT_EQ(planned(), "4h 5h");
  EXPECT_EQ(history(), "missed*3 ran ran");
}

TEST_F(Trigger, RunsAMissedOneOffOnce) {
  define({.schedule = at(start + 1h)});
  be_down(day);
  be_down(day);
  EXPECT_EQ(planned(), "1h");
}

// Clock jumps

TEST_F(Trigger, IsOnTimeAfterWallTimeLeapsNineHours) {
  define({.schedule = cron("0 10 * * *", "UTC")});
  add("note", nullptr, {.at = start + 11h});
  jump(9h);
  pass(3h);
  EXPECT_EQ(ran(), "10h 11h");
}

TEST_F(Trigger, FiresNothingTwiceWhenTheClockStepsBackADay) {
  define({.schedule = every(12h)});
  pass(2 * day);
  jump(-day);
  pass(36h);
  EXPECT_EQ(planned(), times({12h, 24h, 36h, 48h, 60h}));
}

TEST_F(Trigger, DoesNotWaitAYearAfterTheClockWasAYearAhead) {
  define({.schedule = every(1h)});
  pass(90min);
  jump(year);
  pass(1h);
  jump(-year);
  EXPECT_EQ(info().next_runs.at(0), start + 3h);
  pass(2h);
  EXPECT_EQ(planned(), times({1h, year + 1h, year + 2h, 3h, 4h}));
}

TEST_F(Trigger, ComesBackFromAYearAheadWithRestartsInBetween) {
  define({.schedule = every(1h), .missed = Missed::skip});
  jump(year + 30min);
  be_down(2h);
  node.reset();
  clock->jump(-year);
  be_down(0s);
  pass(1h);
  EXPECT_EQ(planned(), "3h");
}

TEST_F(Trigger, DefinedWhileTheClockWasAheadFollowsItBack) {
  jump(year);
  define({.schedule = every(1h)});
  jobs().trigger("rest", AnyKind{"echo"}, nullptr, {.after_previous = 40min});
  const JobId delayed = add("echo", nullptr, {.delay = 30min});
  jump(-year);
  pass(1h);
  EXPECT_EQ(ran(), "1h");
  EXPECT_EQ(info("rest").recent.size(), 2);
  EXPECT_EQ(status(delayed), "succeeded");
}

// Store faults and several nodes

class FaultyTrigger : public TriggerTest {
 protected:
  Faults faults;
};

TEST_F(FaultyTrigger, MovesOnAndMakesItsJobTogetherOrNotAtAll) {
  define({.schedule = every(1h)}, "absent");
  restart({}, faults.wrap());
  for (int round = 1; round <= 24; ++round) {
    settle();
    faults.doubted_commit_happens = round == 1;
    (round <= 2 ? faults.doubt_commit : faults.fail_call) = round <= 2 ? 1 : round - 2;
    clock->advance(1h);
    settle();
    faults.fail_call = 0;
    faults.doubt_commit = 0;
    pass(30s);
    EXPECT_EQ(jobs().cancel_all({.state = JobState::queued}), 1) << round;
    EXPECT_EQ(info().next_runs.at(0), start + 1h * (round + 1));
  }
}

TEST_F(Trigger, SeenDueByThreeNodesMakesOneJob) {
  Node second{place, clock};
  Node third{place, clock};
  const TriggerOptions options{.schedule = every(1s), .overlap = Overlap::allow};
  for (Node* each : {node.get(), &second, &third}) {
    handle_note(*each);
    each->jobs.trigger("t", AnyKind{"note"}, nullptr, options);
    if (each != node.get()) each->jobs.start();
  }
  std::vector<Duration> expected;
  for (Duration at = 1s; at <= 30s; at += 1s) {
    clock->advance(1s);
    settle_all({node.get(), &second, &third});
    expected.push_back(at);
  }
  EXPECT_EQ(planned(), times(expected));
  EXPECT_EQ(jobs().counts(), Counts{.succeeded = 30});
}

TEST_F(Trigger, FiresOnceOnNodesWhoseClocksAreTenMinutesApart) {
  define({.schedule = every(1min), .overlap = Overlap::allow});
  pass(15min);
  Node slow{place, std::make_shared<testing::ManualClock>(start + 5min)};
  handle_note(slow);
  slow.jobs.start();
  for (int minute = 0; minute < 15; ++minute) {
    clock->advance(1min);
    slow.clock->advance(1min);
    settle_all({node.get(), &slow});
  }
  std::set<std::optional<Instant>> distinct;
  for (const Noted& run : runs.all()) distinct.insert(run.origin.scheduled_at);
  EXPECT_EQ(runs.all().size(), 30);
  EXPECT_EQ(distinct.size(), 30);
}

}  // namespace
}  // namespace taskwell::test
