#include <cmath>
#include <sstream>

#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Tracking = OnManualClock;

/// Does `total` units, one a second.
auto steady_work(int total) {
  return [total](Context& ctx) {
    ctx.set_total(total);
    for (int i = 1; i <= total && ctx.sleep_for(1s); ++i) ctx.advance(1, "item " + std::to_string(i));
  };
}

TEST_F(Tracking, GivesCountPercentRateAndTimeLeftToAnyThread) {
  const auto task = runtime.submit(steady_work(25), {.delay = 1min});
  EXPECT_EQ(task.progress().state, TaskState::waiting);
  pass(1min + 5s);
  const Progress now = task.progress();
  EXPECT_EQ(std::tie(now.done, now.total, now.percent, now.last_item), std::tuple(5, 25, 20.0, "item 5"));
  EXPECT_EQ(now.rate, 1);
  EXPECT_EQ(now.remaining, 20s);
  EXPECT_EQ(now.heartbeat, clock->now());
  pass(1h);
  EXPECT_EQ(task.progress().percent, 100);
  EXPECT_EQ(task.progress().rate, 1);
  EXPECT_EQ(task.progress().state, TaskState::succeeded);
}

TEST(ContextAlone, HandlesOddTotals) {
  Context ctx;
  EXPECT_EQ(ctx.progress().percent, std::nullopt);
  ctx.set_total(0);
  EXPECT_EQ(ctx.progress().percent, 100);
  EXPECT_FALSE(std::isnan(ctx.progress().rate));
  EXPECT_THROW(ctx.set_total(-1), InvalidArgument);
  ctx.set_total(10);
  ctx.set_done(15, std::string(5000, 'x'));
  EXPECT_EQ(ctx.progress().percent, 100);
  EXPECT_EQ(ctx.progress().last_item.size(), 1024U);
  ctx.set_done(-3);
  EXPECT_EQ(ctx.progress().percent, 0);
}

TEST(ContextAlone, CountsReportsFromSeveralThreads) {
  Context ctx;
  const auto report = [&] {
    for (int i = 0; i < million / 10; ++i) i % 100 == 0 ? ctx.advance(1, "item") : ctx.advance();
  };
  {
    const std::array threads{std::jthread{report}, std::jthread{report}, std::jthread{report}};
    EXPECT_LE(ctx.progress().done, 3 * (million / 10));
  }
  EXPECT_EQ(ctx.done(), 3 * (million / 10));
}

TEST(Steps, RollUpByWeight) {
  Context ctx;
  ctx.set_total(100);
  ctx.step(20).advance();
  EXPECT_EQ(ctx.progress().percent, 20);
  {
    Context load = ctx.step(80);
    Context first = load.step(0.25);
    const Context second = load.step(0.75);
    first.set_total(10);
    first.advance(5, "row 5");
    EXPECT_EQ(load.progress().percent, 12.5);
    EXPECT_EQ(ctx.progress().done, 30);
    EXPECT_EQ(ctx.progress().last_item, "row 5");
  }
  EXPECT_EQ(ctx.progress().percent, 100);
  EXPECT_THROW(static_cast<void>(ctx.step(0)), InvalidArgument);
}

TEST(Steps, AddUpExactlyAndShareTheStop) {
  Context ctx;
  ctx.set_total(1);
  for (int i = 0; i < 9; ++i) static_cast<void>(ctx.step(0.1));
  {
    Context last = ctx.step(0.1);
    last.set_total(2);
    last.advance(2);
    EXPECT_EQ(ctx.progress().percent, 100);
    last.set_done(0);
    ctx.request_stop();
    EXPECT_TRUE(last.should_stop());
  }
  EXPECT_EQ(ctx.stopped_short(), StopCause::cancel);
  EXPECT_NEAR(*ctx.progress().percent, 90, 1e-6);
}

TEST_F(Tracking, ReportsASilentTaskAsStalledUntilItSpeaks) {
  const auto body = [](Context& ctx) {
    ctx.sleep_for(1min);
    ctx.heartbeat();
    ctx.sleep_for(5s);
  };
  const auto task = runtime.submit(body, {.name = "quiet", .max_silence = 10s});
  pass(10s);
  EXPECT_FALSE(task.progress().stalled);
  pass(1s);
  EXPECT_TRUE(task.progress().stalled);
  pass(50s);
  EXPECT_FALSE(task.progress().stalled);
  EXPECT_EQ(logged.all(), Strings{R"(task "quiet" has been silent for more than 10s)"});
}

TEST_F(Tracking, TellsObserversAtTheirGranularityAndAlwaysTheEnd) {
  const auto task = runtime.submit(steady_work(25));
  runtime.wait_settled();
  Record<std::int64_t> by_time;
  Record<std::int64_t> by_percent;
  Record<std::int64_t> removed;
  task.observe([&](const Progress& p) { by_time.add(p.done); }, {.interval = 10100ms}).keep();
  const auto kept = task.observe(
      [&](const Progress& p) {
        if (p.done < 25 || p.ended()) by_percent.add(p.done);
      },
      {.percent_step = 50});
  auto leaving = task.observe([&](const Progress& p) { removed.add(p.done); });
  pass(2500ms);
  leaving.reset();
  pass(1min);
  EXPECT_EQ(by_time.all(), (std::vector<std::int64_t>{0, 10, 20, 25}));
  EXPECT_EQ(by_percent.all(), (std::vector<std::int64_t>{0, 13, 25}));
  EXPECT_EQ(removed.all(), (std::vector<std::int64_t>{0, 1, 2}));

  Record<TaskState> late;
  task.observe([&](const Progress& p) { late.add(p.state); }).reset();
  EXPECT_EQ(late.all(), std::vector{TaskState::succeeded});
  EXPECT_EQ(runtime.next_due(), std::nullopt);
}

TEST_F(Tracking, IsNotHarmedByAnObserverThatThrowsBlocksOrRemovesItself) {
  const Promise<void> go;
  Signal release;
  Signal healthy_saw_the_end;
  const auto task = runtime.after(go.future()).submit([](Context& ctx) { ctx.advance(7); });
  Subscription own;
  std::atomic<int> own_calls{0};
  own = task.observe([&](const Progress& p) {
    ++own_calls;
    if (p.ended()) own.reset();
  });
  const auto thrower = task.observe([](const Progress&) { throw Boom{}; });
  runtime.wait_idle();
  const auto slow = task.observe([&](const Progress&) { release.wait(); });
  const auto healthy = task.observe([&](const Progress& p) {
    if (p.ended() && p.done == 7) healthy_saw_the_end.raise();
  });
  go.set_value();
  task.get();
  healthy_saw_the_end.wait();
  release.raise();
  runtime.wait_idle();
  EXPECT_EQ(own_calls, 2);
  EXPECT_EQ(unobserved.all(), (Strings{"boom", "boom"}));
}

TEST(Observers, CostByTimeAndNotByCallsAndEndOnTheExactValue) {
  constexpr int calls = 10 * million;
  Runtime runtime;
  Record<Progress> seen;
  const auto start = std::chrono::steady_clock::now();
  const auto task = runtime.submit([](Context& ctx) {
    ctx.set_total(calls);
    for (int i = 0; i < calls; ++i) ctx.advance();
  });
  {
    const auto subscription = task.observe([&](const Progress& p) { seen.add(p); });
    task.get();
  }
  EXPECT_LE(std::ssize(seen.all()), 2 + (std::chrono::steady_clock::now() - start) / 100ms);
  EXPECT_EQ(seen.all().back().done, calls);
  EXPECT_EQ(seen.all().back().percent, 100);
}

TEST(ContextAlone, GivesItsObserversTheFinalValue) {
  std::ostringstream out;
  {
    Context ctx;
    ctx.observe(progress_printer(out, "copy")).keep();
    ctx.set_total(25);
    ctx.advance(25);
  }
  EXPECT_TRUE(out.str().ends_with("copy |>>>>>>>>>>>>>>>>>>>>|100% 25/25 succeeded\n")) << out.str();
}

TEST(ProgressBar, HasTwentyCells) {
  EXPECT_EQ(progress_bar(50), "|>>>>>>>>>>__________|50%");
  EXPECT_EQ(progress_bar(99.9), "|>>>>>>>>>>>>>>>>>>>_|99%");
  EXPECT_EQ(progress_bar(250), "|>>>>>>>>>>>>>>>>>>>>|100%");
  for (const double none : {-5.0, std::nan("")}) EXPECT_EQ(progress_bar(none), "|____________________|0%");
}

TEST(ProgressPrinter, RedrawsOneLineOrWritesPlainOnesAndKeepsTextHarmless) {
  const Progress half{.done = 5, .total = 10, .percent = 50, .last_item = "a\x1b[2J", .remaining = 4200ms};
  const std::string line = "|>>>>>>>>>>__________|50% 5/10 5s left a\\x1b[2J";
  std::ostringstream plain;
  progress_printer(plain)(half);
  EXPECT_EQ(plain.str(), line + '\n');
  std::ostringstream live;
  progress_printer(live, {}, ProgressStyle::live)(half);
  EXPECT_EQ(live.str(), "\r\x1b[?7l" + line + "\x1b[K\x1b[?7h");
}

TEST(Percent, IsExactForWholeNumbers) {
  Context ctx;
  Context step = ctx.step(7);
  step.set_total(100);
  for (int done = 0; done <= 100; ++done) {
    step.set_done(done);
    EXPECT_EQ(step.progress().percent, done);
    EXPECT_EQ(ctx.progress().percent, done);
  }
}

}  // namespace
}  // namespace taskwell::test
