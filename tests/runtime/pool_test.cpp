#include <pthread.h>

#include <algorithm>
#include <numeric>

#include "runtime/platform.hpp"
#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Pools = OnManualClock;

/// Posts tasks that each sleep for a second of the manual clock.
void post_sleepers(const Pool& pool, int count) {
  for (int i = 0; i < count; ++i) pool.post([](Context& ctx) { ctx.sleep_for(1s); });
}

TEST_F(Pools, AreDeclaredOnceAndFoundByName) {
  const Pool mail = runtime.pool("io.mail", {.limit = 8});
  EXPECT_EQ(runtime.pool("io.mail"), mail);
  EXPECT_EQ(runtime.pool("io.mail", {.limit = 8}), mail);
  EXPECT_THROW(runtime.pool("io.mail", {.limit = 9}), Conflict);
  EXPECT_EQ(thrown<NotFound>([&] { static_cast<void>(runtime.pool("io.mial")); }),
            R"(no pool is named "io.mial"; did you mean "io.mail"?)");
  EXPECT_FALSE(runtime.find_pool("io"));
  EXPECT_FALSE(runtime.find_pool(""));
  ASSERT_EQ(runtime.pools().size(), 2U);
  EXPECT_EQ(runtime.pools()[0].name, "default");
  EXPECT_EQ(runtime.pools()[0].limit, 2U);
}

TEST_F(Pools, RefuseBadNamesAndOptions) {
  for (const std::string& name : Strings{"", ".a", "a.", "a..b", "default.x", std::string(201, 'x')}) {
    EXPECT_THROW(runtime.pool(name, {}), InvalidArgument) << name;
  }
  for (const PoolOptions& options : std::vector<PoolOptions>{{.limit = 0},
                                                             {.capacity = 0},
                                                             {.rate = PoolRate{0, 1s}},
                                                             {.rate = PoolRate{1, 0s}},
                                                             {.ttl = 0s}}) {
    EXPECT_THROW(runtime.pool("a", options), InvalidArgument);
  }
  EXPECT_THROW(runtime.default_pool().resize(0), InvalidArgument);
  EXPECT_THROW(runtime.default_pool().close(), Conflict);
}

TEST_F(Pools, ReachTheirLimitAndNoMore) {
  const Pool pool = runtime.pool("io", {.limit = 40});
  post_sleepers(pool, 100);
  runtime.wait_settled();
  EXPECT_EQ(pool.stats().running, 40U);
  EXPECT_EQ(pool.stats().queued, 60U);
  pass(3s);
  EXPECT_EQ(pool.stats().succeeded, 100U);
}

TEST(Threads, AreAddedWhileOthersAreStuckAndRetireWhenIdle) {
  Signal started;
  Signal stopped;
  Signal arrived;
  Record<std::string> names;
  Runtime runtime{{.threads = 1,
                   .idle_timeout = 1ms,
                   .thread_name = "mine",
                   .on_thread_start = [&] { started.raise(); },
                   .on_thread_stop = [&] { stopped.raise(); }}};
  const Pool pool = runtime.pool("io", {.limit = 50});
  for (int i = 0; i < 50; ++i) {
    pool.post([&] {
      std::array<char, 16> name{};
      pthread_getname_np(pthread_self(), name.data(), name.size());
      names.add(name.data());
      arrived.raise();
      arrived.wait(51);
    });
  }
  arrived.wait(50);
  runtime.submit([&] { arrived.raise(); }).get();
  started.wait(51);
  stopped.wait(51);
  for (const std::string& name : names.all()) EXPECT_TRUE(name.starts_with("mine-")) << name;
  EXPECT_EQ(runtime.submit([] { return 1; }).get(), 1);
}

TEST(Threads, StayUnderTheCap) {
  const auto clock = std::make_shared<testing::ManualClock>();
  Runtime runtime{{.max_threads = 3, .clock = clock}};
  const Pool pool = runtime.pool("io", {.limit = 10});
  post_sleepers(pool, 10);
  runtime.wait_settled();
  EXPECT_EQ(pool.stats().running, 3U);
}

TEST(Threads, FollowACgroupQuota) {
  EXPECT_EQ(detail::cpus_in_quota("max 100000"), 0U);
  EXPECT_EQ(detail::cpus_in_quota("-1 100000"), 0U);
  EXPECT_EQ(detail::cpus_in_quota("20000 100000"), 1U);
  EXPECT_EQ(detail::cpus_in_quota("250000 100000"), 3U);
  EXPECT_EQ(Runtime{}.default_pool().limit(), detail::cpu_count());
}

TEST(Threads, LeaveNoShortTaskTrappedBehindALongOne) {
  Runtime runtime{{.threads = 2}};
  Signal rest_done;
  std::atomic<int> left{20'000};
  for (int i = 0; i <= 20'000; ++i) {
    runtime.post([&, i] {
      if (i == 10'000) return rest_done.wait();
      if (--left == 0) rest_done.raise();
    });
  }
  runtime.wait_idle();
  EXPECT_EQ(left, 0);
}

TEST_F(Pools, CountAgainstAnAncestorThatIsDeclaredLater) {
  const Pool deep = runtime.pool("a.b.c", {.limit = 3});
  const Pool stranger = runtime.pool("ab", {.limit = 3});
  post_sleepers(deep, 6);
  post_sleepers(stranger, 6);
  runtime.wait_settled();
  const Pool top = runtime.pool("a", {.limit = 2});
  const Pool middle = runtime.pool("a.b", {.limit = 5});
  EXPECT_EQ(top.stats().running, 3U);
  EXPECT_EQ(middle.stats().running, 3U);
  pass(1s);
  EXPECT_EQ(deep.stats().running, 2U);
  EXPECT_EQ(stranger.stats().running, 3U);
}

TEST_F(Pools, ShareAParentFairly) {
  const Pool parent = runtime.pool("p", {.limit = 6});
  const Pool flooded = runtime.pool("p.flooded", {.limit = 6});
  const Pool late = runtime.pool("p.late", {.limit = 6});
  post_sleepers(flooded, 10'000);
  runtime.wait_settled();
  post_sleepers(late, 100);
  post_sleepers(parent, 100);
  for (int round = 0; round < 3; ++round) {
    pass(1s);
    EXPECT_EQ(flooded.stats().running, 2U);
    EXPECT_EQ(late.stats().running, 2U);
    EXPECT_EQ(parent.stats().running, 6U);
  }
}

TEST_F(Pools, TakeTurnsInAParentWithOneSlot) {
  const Pool parent = runtime.pool("p", {.limit = 1});
  parent.pause();
  std::string order;
  for (const char* name : {"p.a", "p.b"}) {
    for (int i = 0; i < 4; ++i) runtime.pool(name, {.limit = 4}).post([&, name] { order += name[2]; });
  }
  parent.resume();
  runtime.wait_idle();
  EXPECT_EQ(order, "abababab");
}

TEST(Starvation, SparesAFreePoolAndTasksBehindOneThatRepostsItself) {
  Runtime runtime{{.threads = 2}};
  std::atomic<bool> stop{false};
  const Pool busy = runtime.pool("busy", {.limit = 8});
  std::function<void()> again = [&] {
    if (!stop) busy.post(again);
  };
  for (int i = 0; i < 10'000; ++i) busy.post(again);
  for (int i = 0; i < 10; ++i) {
    runtime.submit([] {}).get();
    busy.submit([] {}).get();
  }
  stop = true;
  runtime.wait_idle();
  EXPECT_GE(busy.stats().succeeded, 10'010U);
}

TEST_F(Pools, StartByPriorityThenInOrder) {
  const Pool pool = runtime.pool("serial", {.limit = 1});
  pool.pause();
  std::string order;
  const std::vector<std::pair<char, int>> tasks{{'g', -1}, {'d', 0}, {'b', 1}, {'e', 0},
                                                {'a', 5},  {'c', 1}, {'h', -1}};
  for (const auto& task : tasks)
    pool.post([&order, task] { order += task.first; }, {.priority = task.second});
  pool.resume();
  runtime.wait_idle();
  EXPECT_EQ(order, "abcdegh");
}

TEST_F(Pools, GiveTheNextSlotToAnUrgentTaskInTheMiddleOfABatch) {
  const Pool pool = runtime.pool("serial", {.limit = 1});
  int ran = 0;
  int ran_before_urgent = 0;
  for (int i = 0; i < 10'000; ++i) {
    pool.post([&] {
      if (++ran == 5000) pool.post([&] { ran_before_urgent = ran; }, {.priority = 1});
    });
  }
  runtime.wait_idle();
  EXPECT_EQ(ran_before_urgent, 5000);
}

TEST(SerialPool, KeepsEachThreadsOrder) {
  Runtime runtime;
  const Pool pool = runtime.pool("serial", {.limit = 1});
  std::array<int, 4> next{};
  int disorder = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(next.size());
    for (int& expected : next) {
      threads.emplace_back([&] {
        for (int i = 0; i < million / 20; ++i) pool.post([&, i] { disorder += expected++ != i ? 1 : 0; });
      });
    }
  }
  runtime.wait_idle();
  EXPECT_EQ(disorder, 0);
  EXPECT_EQ(std::accumulate(next.begin(), next.end(), 0), million / 5);
}

TEST_F(Pools, ResizeAndPauseWhileBusy) {
  const Pool parent = runtime.pool("p", {.limit = 100});
  const Pool pool = runtime.pool("p.c", {.limit = 2});
  post_sleepers(pool, 50);
  pool.resize(5);
  runtime.wait_settled();
  EXPECT_EQ(pool.stats().running, 5U);
  pool.resize(3);
  EXPECT_EQ(pool.limit(), 3U);
  pass(1s);
  EXPECT_EQ(pool.stats().running, 3U);
  parent.pause();
  pass(10s);
  runtime.wait_idle();
  EXPECT_EQ(pool.stats().succeeded, 8U);
  EXPECT_TRUE(parent.stats().paused);
  parent.resume();
  runtime.wait_settled();
  EXPECT_EQ(pool.stats().running, 3U);
}

TEST_F(Pools, SettleEveryFutureWhenClosedByCancelling) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  const Pool child = runtime.pool("p.c", {.limit = 1});
  const Promise<void> never;
  std::vector<Future<void>> futures{pool.submit([](Context& ctx) { ctx.sleep_for(1h); })};
  runtime.wait_settled();
  futures.push_back(futures[0].then([] {}));
  futures.push_back(pool.submit([] {}));
  futures.push_back(child.submit([] {}, {.priority = 3}));
  futures.push_back(pool.submit([] {}, {.delay = 1h}));
  futures.push_back(child.after(never.future()).submit([] {}));
  pool.post([] { ADD_FAILURE(); });
  pool.close(Closing::cancel).get();
  for (const auto& future : futures) EXPECT_EQ(future.state(), TaskState::cancelled);
  EXPECT_FALSE(runtime.find_pool("p.c"));
  EXPECT_THROW(child.post([] {}), Refused);
  EXPECT_EQ(runtime.pool("p", {.limit = 7}).submit([] { return 1; }).get(), 1);
}

TEST_F(Pools, FinishWhatTheyHaveAndDisappearWhenTheyExpire) {
  const Pool pool = runtime.pool("temp", {.limit = 1, .ttl = 1500ms});
  post_sleepers(pool, 3);
  const auto last = pool.submit([] { return 1; }, {.delay = 5s}).then([](int n) { return n + 1; });
  pass(1500ms);
  EXPECT_THROW(pool.submit([] {}), Refused);
  EXPECT_THROW(runtime.pool("temp", {}), Conflict);
  pass(3s);
  EXPECT_TRUE(runtime.find_pool("temp"));
  pass(1s);
  EXPECT_EQ(last.get(), 2);
  EXPECT_EQ(pool.stats().succeeded, 5U);
  EXPECT_FALSE(runtime.find_pool("temp"));
}

TEST_F(Pools, MakeTheCallerWaitOrRefuseAtTheirCapacity) {
  const Pool pool = runtime.pool("p", {.limit = 1, .capacity = 2});
  pool.pause();
  const auto first = pool.submit([] {});
  pool.post([] {});
  EXPECT_EQ(thrown<Refused>([&] { pool.post([] {}, {.when_full = WhenFull::refuse}); }),
            R"(pool "p" is full: 2 tasks are waiting)");
  const auto waiter = runtime.submit([&] { pool.post([] {}); });
  runtime.wait_settled();
  EXPECT_FALSE(waiter.ready());
  first.cancel();
  waiter.get();

  const auto refused = runtime.submit([&] { pool.post([] {}); });
  runtime.wait_settled();
  pool.close(Closing::cancel);
  EXPECT_THROW(refused.get(), Refused);
}

TEST_F(Pools, NeverMakeTheirOwnTaskWaitForCapacity) {
  const Pool pool = runtime.pool("p", {.limit = 1, .capacity = 1});
  pool.post([&] {
    for (int i = 0; i < 5; ++i) pool.post([] {});
  });
  runtime.wait_idle();
  EXPECT_EQ(pool.stats().succeeded, 6U);
}

TEST_F(Pools, StartNoMoreThanTheirRateInAnyPeriod) {
  runtime.pool("api", {.limit = 8, .rate = PoolRate{3, 1s}});
  const Pool pool = runtime.pool("api.search", {.limit = 8});
  const SteadyTime start = clock->steady();
  Record<Duration> starts;
  const auto note = [&] { starts.add(clock->steady() - start); };
  pool.post(note);
  pass(500ms);
  for (int i = 0; i < 6; ++i) pool.post(note);
  pass(5s);
  EXPECT_EQ(starts.all(), (std::vector<Duration>{0s, 500ms, 500ms, 1s, 1500ms, 1500ms, 2s}));
}

TEST_F(Pools, CountOutcomesAndPassErrorsToTheNearestHandler) {
  Record<std::string> seen;
  const Pool parent =
      runtime.pool("p", {.on_error = [&](const std::exception_ptr& e) { seen.add(message_of(e)); }});
  const Pool pool = runtime.pool("p.c", {});
  pool.post([] {});
  pool.post([] { throw Boom{"inherited"}; });
  pool.submit([] {}, {.delay = 1s}).cancel();
  runtime.wait_idle();
  EXPECT_EQ(seen.all(), Strings{"inherited"});
  const PoolStats stats = pool.stats();
  EXPECT_EQ((std::vector{stats.succeeded, stats.failed, stats.cancelled}),
            (std::vector<std::uint64_t>{1, 1, 1}));

  pool.on_error([](const std::exception_ptr&) { throw Boom{"handler"}; });
  pool.post([] { throw Boom{"task"}; }, {.name = "mine"});
  runtime.wait_idle();
  EXPECT_EQ(logged.all(), (Strings{"the handler for unobserved exceptions threw: handler",
                                   R"(unobserved exception from task "mine" in pool "p.c": task)"}));
}

TEST_F(Pools, ListUnfinishedNamedTasks) {
  runtime.post([](Context& ctx) { ctx.advance(3), ctx.sleep_for(1s); }, {.name = "first"});
  runtime.pool("io", {}).post([] {}, {.name = std::string{"second"}, .delay = 1s});
  runtime.post([] {}, {.delay = 1s});
  runtime.wait_settled();
  const std::vector<TaskInfo> tasks = runtime.tasks();
  ASSERT_EQ(tasks.size(), 2U);
  EXPECT_EQ(std::tie(tasks[0].id, tasks[0].name, tasks[0].state, tasks[0].progress.done),
            std::tuple(1U, "first", TaskState::running, 3));
  EXPECT_EQ(std::tie(tasks[1].name, tasks[1].pool, tasks[1].state),
            std::tuple("second", "io", TaskState::waiting));
  pass(1s);
  EXPECT_TRUE(runtime.tasks().empty());
}

}  // namespace
}  // namespace taskwell::test
