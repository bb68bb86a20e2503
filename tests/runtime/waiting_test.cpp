#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Waiting = OnManualClock;

int fibonacci(const Pool& pool, const Pool& next, int n) {
  if (n < 2) return n;
  const auto first = pool.submit([&, n] { return fibonacci(next, pool, n - 1); });
  const auto second = next.submit([&, n](Context&) { return fibonacci(pool, next, n - 2); });
  return first.get() + second.get();
}

TEST(ForkAndJoin, WorksOnOneThreadAndOnSeveral) {
  for (const std::size_t threads : {1, 2, 5}) {
    Runtime runtime{{.threads = threads}};
    const Pool& pool = runtime.default_pool();
    EXPECT_EQ(runtime.submit([&] { return fibonacci(pool, pool, 16); }).get(), 987);
  }
}

TEST(ForkAndJoin, WorksAcrossPoolsThatAreLimitedToOne) {
  Runtime runtime{{.threads = 1}};
  const Pool parent = runtime.pool("p", {.limit = 1});
  const Pool child = runtime.pool("p.child", {.limit = 1});
  const Pool sibling = runtime.pool("p.sibling", {.limit = 1});
  EXPECT_EQ(parent.submit([&] { return fibonacci(child, parent, 14); }).get(), 377);
  EXPECT_EQ(child.submit([&] { return fibonacci(sibling, child, 14); }).get(), 377);
  EXPECT_EQ(child.submit([&] { return fibonacci(runtime.default_pool(), child, 9); }).get(), 34);
}

int descend(const Pool& pool, int depth) {
  return depth == 0 ? 0 : pool.submit([&, depth] { return descend(pool, depth - 1); }).get() + 1;
}

TEST_F(Waiting, NestsDeeperThanOneStackWouldAllow) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  EXPECT_EQ(descend(pool, million / 20), million / 20);
}

TEST_F(Waiting, LendsTheSlotToPrerequisitesBatchesAndLaterSteps) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  const Pool other = runtime.pool("other", {.limit = 1});
  const auto one = [] { return 1; };
  const auto plus = [](int n) { return n + 1; };
  const auto twice = [](const Pool& in) -> Future<int> {
    const int first = co_await in.submit([] { return 1; });
    co_return first + co_await in.submit([] { return 1; });
  };
  const auto result = pool.submit([&] {
    EXPECT_EQ(pool.submit(one).then(other, plus).then(pool, plus).get(), 3);
    EXPECT_EQ(pool.after(pool.submit(one), pool.submit(one)).submit(one).get(), 1);
    EXPECT_EQ(pool.submit(one).then([&](int) { return pool.submit(one); }).get(), 1);
    EXPECT_EQ(pool.map(std::vector{1, 2}, plus).values(), (std::vector{2, 3}));
    EXPECT_EQ(pool.for_each(std::vector<int>(3000), plus).succeeded, 3000U);
    EXPECT_EQ(when_any(pool.submit(one), pool.submit(one, {.delay = 1h})).get(), 0U);
    EXPECT_EQ(other.submit([&] { return pool.submit(one).get(); }).get(), 1);
    EXPECT_EQ(twice(pool).get(), 2);
    EXPECT_TRUE(pool.submit(one).wait_for(1h));
  });
  result.get();
}

TEST_F(Waiting, KeepsStrangersOutOfANamedPoolsSlot) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  Record<std::string> order;
  pool.post([&] {
    pool.post([&] { order.add("stranger"); }, {.priority = 9});
    pool.submit([&] { order.add("child"); }, {.delay = 1s}).get();
    order.add("parent");
  });
  pass(999ms);
  EXPECT_TRUE(order.all().empty());
  pass(1ms);
  EXPECT_EQ(order.all(), (Strings{"child", "parent", "stranger"}));
}

TEST_F(Waiting, RespectsThePauseLimitAndRateOfTheAwaitedWork) {
  const Pool parent = runtime.pool("p", {.limit = 2});
  const Pool child = runtime.pool("p.c", {.limit = 1, .rate = PoolRate{1, 3s}});
  child.post([](Context& ctx) { ctx.sleep_for(5s); });
  runtime.wait_settled();
  const SteadyTime start = clock->steady();
  const auto waiter = parent.submit([&] {
    const auto now = [&] { return clock->steady() - start; };
    return std::vector{child.submit(now).get(), child.submit(now).get(), child.submit(now).get()};
  });
  pass(9s);
  child.pause();
  pass(11s);
  child.resume();
  EXPECT_EQ(waiter.get(), (std::vector<Duration>{5s, 8s, 20s}));
}

TEST(DefaultPool, LetsAnyTaskUseTheSlotOfAWaiter) {
  Runtime runtime{{.threads = 1}};
  const Promise<int> promise;
  const auto waiter = runtime.submit([&] {
    runtime.post([&] { promise.set_value(4); });
    return promise.future().get();
  });
  EXPECT_EQ(waiter.get(), 4);
}

TEST(DefaultPool, NeverRunsAStrangerOnTheStackOfAWaiterWithAMutex) {
  Runtime runtime{{.threads = 1}};
  std::mutex mutex;
  Signal stranger_started;
  const Promise<void> go;
  Future<std::thread::id> stranger;
  const auto holder = runtime.submit([&] {
    const std::scoped_lock lock{mutex};
    stranger = runtime.submit([&] {
      stranger_started.raise();
      const std::scoped_lock inner{mutex};
      return std::this_thread::get_id();
    });
    runtime.submit([] {}).get();
    go.future().get();
    return std::this_thread::get_id();
  });
  stranger_started.wait();
  go.set_value();
  holder.wait();
  EXPECT_NE(holder.get(), stranger.get());
}

TEST(ThreadCap, IsPassedWhenEveryThreadWaitsForWork) {
  Runtime runtime{{.threads = 2, .max_threads = 2}};
  const Pool io = runtime.pool("io", {});
  const auto results =
      runtime.map(std::vector<int>(50), [&](int) { return io.submit([] { return 1; }).get(); });
  EXPECT_EQ(results.values(), std::vector<int>(50, 1));
}

TEST_F(Waiting, ForOneselfThrows) {
  const Promise<Future<void>> self;
  const auto task = runtime.submit([&] {
    const Future<void> own = self.future().get();
    EXPECT_THROW(own.get(), Conflict);
    EXPECT_THROW(own.then([] {}).get(), Conflict);
    EXPECT_THROW(runtime.submit([own] { own.get(); }).get(), Conflict);
    EXPECT_FALSE(own.wait_for(1ms));
    EXPECT_EQ(when_any(own, runtime.submit([] {})).get(), 1U);
    EXPECT_THROW(runtime.wait_idle(), Conflict);
  });
  self.set_value(task);
  task.get();
}

TEST_F(Waiting, InACircleThrows) {
  const Promise<Future<void>> second;
  const Future<void> a = runtime.pool("a", {}).submit([&] { second.future().get().get(); });
  second.set_value(runtime.pool("b", {}).submit([a] { a.get(); }));
  EXPECT_THROW(a.get(), Conflict);
  EXPECT_THROW(second.future().get().get(), Conflict);
}

TEST(TwoRuntimes, MayWaitForEachOther) {
  Runtime first{{.threads = 1}};
  Runtime second{{.threads = 1}};
  const auto one = [] { return 1; };
  EXPECT_EQ(first.submit([&] { return second.submit([&] { return first.submit(one).get(); }).get(); }).get(),
            1);
}

}  // namespace
}  // namespace taskwell::test
