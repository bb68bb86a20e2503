#include <array>
#include <memory>

#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Futures = OnManualClock;

TEST_F(Futures, GiveTheValueToEveryCopy) {
  const Future<std::string> first = runtime.submit([] { return std::string(100, 'x'); });
  const std::vector copies{first, first};
  EXPECT_EQ(copies[0].get(), std::string(100, 'x'));
  EXPECT_EQ(copies[1].get(), std::string(100, 'x'));
  EXPECT_EQ(first.state(), TaskState::succeeded);
  EXPECT_EQ(first.error(), nullptr);
  EXPECT_FALSE(first.cancel());
}

TEST_F(Futures, RethrowWhateverTheBodyThrew) {
  EXPECT_THROW(runtime.submit([] { throw Boom{}; }).get(), Boom);
  EXPECT_THROW(runtime.submit([] { throw 7; }).get(), int);
  runtime.wait_idle();
  EXPECT_EQ(unobserved.all(), Strings{});
}

TEST_F(Futures, GiveAMoveOnlyValueToTheFirstTaker) {
  const auto future = runtime.submit([kept = std::make_unique<int>(4)]() mutable { return std::move(kept); });
  EXPECT_EQ(*future.get(), 4);
  EXPECT_THROW(future.get(), Conflict);
  const auto list = runtime.submit([] { return std::vector<std::unique_ptr<int>>(3); });
  EXPECT_EQ(list.then([](std::vector<std::unique_ptr<int>>&& all) { return all.size(); }).get(), 3U);
}

TEST_F(Futures, HoldLargeAndOverAlignedValues) {
  struct alignas(128) Wide {
    std::array<char, 1000> bytes;
  };
  const auto future = runtime.submit([wide = Wide{{'a'}}] {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&wide) % 128, 0U);
    return wide;
  });
  EXPECT_EQ(future.get().bytes[0], 'a');
}

TEST_F(Futures, RefuseAnEmptyHandle) {
  EXPECT_THROW(Future<int>{}.get(), InvalidArgument);
  EXPECT_THROW(Pool{}.post([] {}), InvalidArgument);
  EXPECT_THROW(runtime.after(Future<int>{}).submit([] {}), InvalidArgument);
}

TEST_F(Futures, WaitForTheirDelayInOrder) {
  const Pool serial = runtime.pool("serial", {.limit = 1});
  Record<int> order;
  for (const int seconds : {3, 1, 2})
    serial.post([&, seconds] { order.add(seconds); }, {.delay = seconds * 1s});
  pass(1s - 1ns);
  runtime.wait_idle();
  EXPECT_TRUE(order.all().empty());
  EXPECT_EQ(serial.stats().delayed, 3U);
  clock->advance(1h);
  runtime.wait_idle();
  EXPECT_EQ(order.all(), (std::vector{1, 2, 3}));
}

TEST_F(Futures, DestroyTheClosureAtOnceWhenCancelled) {
  const Pool paused = runtime.pool("paused", {});
  paused.pause();
  const Promise<void> never;
  const auto token = std::make_shared<int>();
  const std::vector<Future<void>> futures{runtime.submit([token] {}, {.delay = Duration::max()}),
                                          paused.submit([token] {}),
                                          runtime.after(never.future()).submit([token] {})};
  for (const auto& future : futures) EXPECT_TRUE(future.cancel());
  EXPECT_EQ(token.use_count(), 1);
  for (const auto& future : futures) EXPECT_THROW(future.get(), Cancelled);
  EXPECT_EQ(paused.stats().queued, 0U);
  EXPECT_EQ(runtime.next_due(), std::nullopt);
}

TEST_F(Futures, ChainAcrossPoolsAndSkipStepsAfterAFailure) {
  const Pool other = runtime.pool("other", {});
  const auto text =
      runtime.submit([] { return 20; }).then([](int n) { return n + 1; }).then(other, [&](int n) {
        EXPECT_EQ(other.stats().running, 1U);
        return std::to_string(2 * n);
      });
  EXPECT_EQ(text.get(), "42");
  const auto failed = runtime.submit([]() -> int { throw Boom{}; }).then([](int) { ADD_FAILURE(); });
  EXPECT_THROW(failed.then([] { ADD_FAILURE(); }).get(), Boom);
  EXPECT_EQ(text.then([](Context& ctx, const std::string& s) { return ctx.done() + s.size(); }).get(), 2U);
}

Future<int> count_down(Runtime& runtime, int left) {
  return runtime.submit([left] { return left - 1; }).then([&](int next) {
    return next == 0 ? runtime.submit([] { return -1; }) : count_down(runtime, next);
  });
}

TEST_F(Futures, FlattenAStepThatIsChosenAtRunTime) { EXPECT_EQ(count_down(runtime, million / 20).get(), -1); }

TEST_F(Futures, CancelAFlattenedStepBeforeItStarts) {
  const Promise<int> source{runtime.default_pool()};
  const Future<int> chain = source.future().then([&](int) {
    ADD_FAILURE();
    return runtime.submit([] { return 1; });
  });
  EXPECT_TRUE(chain.cancel());
  source.set_value(1);
  EXPECT_THROW(chain.get(), Cancelled);
}

TEST_F(Futures, CancelTheStepThatWasChosen) {
  Future<void> chosen;
  const Future<void> chain = runtime.submit([&] {
    return runtime.submit([&] { return chosen = runtime.submit([](Context& ctx) { ctx.sleep_for(1h); }); });
  });
  runtime.wait_settled();
  EXPECT_TRUE(chain.cancel());
  runtime.wait_settled();
  EXPECT_EQ(chosen.state(), TaskState::cancelled);
}

TEST_F(Futures, CancelAStepThatIsChosenAfterTheCancellation) {
  Signal begun;
  Signal cancelled;
  const Future<void> chosen = runtime.submit([] {}, {.delay = 1h});
  const Future<void> chain = runtime.submit([&] {
    begun.raise();
    cancelled.wait();
    return Future<void>{chosen};
  });
  begun.wait();
  EXPECT_TRUE(chain.cancel());
  cancelled.raise();
  runtime.wait_settled();
  EXPECT_EQ(chosen.state(), TaskState::cancelled);
}

TEST_F(Futures, RecoverFromAFailureButNotFromACancellation) {
  const auto fail = [&] { return runtime.submit([]() -> int { throw Boom{"four"}; }); };
  EXPECT_EQ(fail()
                .recover([](const std::exception_ptr& e) { return static_cast<int>(message_of(e).size()); })
                .get(),
            4);
  EXPECT_EQ(fail().recover([&] { return runtime.submit([] { return 5; }); }).get(), 5);
  EXPECT_EQ(runtime.submit([] { return 1; }).recover([] { return 2; }).get(), 1);
  const auto late = runtime.submit([] { return 1; }, {.delay = 1h});
  const auto mended = late.recover([] { return 2; });
  late.cancel();
  EXPECT_THROW(mended.get(), Cancelled);
  runtime.wait_idle();
  EXPECT_EQ(unobserved.all(), Strings{});
}

TEST_F(Futures, CallListenersInOrderEvenIfOneThrows) {
  Strings calls;
  const auto listen_to = [&](const Future<int>& future) {
    future.on_success([&](int n) { calls.push_back(std::to_string(n)); })
        .on_complete([] { throw Boom{"listener"}; })
        .on_failure([&](const std::exception_ptr& error) { calls.push_back(message_of(error)); })
        .on_complete([&](const Future<int>& ended) { calls.emplace_back(to_string(ended.state())); });
  };
  const Promise<int> good{runtime.default_pool()};
  const Promise<int> bad{runtime.default_pool()};
  listen_to(good.future());
  good.set_value(3);
  bad.set_exception(std::make_exception_ptr(Boom{}));
  listen_to(bad.future());
  EXPECT_EQ(calls, (Strings{"3", "succeeded", "boom", "failed"}));
  EXPECT_EQ(unobserved.all(), (Strings{"listener", "listener"}));
}

TEST_F(Futures, JoinWithWhenAll) {
  std::vector<Future<int>> parts;
  parts.reserve(4);
  for (int i = 0; i < 4; ++i) parts.push_back(runtime.submit([i] { return i * i; }));
  EXPECT_EQ(when_all(parts).get(), (std::vector{0, 1, 4, 9}));
  EXPECT_EQ(std::get<0>(when_all(parts[2], runtime.submit([] {})).get()), 4);
  EXPECT_TRUE(when_all(std::vector<Future<void>>{}).ready());
  const Promise<int> never;
  EXPECT_THROW(when_all(never.future(), runtime.submit([] { throw Boom{}; })).get(), Boom);
}

TEST_F(Futures, RaceWithWhenAny) {
  const Promise<int> slow;
  const Promise<void> quick;
  const Future<std::size_t> first = when_any(slow.future(), quick.future());
  EXPECT_FALSE(first.wait_for(1ms));
  quick.set_value();
  EXPECT_EQ(first.get(), 1U);
  EXPECT_THROW(when_any(std::vector<Future<int>>{}).get(), InvalidArgument);
}

TEST(Promises, EndOnceAndAreCancelledWhenDropped) {
  const Promise<int> promise;
  const Future<int> doubled = promise.future().then([](int n) { return 2 * n; });
  EXPECT_TRUE(promise.set_value(2));
  EXPECT_FALSE(promise.set_value(3));
  EXPECT_EQ(doubled.get(), 4);

  std::optional<Promise<int>> first{std::in_place};
  std::optional<Promise<int>> copy = first;
  const Future<int> future = first->future();
  first.reset();
  EXPECT_FALSE(future.ready());
  copy.reset();
  EXPECT_EQ(thrown<Cancelled>([&] { future.get(); }), "the promise was destroyed without a value");
}

TEST_F(Futures, ReportEachUnobservedExceptionOnce) {
  runtime.post([] { throw Boom{"posted"}; });
  runtime.wait_idle();
  runtime.submit([] { throw Boom{"chained"}; }).then([] {}).then([] {});
  runtime.wait_idle();
  EXPECT_EQ(unobserved.all(), (Strings{"posted", "chained"}));
}

TEST(Handles, OutliveTheirRuntime) {
  Future<int> done;
  Future<int> waiting;
  Pool pool;
  const Promise<void> never;
  {
    Runtime runtime;
    pool = runtime.pool("io", {});
    done = pool.submit([] { return 1; });
    waiting = pool.after(never.future()).submit([] { return 2; });
    done.wait();
  }
  EXPECT_EQ(done.get(), 1);
  EXPECT_THROW(waiting.get(), Cancelled);
  EXPECT_THROW(done.then([](int) {}).get(), Cancelled);
  EXPECT_THROW(done.then([](int) {}, {.delay = 1s}).get(), Cancelled);
  EXPECT_THROW(pool.post([] {}), Refused);
  EXPECT_TRUE(pool.stats().closed);
  EXPECT_TRUE(pool.close().ready());
}

Future<int> add_later(Runtime& runtime, int a, int b) {
  const int first = co_await runtime.submit([a] { return a; }, {.name = "first", .delay = 1s});
  const std::unique_ptr<int> second = co_await runtime.submit([b] { return std::make_unique<int>(b); });
  if (b < 0) throw Boom{};
  co_return first + *second;
}

Future<void> await_only(Future<int> future, std::atomic<int>& got) { got = co_await future; }

TEST_F(Futures, WorkAsCoroutines) {
  std::atomic<int> got{0};
  const Future<void> sum = await_only(add_later(runtime, 1, 2), got);
  const Future<int> failing = add_later(runtime, 1, -1);
  EXPECT_FALSE(sum.ready());
  pass(1s);
  sum.get();
  EXPECT_EQ(got, 3);
  EXPECT_THROW(failing.get(), Boom);
}

TEST_F(Futures, UnwindACoroutineThatIsCancelledOrWhosePoolCloses) {
  std::atomic<int> got{0};
  const Future<void> cancelled = await_only(runtime.submit([] { return 1; }, {.delay = 1s}), got);
  EXPECT_TRUE(cancelled.cancel());
  const Pool pool = runtime.pool("io", {});
  const Promise<int> never{pool};
  const Future<void> stranded = await_only(never.future(), got);
  pool.close(Closing::cancel).get();
  pass(1s);
  EXPECT_THROW(stranded.get(), Cancelled);
  EXPECT_EQ(got, 0);
}

}  // namespace
}  // namespace taskwell::test
