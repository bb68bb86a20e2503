// Triggers on events and on other jobs; overlap; loops.

#include "scheduler/trigger_support.hpp"

namespace taskwell::test {
namespace {

using Source = TriggerTest;

TEST_F(Source, AnEventMakesOneJobEachTimeWithItsPayload) {
  EXPECT_EQ(jobs().emit("paid"), 0);
  define({.on_event = {"paid", "refunded", "paid"}});
  EXPECT_EQ(jobs().emit("paid", {{"order", 12}}), 1);
  settle();
  jobs().emit("other");
  jobs().emit("refunded");
  ASSERT_EQ(ran(), "0s 0s");
  const JobOrigin origin = runs.all()[0].origin;
  EXPECT_EQ(origin.triggered_by, "event paid");
  EXPECT_EQ(origin.event, "paid");
  EXPECT_EQ(origin.payload, R"({"order":12})");
  EXPECT_EQ(runs.all()[1].origin.event, "refunded");
}

TEST_F(Source, AnEventFromAProcessThatRunsNothingIsNotLost) {
  define({.on_event = {"go"}});
  reopen();
  jobs().emit("go");
  jobs().emit("go");
  be_down(1h);
  EXPECT_EQ(ran(), "1h 1h");
}

TEST_F(Source, AJobsEventsAreCommittedOnlyWithItsSuccess) {
  define({.on_event = {"done"}});
  handle("emitter", [](Context& ctx, const Json&) -> Json {
    ctx.emit("done", ctx.attempt());
    ctx.sleep_for(1min);
    if (ctx.attempt() == 1) throw Boom{};
    return nullptr;
  });
  add("emitter", nullptr, {.max_attempts = 2, .backoff = Backoff{.first = 1min, .jitter = 0}});
  pass(1h);
  ASSERT_EQ(ran(), "3m");
  EXPECT_EQ(runs.all()[0].origin.payload, "2");
}

TEST_F(Source, AnotherKindsSuccessFailureOrEnd) {
  handle("work", [](Context&, const Json& fail) -> Json { return fail == true ? throw Boom{} : nullptr; });
  jobs().trigger("success", AnyKind{"note"}, nullptr, {.on_success = {"work"}});
  jobs().trigger("failure", AnyKind{"note"}, nullptr, {.on_failure = {"work"}});
  jobs().trigger("end", AnyKind{"note"}, nullptr, {.on_success = {"work"}, .on_end = {"work"}});
  const JobId good = add("work", false);
  const JobId bad = add("work", true, {.max_attempts = 3});
  const JobId dropped = add("work", false, {.delay = day});
  jobs().cancel(dropped);
  add("echo");
  pass(1h);
  Strings seen;
  for (const Noted& run : runs.all()) seen.push_back(run.origin.trigger + " " + run.origin.source.str());
  std::sort(seen.begin(), seen.end());
  EXPECT_EQ(seen, (Strings{"end " + good.str(), "end " + bad.str(), "end " + dropped.str(),
                           "failure " + bad.str(), "success " + good.str()}));
}

TEST_F(Source, EachJobOfABatchFiresOnce) {
  define({.on_success = {"echo"}});
  node->add_many("echo", 300);
  settle();
  EXPECT_EQ(runs.all().size(), 300);
}

TEST_F(Source, APauseCountsFromTheEndOfThePreviousRun) {
  define({.after_previous = 10min}, "sleep", 120);
  pass(30min);
  std::vector<Duration> fired;
  for (const Firing& firing : info().recent) fired.push_back(firing.at - start);
  EXPECT_EQ(times(fired), "24m 12m 0s");
  EXPECT_EQ(info().next_runs, std::vector{start + 36min});
}

TEST_F(Source, APauseCountsFromARunOnRequestToo) {
  define({.after_previous = 10min});
  pass(9min);
  jobs().run_trigger("t");
  pass(15min);
  EXPECT_EQ(ran(), "0s 9m 19m");
}

TEST_F(Source, APauseGoesOnHoweverTheJobEnds) {
  define({.after_previous = 10min, .job = {.flag = "never"}});
  jobs().cancel(info().recent.at(0).job);
  pass(10min);
  ASSERT_EQ(history(), "ran ran");
  jobs().remove(info().recent.at(0).job);
  be_down(1min);
  define({.after_previous = 10min}, "fail");
  pass(19min);
  EXPECT_EQ(history(), "ran ran ran ran");
}

TEST_F(Source, AllWorkTogetherAndAreDescribed) {
  define({.schedule = every(1h), .on_event = {"go"}, .on_failure = {"fail"}});
  pass(10min);
  jobs().emit("go");
  pass(10min);
  add("fail");
  pass(1h);
  EXPECT_EQ(ran(), "10m 20m 1h");
  EXPECT_HAS(info().description, R"(; or on the event "go"; or when "fail" fails)");
}

TEST_F(Source, ARedefinitionForgetsTheOldOnes) {
  define({.on_event = {"old"}, .on_success = {"echo"}});
  define({.on_event = {"new"}});
  add("echo");
  EXPECT_EQ(jobs().emit("old"), 0);
  EXPECT_EQ(ran(), "");
}

TEST_F(Source, AnEventDuringAPauseIsRecordedAsSkipped) {
  define({.on_event = {"go"}});
  jobs().pause_trigger("t");
  EXPECT_EQ(jobs().emit("go"), 0);
  jobs().resume_trigger("t");
  EXPECT_EQ(history(), "paused");
  EXPECT_EQ(ran(), "");
}

TEST_F(Source, TheJobMayCarryConditions) {
  define({.schedule = every(1h), .job = {.delay = 10min, .event = "loaded", .flag = "open"}});
  jobs().set_flag("open", true);
  pass(65min);
  jobs().emit("loaded", 5);
  pass(30min);
  ASSERT_EQ(ran(), "1h10m");
  EXPECT_EQ(planned(), "1h");
  EXPECT_EQ(runs.all()[0].origin.payload, "5");
}

TEST_F(Source, AnEventThatMakesAJobDoesNotAlsoSatisfyIt) {
  define({.on_event = {"knock"}, .job = {.event = "knock"}});
  jobs().emit("knock");
  EXPECT_EQ(ran(), "");
  jobs().emit("knock");
  EXPECT_EQ(ran(), "0s");
}

TEST_F(Source, ATakenUniqueKeyIsASkip) {
  add("echo", nullptr, {.delay = 90min, .unique_key = "k"});
  define({.schedule = every(1h), .job = {.unique_key = "k"}});
  pass(2h);
  EXPECT_EQ(history(), "overlapped ran");
  EXPECT_EQ(ran(), "2h");
}

class Overlapping : public TriggerTest {
 protected:
  /// Each run takes 150 minutes.
  Overlapping() {
    handle("long", [this](Context& ctx, const Json&) -> Json {
      runs.add({clock->now() - start, ctx.origin(), {}});
      running.enter();
      ctx.sleep_for(150min);
      running.leave();
      return nullptr;
    });
  }

  Gauge running;
};

TEST_F(Overlapping, AScheduleSkipsByDefault) {
  define({.schedule = every(1h)}, "long");
  pass(4h);
  EXPECT_EQ(ran(), "1h 4h");
  EXPECT_EQ(history(), "ran overlapped overlapped ran");
  EXPECT_EQ(info().unfinished, 1);
}

TEST_F(Overlapping, AnEventIsAllowedByDefault) {
  define({.on_event = {"go"}}, "long");
  for (int i = 0; i < 3; ++i) jobs().emit("go");
  EXPECT_EQ(ran(), "0s 0s 0s");
}

TEST_F(Overlapping, Allow) {
  define({.schedule = every(1h), .overlap = Overlap::allow}, "long");
  pass(4h);
  EXPECT_EQ(ran(), "1h 2h 3h 4h");
  EXPECT_EQ(running.peak(), 3);
}

TEST_F(Overlapping, QueueOne) {
  define({.schedule = every(1h), .overlap = Overlap::queue_one}, "long");
  pass(4h);
  EXPECT_EQ(ran(), "1h 3h30m");
  EXPECT_EQ(planned(), "1h 2h");
  EXPECT_EQ(history(), "ran ran overlapped ran");
  EXPECT_EQ(running.peak(), 1);
}

TEST_F(Overlapping, CancelThePrevious) {
  define({.schedule = every(1h), .overlap = Overlap::cancel_previous}, "long");
  pass(3h);
  EXPECT_EQ(ran(), "1h 2h 3h");
  EXPECT_EQ(status(info().recent.at(1).job), "cancelled: replaced");
  EXPECT_EQ(running.peak(), 1);
}

TEST_F(Overlapping, CancellingThePreviousDebouncesEvents) {
  define({.on_event = {"typed"}, .overlap = Overlap::cancel_previous, .job = {.delay = 5s}});
  for (int key = 0; key < 4; ++key) {
    jobs().emit("typed", key);
    pass(1s);
  }
  pass(1min);
  ASSERT_EQ(ran(), "8s");
  EXPECT_EQ(runs.all()[0].origin.payload, "3");
}

TEST_F(Overlapping, EventsOfOneCommitObeyThePolicy) {
  handle("burst", [](Context& ctx, const Json&) -> Json {
    for (int i = 0; i < 4; ++i) ctx.emit("go", i);
    return nullptr;
  });
  define({.on_event = {"go"}, .overlap = Overlap::queue_one}, "long");
  jobs().trigger("latest", AnyKind{"echo"}, nullptr,
                 {.on_event = {"go"}, .overlap = Overlap::cancel_previous});
  add("burst");
  pass(day);
  EXPECT_EQ(ran(), "0s 2h30m");
  EXPECT_EQ(history(), "ran ran overlapped overlapped");
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 4, .cancelled = 3}));
}

TEST_F(Overlapping, CaughtUpRunsTakeTurns) {
  define({.schedule = every(day), .missed = Missed::catch_up}, "long");
  jump(3 * day + 1h);
  pass(12h);
  EXPECT_EQ(planned(), times({day, 2 * day, 3 * day}));
  EXPECT_EQ(running.peak(), 1);
}

TEST_F(Overlapping, ARetryThatIsPendingOrAskedForCounts) {
  define({.schedule = every(1h), .job = {.max_attempts = 2, .backoff = Backoff{90min, 1, 90min, 0}}}, "fail");
  pass(165min);
  EXPECT_EQ(history(), "ran overlapped");
  jobs().pause_pool("jobs");
  jobs().retry(info().recent.back().job);
  pass(30min);
  EXPECT_EQ(history(), "ran overlapped overlapped");
}

using Loop = TriggerTest;

TEST_F(Loop, APingPongGoesOnPastTheLimitOfUnfinishedJobs) {
  jobs().trigger("ping", AnyKind{"note"}, nullptr,
                 {.on_success = {"echo"}, .max_unfinished = 1, .job = {.delay = 1s}});
  jobs().trigger("pong", AnyKind{"echo"}, nullptr, {.on_success = {"note"}, .max_unfinished = 1});
  jobs().run_trigger("ping");
  pass(40s);
  be_down(0s);
  pass(40s);
  EXPECT_EQ(runs.all().size(), 80);
}

TEST_F(Loop, WithNoPauseStarvesNothing) {
  define({.on_success = {"echo"}}, "echo");
  jobs().run_trigger("t");
  handle("other", [](Context&, const Json&) -> Json { return 1; });
  for (int i = 0; i < 10; ++i) EXPECT_EQ(result_of(add("other")), 1);
  jobs().pause_trigger("t");
  EXPECT_EQ(info().recent.at(0).outcome, FiringOutcome::paused);
  EXPECT_EQ(jobs().counts().unfinished(), 0);
}

TEST_F(Loop, ThatDoublesIsPausedVisiblyAtItsLimit) {
  handle("split", [](Context& ctx, const Json&) -> Json {
    ctx.emit("more");
    ctx.emit("more");
    return nullptr;
  });
  define({.on_event = {"more"}, .max_unfinished = 50, .job = {.delay = 1s}}, "split");
  jobs().emit("more");
  pass(6s);
  EXPECT_LE(jobs().counts().unfinished(), 50);
  EXPECT_TRUE(info().paused);
  EXPECT_HAS(info().held_by, "50 unfinished jobs");
  EXPECT_HAS(thrown<Refused>([&] { jobs().emit("more"); }), "\"t\"");
  EXPECT_EQ(status(add("echo")), "succeeded");
  for (int second = 0; second < 5; ++second) {
    pass(1s);
    EXPECT_LE(jobs().counts().unfinished(), 50);
  }
}

TEST_F(Loop, ARefusedEventReachesNobodyAndIsTakenOnceTheJobsHaveRun) {
  define({.on_event = {"go"}, .max_unfinished = 2, .job = {.flag = "open"}});
  jobs().emit("go");
  jobs().emit("go");
  const JobId waiter = add("echo", nullptr, {.event = "go"});
  EXPECT_THROW(jobs().emit("go"), Refused);
  EXPECT_EQ(status(waiter), "waiting");
  jobs().set_flag("open", true);
  EXPECT_FALSE(info().paused);
  EXPECT_EQ(jobs().emit("go"), 2);
  EXPECT_EQ(ran(), "0s 0s 0s");
}

TEST_F(Loop, AScheduleThatNobodyHandlesStopsGrowingAndResumes) {
  define({.schedule = every(1h), .overlap = Overlap::allow, .max_unfinished = 3}, "absent");
  pass(day + 30min);
  EXPECT_EQ(jobs().counts().queued, 3);
  EXPECT_TRUE(info().paused);
  jobs().cancel_all({.trigger = "t"});
  EXPECT_FALSE(info().paused);
  EXPECT_EQ(history(), "ran ran ran paused missed*19 ran");
}

}  // namespace
}  // namespace taskwell::test
