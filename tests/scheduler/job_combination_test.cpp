// Single jobs with pools, limits, keys, clocks and crashes.

#include "scheduler/combination.hpp"
#include "scheduler/faulty_database.hpp"

namespace taskwell::test {
namespace {

TEST_F(Combination, FireOnIsNotTakenForTheEventAfterARetry) {
  const JobId id = add("echo", 1, {.delay = 1h, .event = "approved", .fire_on = "hurry"});
  jobs().emit("hurry");
  jobs().cancel(id);
  jobs().retry(id);
  pass(2h);
  EXPECT_EQ(status(id), "waiting");
}

TEST_F(Combination, AKeyStaysTakenWhileAReplacedJobRuns) {
  const JobOptions replace{.unique_key = "k", .on_duplicate = OnDuplicate::replace};
  add("stubborn", 1, replace);
  settle();
  jobs().cancel(add("stubborn", 2, replace));
  add("stubborn", 3, replace);
  settle();
  EXPECT_EQ(gauge.peak(), 1);
  pass(5min);
}

TEST_F(Combination, AKindsPriorityIsItsJobsDefault) {
  handle("urgent", [](Context&, const Json& args) { return args; }, {.priority = 7});
  EXPECT_EQ(add("urgent").info().priority, 7);
  EXPECT_EQ(add("urgent", 1, {.priority = -1}).info().priority, -1);
  const JobId run = jobs().enqueue(Workflow{"w"}.step("a", AnyKind{"urgent"}, 1));
  EXPECT_EQ(jobs().get(step_of(run, "a")).priority, 7);
  const JobId own = jobs().enqueue(Workflow{"w"}.step("a", AnyKind{"urgent"}, 1), {.priority = 2});
  EXPECT_EQ(jobs().get(step_of(own, "a")).priority, 2);
  define({}, "urgent");
  EXPECT_EQ(jobs().get(jobs().run_trigger("t")).priority, 7);
  Node client{place, clock};
  client.jobs.validate("urgent", 1);
  EXPECT_EQ(client.add("urgent").info().priority, 7);
}

TEST_F(Combination, LaunchedWorkThatSnoozesEnds) {
  const JobId id = jobs().launch("x", [] { throw Snooze{1s}; });
  pass(1h);
  EXPECT_EQ(status(id), "failed: error");
}

TEST_F(Combination, WaitingForNamesAPoolThatNoLiveNodeHas) {
  const Pool old = runtime().pool("old", {.limit = 1});
  settle();
  const JobId id = add("echo", 1, {.pool = old, .delay = 1h});
  settle();
  restart();
  pass(2h);
  ASSERT_EQ(status(id), "queued");
  EXPECT_HAS(waiting_for(jobs().get(id)), "the pool");
}

TEST_F(Combination, WaitingForNamesAPoolThatTasksFill) {
  const Pool pool = runtime().pool("p", {.limit = 1});
  pool.submit([](Context& ctx) { ctx.sleep_for(1h); });
  settle();
  const JobId id = add("echo", 1, {.pool = pool});
  pass(1s);
  ASSERT_EQ(status(id), "queued");
  EXPECT_HAS(waiting_for(jobs().get(id)), "the pool");
}

TEST_F(Combination, AQueuedJobThatThisNodeHoldsCanBeDeleted) {
  const Pool pool = runtime().pool("p", {.limit = 1});
  pool.submit([](Context& ctx) { ctx.sleep_for(1h); });
  settle();
  const JobId id = add("echo", 1, {.pool = pool});
  ASSERT_EQ(status(id), "queued");
  EXPECT_EQ(thrown<Conflict>([&] { jobs().remove(id); }), "(nothing was thrown)");
}

TEST_F(Combination, ARateHoldsAfterASiblingHadTheParentsSlots) {
  runtime().pool("io", {.limit = 8});
  const Pool mail = runtime().pool("io.mail", {.limit = 8});
  const Pool other = runtime().pool("io.other", {.limit = 8});
  jobs().limit_pool("io.mail", {.rate = 1, .period = 1s});
  for (int i = 0; i < 8; ++i) add("sleep", 20, {.pool = other});
  settle();
  node->add_many("note", 8, {.pool = mail});
  pass(15s);
  pass(1min);
  EXPECT_EQ(ran(), "20s 21s 22s 23s 24s 25s 26s 27s");
}

TEST_F(Combination, ARetryDoesNotWaitAYearAfterTheClockWasPutRightDuringARestart) {
  settle();
  jump(year);
  const JobId id = add("fail", 1, {.max_attempts = 2});
  settle();
  node.reset();
  clock->jump(-year);
  restart();
  pass(1h);
  EXPECT_EQ(status(id), "failed: error") << waiting_for(jobs().get(id));
}

TEST_F(Combination, ADelayDoesNotEndEarlyAfterAStartWithASlowClock) {
  const JobId id = add("echo", 1, {.delay = 30 * day});
  settle();
  node.reset();
  clock->jump(-year);
  restart();
  settle();
  jump(year);
  EXPECT_EQ(status(id), "waiting");
}

TEST_F(Combination, ADependantComesBackWithTheLastOfItsFailedPrerequisites) {
  const auto parts = std::vector<JobId>{add("flaky", "a"), add("flaky", "b"), add("flaky", "c")};
  const JobId join = add("echo", 1, {.after = {parts[0], parts[1], parts[2]}});
  settle();
  broken = false;
  for (const JobId part : parts) {
    EXPECT_EQ(status(join), "cancelled: prerequisite");
    jobs().retry(part);
  }
  EXPECT_EQ(status(join), "succeeded");
}

TEST_F(Combination, TheLogOfAJobThatSnoozesIsBounded) {
  handle("poll", [](Context& ctx, const Json&) -> Json {
    ctx.log(std::string(1000, 'x'));
    throw Snooze{1s};
  });
  const JobId id = add("poll");
  pass(150s);
  EXPECT_LT(jobs().log(id).size(), 102'000U);
  EXPECT_HAS(jobs().log(id), "[run 151]");
}

TEST_F(Combination, ARunOnceJobFollowsItsRetryRuleAfterACrash) {
  Faults faults;
  const auto boot = [&] {
    faults.down = false;
    reopen({.store_timeout = 2s}, faults.wrap());
    handle("charge", [](Context& ctx, const Json&) -> Json { return ctx.sleep_for(1h); },
           {.retry = [](int, std::string_view) { return std::optional<Duration>{1s}; }, .run_once = true});
    jobs().start();
    settle();
  };
  boot();
  const JobId id = add("charge");
  settle();
  boot();
  pass(2s);
  EXPECT_EQ(status(id), "running") << "after a shutdown";
  faults.down = true;
  jobs().shutdown({.deadline = 0s});
  node.reset();
  boot();
  node->keep_watch(30s);
  EXPECT_EQ(status(id), "running") << "after a crash";
  node.reset();
}

TEST_F(Combination, AnEventsPayloadIsStoredOnce) {
  handle("measure",
         [](Context& ctx, const Json&) -> Json { return ctx.event_payload<std::string>().value().size(); });
  const auto waiting = node->add_many("measure", 100, {.event = "go"});
  jobs().emit("go", std::string(100'000, 'x'));
  pass(2min);
  EXPECT_EQ(result_of(waiting.back()), 100'000);
  EXPECT_EQ(waiting.front().info().origin.payload.size(), 100'002U);
  node.reset();
  if (on_postgres()) return;
  EXPECT_LT(std::filesystem::file_size(place.store), 1'000'000U);
}

TEST_F(Combination, ShutdownDuringCheckpointsKeepsTheLast) {
  for (int round = 0; round < 10; ++round) {
    std::atomic<int> stored{0};
    Signal going;
    const auto body = [&](Context& ctx, const Json&) -> Json {
      if (const auto last = ctx.last_checkpoint<int>()) return *last;
      for (int n = 1; !ctx.should_stop(); ++n) {
        ctx.checkpoint(n);
        stored = n;
        going.raise();
      }
      return nullptr;
    };
    handle("c", body);
    const JobId id = add("c");
    going.wait(3);
    jobs().shutdown({.deadline = round * 1ms});
    restart();
    handle("c", body);
    EXPECT_EQ(result_of(jobs().job(id)), stored.load());
  }
}

}  // namespace
}  // namespace taskwell::test
