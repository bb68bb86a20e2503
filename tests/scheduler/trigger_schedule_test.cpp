// Triggers on a schedule: defining, listing and testing them.

#include <taskwell/instant.hpp>
#include <taskwell/testing.hpp>

#include "scheduler/trigger_support.hpp"

namespace taskwell::test {
namespace {

using Trigger = TriggerTest;

TEST_F(Trigger, FiresOnTimeAndTellsItsJobWhy) {
  define({.schedule = every(1h), .job = {.priority = 3, .owner = "ada"}}, "note", 7);
  pass(150min);
  ASSERT_EQ(ran(), "1h 2h");
  EXPECT_EQ(planned(), "1h 2h");
  EXPECT_EQ(runs.all()[0].args, "7");
  EXPECT_EQ(runs.all()[0].origin.trigger, "t");
  EXPECT_EQ(runs.all()[0].origin.triggered_by, "schedule");

  const TriggerInfo shown = info();
  EXPECT_EQ(shown.next_runs, (std::vector{start + 3h, start + 4h, start + 5h, start + 6h, start + 7h}));
  EXPECT_EQ(shown.description, every(1h).describe());
  ASSERT_EQ(shown.recent.size(), 2);
  EXPECT_EQ(shown.recent[0].scheduled_at, start + 2h);
  EXPECT_EQ(shown.recent[0].state, JobState::succeeded);
  const JobInfo job = jobs().get(shown.recent[0].job);
  EXPECT_EQ(job.name, "t");
  EXPECT_EQ(job.priority, 3);
  EXPECT_EQ(job.owner, "ada");
  EXPECT_EQ(jobs().list({.trigger = "t"}).jobs.size(), 2);
}

TEST_F(Trigger, GreetsEachZoneEightTimesAtNewYear) {
  for (const std::string zone : {"Asia/Tokyo", "America/New_York"}) {
    jobs().trigger(zone, AnyKind{"note"}, zone, {.schedule = cron("0 17 31 12 *", zone).repeat(8, 1h)});
  }
  pass(2 * day);  // New York is still in the old year's evening.
  const std::size_t before = runs.all().size();
  EXPECT_EQ(before, 5);
  pass(year);
  ASSERT_EQ(runs.all().size(), before + 16);
  EXPECT_EQ(format_instant(start + runs.all()[before].at), "2030-12-31T08:00:00Z");
  EXPECT_EQ(format_instant(start + runs.all().back().at), "2031-01-01T05:00:00Z");
}

TEST_F(Trigger, DefinedAgainKeepsItsPositionAndItsPause) {
  define({.schedule = every(1h)});
  node.reset();
  clock->advance(90min);
  reopen();
  handle_note(*node);
  define({.schedule = every(1h)});
  jobs().start();
  EXPECT_EQ(planned(), "1h");
  jobs().pause_trigger("t");
  define({.schedule = every(1h)});
  define({.schedule = every(2h)});
  pass(1h);
  EXPECT_TRUE(info().paused);
  EXPECT_HAS(info().held_by, "paused");
  EXPECT_EQ(planned(), "1h");
}

TEST_F(Trigger, TakesAChangedScheduleAndChangedArguments) {
  define({.schedule = every(day)}, "note", 1);
  pass(90min);
  define({.schedule = every(1h)}, "note", 1);
  pass(1h);
  define({.schedule = every(1h)}, "note", 2);
  pass(1h);
  define({});
  pass(day);
  ASSERT_EQ(ran(), "2h 3h");
  EXPECT_EQ(runs.all()[1].args, "2");
  EXPECT_TRUE(info().next_runs.empty());
}

TEST_F(Trigger, CountsItsFirstFiringsAcrossRestarts) {
  define({.schedule = every(1h).first(3)});
  pass(2h);
  be_down(1min);
  define({.schedule = every(1h).first(3)});
  pass(day);
  EXPECT_EQ(ran(), "1h 2h 3h");
  EXPECT_TRUE(info().next_runs.empty());
}

TEST_F(Trigger, HasAJitterOfItsOwnThatARestartKeeps) {
  const Schedule schedule = every(1h).jitter(30min);
  define({.schedule = schedule});
  jobs().trigger("other", AnyKind{"echo"}, nullptr, {.schedule = schedule});
  const Duration delay = info().next_runs.at(0) - start;
  EXPECT_NE(info("other").next_runs.at(0), start + delay);
  pass(45min);
  be_down(1min);
  pass(1h);
  EXPECT_EQ(ran(), times({delay, delay + 1h}));
}

TEST_F(Trigger, RunsOnRequestEvenWhenPausedAndKeepsItsPlan) {
  define({.schedule = every(1h)});
  jobs().pause_trigger("t");
  const JobId job = jobs().run_trigger("t");
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(jobs().get(job).origin.triggered_by, "run now");
  jobs().resume_trigger("t");
  pass(1h);
  EXPECT_EQ(ran(), "0s 1h");
}

TEST_F(Trigger, OnceRemovedLeavesItsJobsAndStartsAfresh) {
  define({.schedule = every(1h), .on_event = {"go"}});
  pass(1h);
  EXPECT_TRUE(jobs().remove_trigger("t"));
  EXPECT_FALSE(jobs().remove_trigger("t"));
  EXPECT_EQ(jobs().emit("go"), 0);
  pass(150min);
  EXPECT_EQ(jobs().counts(), Counts{.succeeded = 1});
  define({.schedule = every(1h)});
  EXPECT_EQ(history(), "");
  pass(1h);
  EXPECT_EQ(ran(), "1h 4h");
}

TEST_F(Trigger, RefusesBadInputByNameAndStoresNothing) {
  const auto refusal = [&](const TriggerOptions& options) {
    return thrown<InvalidArgument>([&] { define(options); });
  };
  EXPECT_HAS(refusal({.catch_up = 1001}), "catch_up");
  EXPECT_HAS(refusal({.max_unfinished = 0}), "max_unfinished");
  EXPECT_HAS(refusal({.after_previous = 0s}), "pause");
  EXPECT_HAS(refusal({.on_event = {""}}), "event");
  EXPECT_THROW(jobs().trigger("", AnyKind{"note"}, nullptr, {}), InvalidArgument);
  EXPECT_THROW(jobs().trigger("a\nb", AnyKind{"note"}, nullptr, {}), InvalidArgument);
  EXPECT_THROW(define({}, "note", std::string(2'000'000, 'x')), LimitExceeded);
  EXPECT_TRUE(jobs().triggers().empty());
  jobs().trigger("backup", AnyKind{"note"}, nullptr, {});
  EXPECT_HAS(thrown<NotFound>([&] { jobs().pause_trigger("bakup"); }), "did you mean \"backup\"");
  EXPECT_THROW(jobs().run_trigger("none"), NotFound);
}

TEST_F(Trigger, AreListedByNameInPagesAndWhenLate) {
  reopen();
  for (const char* name : {"c", "a", "b"}) {
    jobs().trigger(name, AnyKind{"echo"}, nullptr, {.schedule = every(*name == 'b' ? 1h : 24h)});
  }
  const auto names = [&](const TriggerFilter& filter) {
    std::string text;
    for (const TriggerInfo& trigger : jobs().triggers(filter)) text += trigger.name;
    return text;
  };
  EXPECT_EQ(names({.limit = 2}), "ab");
  EXPECT_EQ(names({.after = "b"}), "c");
  clock->advance(2h);
  EXPECT_EQ(names({.late = true}), "b");
}

TEST_F(Trigger, KeepsABoundedHistory) {
  define({.schedule = every(1h)});
  pass(60h);
  ASSERT_EQ(info().recent.size(), 20);
  EXPECT_EQ(info().recent.back().scheduled_at, start + 41h);
}

TEST_F(Trigger, WhileDeclaredFiresOnlyWhileANodeDeclaresIt) {
  const TriggerOptions options{.schedule = every(1h), .missed = Missed::skip, .while_declared = true};
  define(options);
  pass(1h);
  be_down(1min);
  pass(150min);
  EXPECT_HAS(info().held_by, "no live node");
  define(options);
  pass(1h);
  EXPECT_EQ(ran(), "1h 4h");
  jobs().withdraw_trigger("t");
  EXPECT_FALSE(jobs().find_trigger("t"));
}

// Custom schedules

std::optional<Instant> each_hour(Instant after) { return std::chrono::floor<std::chrono::hours>(after) + 1h; }

TEST_F(Trigger, OnACustomScheduleWaitsVisiblyForANodeThatKnowsIt) {
  define({.schedule = jobs().add_schedule("tide", each_hour).shift(10min)});
  pass(30min);
  be_down(1min);
  pass(1h);
  EXPECT_EQ(ran(), "10m");
  EXPECT_HAS(info().held_by, "tide");
  EXPECT_TRUE(jobs().health().ok());
  jobs().add_schedule("tide", each_hour);
  pass(1h);
  EXPECT_EQ(planned(), "10m 1h10m 2h10m");
  EXPECT_EQ(info().held_by, "");
}

TEST_F(Trigger, WhoseScheduleThrowsHarmsNoOtherAndCanBeMended) {
  define({.schedule = jobs().add_schedule("frail", [this](Instant after) {
    if (after >= start + 1h) throw Boom{"no almanac"};
    return each_hour(after);
  })});
  jobs().trigger("other", AnyKind{"echo"}, nullptr, {.schedule = every(1h)});
  pass(150min);
  EXPECT_EQ(info("other").recent.size(), 2);
  EXPECT_HAS(info().held_by, "no almanac");
  define({.schedule = every(1h)});
  pass(1h);
  EXPECT_EQ(ran(), "3h");
  EXPECT_EQ(info().held_by, "");
}

// taskwell::testing

TEST(Testing, RunsAYearOfTriggers) {
  const auto clock = std::make_shared<testing::ManualClock>();
  Record<std::string> runs;
  Runtime runtime{{.clock = clock}};
  Scheduler jobs{runtime, ":memory:"};
  jobs.handle(AnyKind{"nightly"}, [&](Context&, const Json&) -> Json {
    runs.add(format_instant(clock->now()));
    return nullptr;
  });
  jobs.trigger("nightly", AnyKind{"nightly"}, nullptr, {.schedule = cron("30 2 * * *", "Europe/Berlin")});
  jobs.start();
  const Instant start = clock->now();
  testing::run_for(*clock, jobs, year);
  EXPECT_EQ(clock->now(), start + year);
  ASSERT_EQ(runs.all().size(), 365);
  EXPECT_EQ(runs.all()[89], "2030-03-31T01:00:00Z");   // 02:30 is skipped that night,
  EXPECT_EQ(runs.all()[299], "2030-10-27T00:30:00Z");  // and comes twice on this one.
}

TEST(Testing, RunsAClosureOnAScheduleWithNoStore) {
  const auto clock = std::make_shared<testing::ManualClock>();
  Record<std::string> runs;
  Runtime runtime{{.clock = clock}};
  const Recurring job = runtime.every(cron("0 9 * * mon-fri", "America/New_York").except("2030-01-03"),
                                      [&] { runs.add(format_instant(clock->now())); });
  testing::run_for(*clock, runtime, 7 * day);
  EXPECT_TRUE(job.cancel());
  testing::run_for(*clock, runtime, 7 * day);
  EXPECT_EQ(runs.all(), (Strings{"2030-01-01T14:00:00Z", "2030-01-02T14:00:00Z", "2030-01-04T14:00:00Z",
                                 "2030-01-07T14:00:00Z"}));
}

TEST(Testing, LimitsAClosureToItsSchedulesFirstFirings) {
  const auto clock = std::make_shared<testing::ManualClock>();
  std::atomic<int> runs = 0;
  Runtime runtime{{.clock = clock}};
  runtime.every(every(1h).first(3), [&] { ++runs; });
  testing::run_for(*clock, runtime, day);
  EXPECT_EQ(runs, 3);
}

}  // namespace
}  // namespace taskwell::test
