#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Stopping = OnManualClock;

int count_seconds(Context& ctx) {
  while (ctx.sleep_for(1s)) ctx.advance();
  return static_cast<int>(ctx.done());
}

TEST_F(Stopping, CancelsABodyThatSawTheRequestAndKeepsWhatItReturned) {
  const Future<int> task = runtime.submit(count_seconds);
  const Future<void> dependant = task.then([](int) { ADD_FAILURE(); });
  pass(3s);
  EXPECT_TRUE(task.cancel());
  EXPECT_THROW(task.get(), Cancelled);
  EXPECT_EQ(task.partial(), 3);
  EXPECT_THROW(dependant.get(), Cancelled);
}

TEST_F(Stopping, FailsABodyAtItsTimeoutCountedFromItsStart) {
  const Future<int> task = runtime.submit(count_seconds, {.name = "count", .delay = 10s, .timeout = 2500ms});
  pass(12s);
  EXPECT_FALSE(task.ready());
  pass(500ms);
  EXPECT_EQ(thrown<Timeout>([&] { task.get(); }), R"(task "count" ran past its deadline)");
  EXPECT_EQ(task.partial(), 2);
  EXPECT_TRUE(task.progress().overdue);
  EXPECT_EQ(runtime.next_due(), std::nullopt);
  EXPECT_EQ(runtime.submit(count_seconds, {.timeout = 0s}).partial(), 0);
}

TEST_F(Stopping, LetsABodySucceedThatNeverLookedOrSaysItIsComplete) {
  Signal started;
  Signal go;
  const auto blind = runtime.submit([&](Context& ctx) {
    started.raise();
    go.wait();
    EXPECT_EQ(ctx.stop_cause(), StopCause::cancel);
    static_cast<void>(ctx.progress());
    return 1;
  });
  const auto whole = runtime.submit([&](Context& ctx) {
    started.raise();
    ctx.sleep_for(1h);
    ctx.complete();
    return 2;
  });
  started.wait(2);
  blind.cancel();
  whole.cancel();
  go.raise();
  EXPECT_EQ(blind.get() + whole.get(), 3);
}

TEST_F(Stopping, FiresTheToken) {
  Signal started;
  const auto task = runtime.submit([&](Context& ctx) {
    Signal fired;
    const std::stop_callback callback{ctx.stop_token(), [&] { fired.raise(); }};
    started.raise();
    fired.wait();
  });
  started.wait();
  task.request_stop(StopCause::shutdown);
  EXPECT_EQ(thrown<Cancelled>([&] { task.get(); }), "the task was stopped by a shutdown");
}

TEST_F(Stopping, InterruptsAfterTheGracePeriodAndShowsWhoStillRuns) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  const Promise<void> never;
  Signal interrupted;
  Signal go;
  const auto task = pool.submit([&](Context& ctx) {
    EXPECT_THROW(never.future().get(), Interrupted);
    interrupted.raise();
    go.wait();
    EXPECT_THROW(ctx.sleep_for(1s), Interrupted);
    ctx.advance();
    ADD_FAILURE();
  });
  const auto next = pool.submit([] {});
  runtime.wait_settled();
  task.cancel();
  pass(10s - 1ns);
  EXPECT_FALSE(task.progress().unresponsive);
  clock->advance(1ns);
  interrupted.wait();
  EXPECT_TRUE(task.progress().unresponsive);
  EXPECT_EQ(next.state(), TaskState::queued);
  go.raise();
  EXPECT_THROW(task.get(), Cancelled);
  next.get();
}

TEST_F(Stopping, KeepsABodysOwnException) {
  const auto task = runtime.submit([](Context& ctx) {
    if (!ctx.sleep_for(1h)) throw Boom{};
  });
  runtime.wait_settled();
  task.cancel();
  EXPECT_THROW(task.get(), Boom);
}

TEST_F(Stopping, HasASoftDeadlineThatStopsOrWarns) {
  const auto body = [](OnDeadline action) {
    return [action](Context& ctx) {
      ctx.set_deadline(1h);
      ctx.set_deadline(1s, action);
      return ctx.sleep_for(2h);
    };
  };
  const auto stopped = runtime.submit(body(OnDeadline::stop));
  const auto warned = runtime.submit(body(OnDeadline::warn), {.name = "slow"});
  pass(1s);
  EXPECT_THROW(stopped.get(), Timeout);
  EXPECT_TRUE(warned.progress().overdue);
  EXPECT_EQ(logged.all(), Strings{R"(task "slow" is past its deadline)"});
  pass(2h);
  EXPECT_TRUE(warned.get());
}

TEST(ContextAlone, StopsOnRequestAndAtItsDeadline) {
  Context asked;
  EXPECT_TRUE(asked.sleep_for(1ms));
  std::jthread{[&] { asked.request_stop(); }}.join();
  EXPECT_EQ(asked.stop_cause(), StopCause::cancel);
  EXPECT_EQ(asked.stopped_short(), std::nullopt);
  EXPECT_TRUE(asked.should_stop());
  EXPECT_EQ(asked.stopped_short(), StopCause::cancel);

  Context timed;
  timed.set_deadline(1ms);
  EXPECT_FALSE(timed.sleep_for(1h));
  EXPECT_EQ(timed.stopped_short(), StopCause::deadline);
}

TEST_F(Stopping, FollowsTheRuntimesClockForWorkOnTheCallersThread) {
  Context ctx{runtime};
  ctx.set_deadline(1min);
  pass(1min);
  EXPECT_TRUE(ctx.stop_token().stop_requested());
  pass(10s);
  EXPECT_THROW(ctx.advance(), Interrupted);
  ctx.log("bye");
  EXPECT_EQ(logged.all(), Strings{"bye"});
}

TEST(Shutdown, DrainsDueWorkWithItsChildrenAndCancelsTheRest) {
  Runtime runtime{{.threads = 1}};
  const Pool paused = runtime.pool("paused", {});
  paused.pause();
  const auto parent = runtime.submit([&] {
    while (!paused.stats().closed) std::this_thread::yield();
    return runtime.submit([] { return 1; }).get();
  });
  const auto chained = parent.then([](int n) { return n + 1; });
  const std::vector left{runtime.submit([] {}, {.delay = 1h}), paused.submit([] {})};
  EXPECT_TRUE(runtime.shutdown(1h).empty());
  EXPECT_EQ(chained.get(), 2);
  for (const auto& future : left) EXPECT_EQ(future.state(), TaskState::cancelled);
  EXPECT_THROW(runtime.post([] {}), Refused);
  EXPECT_THROW(runtime.pool("new", {}), Refused);
}

TEST_F(Stopping, ShutsDownByCancelling) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  const auto running = pool.submit(count_seconds);
  const auto queued = pool.submit(count_seconds);
  pass(2s);
  EXPECT_TRUE(runtime.shutdown(1h, Closing::cancel).empty());
  EXPECT_EQ(running.state(), TaskState::cancelled);
  EXPECT_EQ(running.partial(), 2);
  EXPECT_EQ(queued.partial(), std::nullopt);
}

TEST(Shutdown, ReturnsAtItsDeadlineAndNamesTheStragglers) {
  Signal started;
  Signal go;
  Runtime runtime;
  const auto stubborn = [&] {
    started.raise();
    go.wait();
  };
  const auto named = runtime.submit(stubborn, {.name = "stubborn"});
  runtime.pool("io", {}).post(stubborn);
  started.wait(2);
  Strings names;
  for (const TaskInfo& task : runtime.shutdown(10ms)) names.push_back(task.name + '@' + task.pool);
  EXPECT_EQ(names, (Strings{"@io", "stubborn@default"}));
  go.raise();
  named.get();
}

TEST(Destructor, InterruptsAWaitThatWouldNeverEnd) {
  const Promise<void> never;
  Future<void> task;
  {
    Runtime runtime{{.grace = 1ms}};
    task = runtime.submit([&] { never.future().get(); });
    runtime.wait_settled();
  }
  EXPECT_THROW(task.get(), Interrupted);
}

}  // namespace
}  // namespace taskwell::test
