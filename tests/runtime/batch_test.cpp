#include <iterator>

#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Batches = OnManualClock;
using enum TaskState;

/// Sleeps for `seconds`; a negative number then throws.
int work(Context& ctx, int seconds) {
  ctx.sleep_for(std::abs(seconds) * 1s);
  if (seconds < 0) throw Boom{std::to_string(seconds)};
  return seconds;
}

template <class T>
std::vector<TaskState> states(const Batch<T>& batch) {
  std::vector<TaskState> all;
  for (const auto& item : batch.items()) all.push_back(item.state());
  return all;
}

/// A lazy input that counts how far it has been read.
struct Lines {
  struct Iterator {
    Lines* lines;
    std::size_t operator*() const { return lines->read; }
    void operator++() const { ++lines->read; }
    bool operator!=(std::default_sentinel_t) const { return lines->read < lines->count; }
  };
  Iterator begin() { return {this}; }
  static std::default_sentinel_t end() { return {}; }

  std::size_t count;
  std::atomic<std::size_t> read{0};
};

TEST_F(Batches, GiveEachItemsValueOrErrorInOrder) {
  const auto batch = runtime.pool("p", {.limit = 3}).map(std::vector{3, -2, 1, 100}, work);
  batch.items()[3].cancel();
  pass(3s);
  const std::vector<Future<int>> outcomes = batch.get();
  EXPECT_EQ(outcomes[0].get(), 3);
  EXPECT_THROW(outcomes[1].get(), Boom);
  EXPECT_EQ(outcomes[2].get(), 1);
  EXPECT_THROW(outcomes[3].get(), Cancelled);
  EXPECT_THROW(batch.values(), Boom);
  EXPECT_EQ(batch.failed_index(), 1U);
}

TEST_F(Batches, TakeEmptyMoveOnlyAndBorrowedInputs) {
  EXPECT_TRUE(runtime.map(std::vector<int>{}, work).ready());
  EXPECT_TRUE(wait_all(std::vector<Future<void>>{}).ready());
  std::vector<std::unique_ptr<int>> boxes;
  boxes.push_back(std::make_unique<int>(2));
  EXPECT_EQ(*runtime.map(std::move(boxes), [](std::unique_ptr<int> box) { return box; }).values()[0], 2);
  Strings words{"one", "three"};
  const auto length = [](const std::string& word) { return word.size(); };
  EXPECT_EQ(runtime.map(std::span{words}, length).values(), (std::vector<std::size_t>{3, 5}));
  EXPECT_EQ(runtime.map(words, length).values(), (std::vector<std::size_t>{3, 5}));
  EXPECT_EQ(words[0], "one");
  EXPECT_EQ(runtime.map(std::vector{true, false}, [](bool b) { return b ? 1 : 0; }).values(),
            (std::vector{1, 0}));
}

TEST_F(Batches, FailFastOnlyOnceTheRunningItemsHaveFinished) {
  const auto batch =
      runtime.pool("p", {.limit = 2}).map(std::vector{5, 1, -1, 1, 1}, work, {.fail_fast = true});
  pass(4s);
  EXPECT_FALSE(batch.ready());
  pass(1s);
  EXPECT_EQ(thrown<Boom>([&] { batch.get(); }), "-1");
  EXPECT_EQ(batch.failed_index(), 2U);
  EXPECT_EQ(states(batch), (std::vector{succeeded, succeeded, failed, cancelled, cancelled}));
}

TEST_F(Batches, TimeOutAsAWholeAndMayStopTheRunningItems) {
  const std::vector items{1, 5, 1};
  const auto patient = runtime.pool("a", {}).map(items, work, {.timeout = 2s});
  const auto strict = runtime.pool("b", {}).map(items, work, {.timeout = 2s, .stop_running = true});
  pass(2s);
  EXPECT_EQ(thrown<Timeout>([&] { strict.get(); }), "the batch did not finish within 2s");
  EXPECT_EQ(states(strict), (std::vector{succeeded, cancelled, cancelled}));
  EXPECT_FALSE(patient.ready());
  pass(4s);
  EXPECT_THROW(patient.get(), Timeout);
  EXPECT_EQ(states(patient), (std::vector{succeeded, succeeded, cancelled}));
  EXPECT_EQ(states(runtime.map(items, work, {.timeout = 0s, .stop_running = true})),
            std::vector(3, cancelled));
}

TEST_F(Batches, AreMadeOfFuturesThatAlreadyExist) {
  const Promise<int> never;
  const auto batch = wait_all<int>({runtime.submit([] { return 1; }), never.future()}, {.timeout = 1s});
  pass(1s);
  EXPECT_THROW(batch.get(), Timeout);
  EXPECT_EQ(states(batch), (std::vector{succeeded, cancelled}));
  const Promise<int> alone;
  EXPECT_THROW(wait_all<int>({alone.future()}, {.timeout = 1ms}).get(), Timeout);
}

TEST_F(Batches, ReportToAContextAndStopWithIt) {
  const Pool pool = runtime.pool("p", {.limit = 1});
  const auto task =
      runtime.submit([&](Context& ctx) { pool.map(std::vector(10, 1), work, {.context = &ctx}).get(); });
  pass(3s);
  EXPECT_EQ(task.progress().percent, 30);
  task.cancel();
  EXPECT_THROW(task.get(), Cancelled);
  EXPECT_EQ(pool.stats().cancelled, 7U);
}

TEST_F(Batches, HaveTheirOwnProgressAndCancel) {
  const auto batch = runtime.pool("p", {.limit = 1}).map(std::vector(4, 1), work);
  pass(1s);
  EXPECT_EQ(batch.progress().percent, 25);
  EXPECT_EQ(batch.state(), running);
  EXPECT_TRUE(batch.cancel());
  EXPECT_THROW(batch.get(), Cancelled);
  EXPECT_EQ(states(batch), (std::vector{succeeded, cancelled, cancelled, cancelled}));
}

TEST(ForEach, ReadsALazyInputOnlyALittleAheadOfTheWorkers) {
  Runtime runtime;
  Lines lines{million / 4};
  std::atomic<std::size_t> finished{0};
  std::atomic<bool> ran_ahead{false};
  std::size_t errors = 0;
  const auto handle = [&](std::size_t line) {
    const std::size_t read = lines.read;
    if (read > ++finished + 1100) ran_ahead = true;
    if (line % 1000 == 7) throw Boom{std::to_string(line)};
  };
  const auto on_error = [&](std::size_t index, const std::exception_ptr& error) {
    EXPECT_EQ(message_of(error), std::to_string(index));
    ++errors;
  };
  const BatchCounts counts = runtime.pool("p", {.limit = 20}).for_each(lines, handle, {.on_error = on_error});
  EXPECT_FALSE(ran_ahead);
  EXPECT_EQ(errors, (lines.count + 992) / 1000);
  EXPECT_EQ(counts.failed, errors);
  EXPECT_EQ(counts.succeeded, lines.count - errors);
}

TEST_F(Batches, StopReadingAnEndlessInputAtTheFirstFailure) {
  Lines lines{SIZE_MAX};
  const auto handle = [](std::size_t line) {
    if (line == 5000) throw Boom{};
  };
  EXPECT_THROW(runtime.for_each(lines, handle, {.fail_fast = true}), Boom);
  Lines few{6000};
  EXPECT_EQ(runtime.for_each(few, handle).failed, 1U);
  runtime.wait_idle();
  EXPECT_EQ(unobserved.all(), Strings{"boom"});
}

TEST_F(Batches, LeaveNothingRunningWhenTheErrorCallbackThrows) {
  Lines lines{SIZE_MAX};
  const auto handle = [](std::size_t line) {
    if (line == 100) throw Boom{};
  };
  const auto rethrow = [](std::size_t, const std::exception_ptr& error) { std::rethrow_exception(error); };
  EXPECT_THROW(runtime.for_each(lines, handle, {.on_error = rethrow}), Boom);
  EXPECT_EQ(runtime.default_pool().stats().running, 0U);
}

TEST_F(Batches, TimeOutWhileOtherWorkFillsThePool) {
  const Pool pool = runtime.pool("full", {.capacity = 1});
  pool.pause();
  pool.post([] {});
  const auto mapped = runtime.submit([&] { pool.map(std::vector{1, 2}, work, {.timeout = 5s}).get(); });
  pass(5s);
  ASSERT_TRUE(mapped.ready());
  EXPECT_THROW(mapped.get(), Timeout);
  EXPECT_EQ(pool.stats().queued, 1U);
}

}  // namespace
}  // namespace taskwell::test
