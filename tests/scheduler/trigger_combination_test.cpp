// Triggers with keys, conditions and retries.

#ifdef TASKWELL_POSTGRES
#include <libpq-fe.h>
#endif

#include "scheduler/combination.hpp"

namespace taskwell::test {
namespace {

TEST_F(Combination, CaughtUpRunsThatReplaceEachOtherDoNotWaitForThemselves) {
  define({.schedule = every(1h),
          .missed = Missed::catch_up,
          .job = {.unique_key = "k", .on_duplicate = OnDuplicate::replace}});
  be_down(3h + 30min);
  pass(5h);
  const JobSummary last = jobs().list({.trigger = "t"}).jobs.at(0);
  EXPECT_EQ(status(last.id), "succeeded")
      << last.id.str() << " waits for " << waiting_for(last) << "; " << history();
}

TEST_F(Combination, CancelPreviousWithAUniqueKeyStillMakesTheNewJob) {
  define({.on_event = {"edited"}, .overlap = Overlap::cancel_previous, .job = {.unique_key = "k"}}, "sleep",
         60);
  jobs().emit("edited");
  settle();
  jobs().emit("edited");
  pass(1h);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 1, .cancelled = 1})) << history();
}

TEST_F(Combination, ATriggersJobThatIsRetriedStillNeedsItsEvent) {
  define({.on_event = {"paid"}, .job = {.event = "approved"}});
  jobs().emit("paid", 12);
  const JobId id = info().recent.at(0).job;
  jobs().cancel(id);
  jobs().retry(id);
  EXPECT_EQ(status(id), "waiting");
}

TEST_F(Combination, ATriggersPayloadOutlivesALaterEventWithNone) {
  define({.on_event = {"paid"}, .job = {.delay = 1h, .fire_on = "flush"}});
  jobs().emit("paid", 12);
  jobs().emit("flush");
  settle();
  EXPECT_EQ(runs.all().at(0).origin.payload, "12");
}

TEST_F(Combination, RetryAllPassesOverAJobThatItsPrerequisiteRulesOut) {
  define({.on_end = {"echo"}});
  add("echo", 1, {.after = {add("fail")}});
  settle();
  EXPECT_EQ(jobs().retry_all({.state = JobState::cancelled}), 0);
  EXPECT_EQ(history(), "ran");
}

TEST_F(Combination, ARaisedLimitFreesATrigger) {
  handle("burst", [](Context& ctx, const Json&) -> Json {
    for (int i = 0; i < 3; ++i) ctx.emit("e");
    return nullptr;
  });
  define({.on_event = {"e"}, .max_unfinished = 2}, "unhandled");
  add("burst");
  settle();
  define({.on_event = {"e"}, .max_unfinished = 100}, "unhandled");
  EXPECT_EQ(info().held_by, "") << info().unfinished;
}

TEST_F(Combination, AnEventForAnUndeclaredTriggerIsRecorded) {
  define({.on_event = {"e"}, .while_declared = true});
  restart();
  jobs().emit("e");
  EXPECT_EQ(history(), "paused");
}

TEST_F(Combination, CaughtUpRunsTakeTurnsWhenOneIsCancelled) {
  define({.schedule = every(1h), .missed = Missed::catch_up}, "sleep", 60);
  be_down(3h + 30min);
  jobs().cancel(info().recent.at(1).job);
  settle();
  EXPECT_EQ(jobs().counts().running, 1);
}

#ifdef TASKWELL_POSTGRES
TEST_F(Combination, AKeyHeldByAnApplicationStopsOnlyTheTriggerThatWantsIt) {
  if (!on_postgres()) GTEST_SKIP();
  restart({.store_timeout = 2s});
  define({.schedule = every(1min), .job = {.unique_key = "sync"}}, "echo");
  const std::unique_ptr<PGconn, decltype(&PQfinish)> app{PQconnectdb(place.store.c_str()), PQfinish};
  PQclear(PQexec(app.get(), "BEGIN"));
  jobs().enqueue(app.get(), echo, 1, {.unique_key = "sync"});
  clock->advance(1min);
  EXPECT_EQ(thrown<Unavailable>([&] { add("echo", 2); }), "(nothing was thrown)");
  EXPECT_EQ(history(), "overlapped");
  PQclear(PQexec(app.get(), "ROLLBACK"));
  pass(1min);
  EXPECT_EQ(history(), "overlapped ran");
}
#endif

TEST_F(Combination, ExtremeTimesDoNotOverflow) {
  EXPECT_EQ(status(add("echo", 1,
                       {.priority = std::numeric_limits<int>::min(),
                        .timeout = Duration::max(),
                        .deadline = Instant::max()})),
            "succeeded");
  EXPECT_EQ(status(add("echo", 1, {.at = Instant::max(), .delay = Duration::max()})), "waiting");
  define({.after_previous = Duration::max()});
  settle();
  define({.after_previous = 1h});
  pass(90min);
  EXPECT_EQ(ran(), "0s 1h");
}

}  // namespace
}  // namespace taskwell::test
