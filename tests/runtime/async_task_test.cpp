#include <deque>

#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using AsyncTasks = OnManualClock;

/// Records each call. Its body is given as a function.
class Probe : public AsyncTask<int, int, std::string> {
 public:
  using Body = std::function<std::string(Probe&, int)>;
  Probe(Pool pool, Record<std::string>& calls, Body body, HookExecutor executor = {})
      : AsyncTask(std::move(pool), std::move(executor)), calls_(calls), body_(std::move(body)) {}

  using AsyncTask::cancel_task;
  using AsyncTask::context;
  using AsyncTask::update_progress;

  std::string throw_in;
  Gauge hooks;

 private:
  void note(const std::string& call) {
    hooks.visit();
    calls_.add(call);
    if (call == throw_in) throw Boom{call};
  }
  void on_pre_execute() override { note("pre"); }
  std::string do_in_background(const int& n) override {
    calls_.add("body");
    return body_(*this, n);
  }
  void on_progress_update(const int& n) override { note(std::to_string(n)); }
  void on_post_execute(const std::string& result) override { note("post " + result); }
  void on_error(const std::exception_ptr& error) override { note("error " + message_of(error)); }
  void on_cancelled() override { note("cancelled"); }

  Record<std::string>& calls_;
  Body body_;
};

std::string count_to(Probe& task, int n) {
  for (int i = 1; i <= n; ++i) task.update_progress(i);
  return "done";
}

TEST_F(AsyncTasks, CallHooksOneAtATimeInOrderOnAnyExecutor) {
  constexpr int updates = 6000;
  Strings expected{"pre", "body"};
  for (int i = 1; i <= updates; ++i) expected.push_back(std::to_string(i));
  expected.emplace_back("post done");
  const HookExecutor wide = [pool = runtime.pool("wide", {.limit = 4})](std::function<void()> f) {
    pool.post(std::move(f));
  };
  for (const HookExecutor& executor : {HookExecutor{}, wide}) {
    Record<std::string> calls;
    const auto task = std::make_shared<Probe>(runtime.default_pool(), calls, count_to, executor);
    EXPECT_EQ(task->execute(updates).get(), "done");
    EXPECT_EQ(calls.all(), expected);
    EXPECT_EQ(task->hooks.peak(), 1);
    EXPECT_THROW(task->execute(1), Conflict);
  }
}

TEST_F(AsyncTasks, LeaveTheirHooksToTheUsersLoop) {
  std::mutex mutex;
  std::deque<std::function<void()>> loop;
  const auto turn = [&] {
    runtime.wait_idle();
    std::unique_lock lock{mutex};
    const auto waiting = std::exchange(loop, {});
    lock.unlock();
    for (const auto& f : waiting) f();
    runtime.wait_idle();
  };
  Record<std::string> calls;
  auto task = std::make_shared<Probe>(runtime.default_pool(), calls, count_to, [&](std::function<void()> f) {
    const std::scoped_lock lock{mutex};
    loop.push_back(std::move(f));
  });
  const std::weak_ptr<Probe> alive = task;
  const auto future = std::exchange(task, nullptr)->execute(1);
  runtime.wait_idle();
  EXPECT_EQ(calls.all(), Strings{});
  turn();
  EXPECT_EQ(calls.all(), (Strings{"pre", "body"}));
  EXPECT_EQ(future.state(), TaskState::running);
  EXPECT_FALSE(alive.expired());
  turn();
  EXPECT_EQ(calls.all(), (Strings{"pre", "body", "1", "post done"}));
  EXPECT_EQ(future.get(), "done");
  EXPECT_TRUE(alive.expired());
}

TEST_F(AsyncTasks, AreCancelledWhenTheExecutorDropsTheirHooks) {
  Record<std::string> calls;
  const auto task = std::make_shared<Probe>(runtime.default_pool(), calls, count_to, [](const auto&) {});
  EXPECT_THROW(task->execute(1).get(), Cancelled);
  EXPECT_EQ(calls.all(), Strings{});
}

struct Ending {
  Probe::Body body;
  std::string throw_in;
  Strings calls;
  std::string error;
};

std::string leave(Probe& task, bool run_post_execute) {
  try {
    task.cancel_task(run_post_execute);
  } catch (const std::exception&) {
    return "caught";
  }
}

TEST_F(AsyncTasks, EndWithExactlyOneFinalHookWhetherExecutedOrRun) {
  const std::vector<Ending> endings{
      {[](Probe&, int) -> std::string { throw Boom{}; }, "", {"pre", "body", "error boom"}, "boom"},
      {[](Probe& task, int) { return leave(task, false); }, "", {"pre", "body", "cancelled"}, "cancelled"},
      {[](Probe& task, int) { return leave(task, true); }, "", {"pre", "body", "post "}, "cancelled"},
      {count_to, "pre", {"pre", "error pre"}, "pre"},
      {count_to, "post done", {"pre", "body", "1", "post done"}, "post done"},
      {count_to, "1", {"pre", "body", "1", "post done"}, "nothing was thrown"}};
  for (const Ending& ending : endings) {
    for (const bool directly : {false, true}) {
      Record<std::string> calls;
      const auto task = std::make_shared<Probe>(runtime.default_pool(), calls, ending.body);
      task->throw_in = ending.throw_in;
      Context ctx{runtime};
      const auto error =
          thrown<std::exception>([&] { directly ? task->run(ctx, 1) : task->execute(1).get(); });
      EXPECT_NE(error.find(ending.error), std::string::npos) << error;
      EXPECT_EQ(calls.all(), ending.calls);
    }
  }
  runtime.wait_idle();
  EXPECT_EQ(unobserved.all(), (Strings{"1", "1"}));
}

TEST_F(AsyncTasks, AreStoppedThroughTheirFutureOrTheirTimeout) {
  const auto nap = [](Probe& task, int) {
    task.context().advance(2);
    task.context().sleep_for(1h);
    return "partial";
  };
  std::array<Record<std::string>, 3> calls;
  const Pool pool = runtime.pool("p", {.limit = 3});
  const auto running = std::make_shared<Probe>(pool, calls[0], nap)->execute(0);
  const auto unstarted = std::make_shared<Probe>(pool, calls[1], nap)->execute(0, {.delay = 1h});
  const auto timed = std::make_shared<Probe>(pool, calls[2], nap)->execute(0, {.timeout = 1s});
  pass(1s);
  EXPECT_EQ(running.progress().done, 2);
  EXPECT_TRUE(running.cancel());
  EXPECT_TRUE(unstarted.cancel());
  EXPECT_THROW(running.get(), Cancelled);
  EXPECT_THROW(unstarted.get(), Cancelled);
  EXPECT_THROW(timed.get(), Timeout);
  EXPECT_EQ(timed.partial(), "partial");
  EXPECT_EQ(calls[0].all(), (Strings{"pre", "body", "cancelled"}));
  EXPECT_EQ(calls[1].all(), (Strings{"pre", "cancelled"}));
  EXPECT_EQ(calls[2].all(), (Strings{"pre", "body", "error the task ran past its deadline"}));
}

TEST_F(AsyncTasks, RefuseToExecuteUnlessASharedPointerOwnsThem) {
  Record<std::string> calls;
  Probe task{runtime.default_pool(), calls, count_to};
  EXPECT_THROW(task.execute(1), InvalidArgument);
  EXPECT_THROW(task.update_progress(1), Conflict);
  Context ctx;
  int latest = 0;
  EXPECT_EQ(task.run(ctx, 3, [&](int n) { latest = n; }), "done");
  EXPECT_EQ(latest, 3);
}

TEST_F(AsyncTasks, MayReturnNothingAndBeAwaitedInTheirOwnFullPool) {
  struct Quiet : AsyncTask<TaskParams, int, void> {
    using AsyncTask::AsyncTask;
    void do_in_background(const TaskParams& params) override { value = params.get<int>("n"); }
    void on_post_execute() override { ++value; }
    int value = 0;
  };
  const Pool pool = runtime.pool("p", {.limit = 1});
  const auto task = std::make_shared<Quiet>(pool);
  pool.submit([&] { task->execute(TaskParams{}.set("n", 4)).get(); }).get();
  EXPECT_EQ(task->value, 5);
}

struct Point {
  int x;
};

TEST(Params, HoldAnyTypeAndNameTheKeyAndBothTypesInErrors) {
  const TaskParams params =
      TaskParams{}.set("count", 1).set("path", "/tmp").set("at", Point{3}).set("count", 2);
  EXPECT_EQ(params.get<int>("count"), 2);
  EXPECT_EQ(params.get<std::string>("path"), "/tmp");
  EXPECT_EQ(params.get<Point>("at").x, 3);
  EXPECT_EQ(params.get_or("depth", 9), 9);
  EXPECT_EQ(params.get_or("path", "none"), "/tmp");
  EXPECT_EQ(thrown<InvalidArgument>([&] { static_cast<void>(params.get_or("path", 1.5)); }),
            R"(parameter "path" holds std::string, not double)");
  EXPECT_EQ(thrown<NotFound>([&] { static_cast<void>(params.get<int>("cuont")); }),
            R"(no parameter is named "cuont"; did you mean "count"?)");
}

}  // namespace
}  // namespace taskwell::test
