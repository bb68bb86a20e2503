#include <pthread.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using Dependencies = OnManualClock;

TEST(WakeUps, AreNeverLostAcrossManyRuntimes) {
  // Each round starts a thread, which a loaded machine makes slow. TASKWELL_SOAK asks for the full count.
  const int rounds = std::getenv("TASKWELL_SOAK") != nullptr ? 100'000 : 2000 / scale;
  for (int i = 0; i < rounds; ++i) {
    Runtime runtime{{.threads = 2}};
    ASSERT_EQ(runtime.submit([i] { return i; }).get(), i);
    if (i % 2 == 0) runtime.post([] {});
    if (i % 3 == 0) runtime.wait_idle();
  }
}

TEST(WakeUps, AreNeverLostAsAWorkerGoesFromPollingToSleep) {
  Runtime runtime{{.threads = 2}};
  for (int i = 0; i < 3000; ++i) {
    const auto until = std::chrono::steady_clock::now() + i % 100 * 1us;
    while (std::chrono::steady_clock::now() < until) {
    }
    ASSERT_TRUE(runtime.submit([] {}).wait_for(120s));
  }
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

TEST(Memory, LevelsOffWithLongTimeoutsAndCancelledWork) {
  Runtime runtime{{.threads = 2}};
  const Pool paused = runtime.pool("paused", {});
  paused.pause();
  const Promise<void> never;
  const auto token = std::make_shared<int>();
  // Blocks of a size that no other test uses, so that a leak cannot hide in memory that they freed.
  const auto body = [token, ballast = std::array<char, 300>{}] { static_cast<void>(ballast); };
  const double before = resident_megabytes();
  for (int done = 0; done < million; done += 5000) {
    for (int i = 0; i < 5000; ++i) runtime.post(body, {.timeout = 1h});
    for (int i = 0; i < 5000; ++i) runtime.submit(body, {.delay = 1h}).cancel();
    for (int i = 0; i < 1000; ++i) paused.submit(body).cancel();
    for (int i = 0; i < 1000; ++i) runtime.after(never.future()).submit(body).cancel();
    runtime.wait_idle();
    ASSERT_EQ(token.use_count(), 2);
  }
  EXPECT_EQ(runtime.next_due(), std::nullopt);
  // A sanitizer keeps freed memory to itself.
  EXPECT_TRUE(scale > 1 || resident_megabytes() - before < 40) << resident_megabytes() - before;
}

TEST(Memory, LevelsOffAsObserversOfOneContextComeAndGo) {
  Runtime runtime{{.threads = 2}};
  Context ctx{runtime};
  const double before = resident_megabytes();
  for (int done = 0; done < million / 2; done += 1000) {
    for (int i = 0; i < 1000; ++i) ctx.observe([](const Progress&) {}).reset();
    runtime.wait_idle();
  }
  EXPECT_TRUE(scale > 1 || resident_megabytes() - before < 40) << resident_megabytes() - before;
}

void on_a_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{128} * 1024 * (scale > 1 ? 16 : 1));
  pthread_t thread{};
  const auto run = [](void* f) -> void* { return (*static_cast<std::function<void()>*>(f))(), nullptr; };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

Future<int> long_chain(Future<int> link) {
  for (int i = 0; i < million; ++i) link = link.then([](int n) { return n + 1; });
  return link;
}

TEST_F(Dependencies, FormAMillionLinkChainThatCompletesFailsAndIsDropped) {
  on_a_small_stack([&] {
    for (const auto& head : {Promise<int>{runtime.default_pool()}, Promise<int>{}}) {
      const Future<int> last = long_chain(head.future());
      head.set_value(0);
      EXPECT_EQ(last.get(), million);
    }
    std::optional<Promise<int>> head{runtime.default_pool()};
    const Future<int> failing = long_chain(head->future());
    head->set_exception(std::make_exception_ptr(Boom{}));
    EXPECT_THROW(failing.get(), Boom);
    head.emplace(runtime.default_pool());
    long_chain(head->future());
    head.reset();
  });
  EXPECT_EQ(runtime.default_pool().stats().cancelled, static_cast<std::uint64_t>(million));
}

TEST_F(Dependencies, ResolveHoweverAndWheneverThePrerequisiteEnds) {
  enum class End { success, failure, cancel, timeout, dropped };
  for (int round = 0; round < 300; ++round) {
    const auto end = static_cast<End>(round % 5);
    std::optional<Promise<void>> gate{std::in_place};
    const Future<void> source = runtime.after(gate->future()).submit([end](Context& ctx) {
      if (end == End::failure) throw Boom{};
      if (end == End::timeout) ctx.set_deadline(0s), static_cast<void>(ctx.should_stop());
    });
    const auto finish = [&] {
      if (end == End::cancel) source.cancel();
      if (end != End::dropped) gate->set_value();
      gate.reset();
    };
    std::atomic<int> runs{0};
    const auto depend = [&] { return runtime.after(source).submit([&] { ++runs; }); };
    std::vector dependants{depend()};
    std::jthread finisher{finish};
    for (int i = 0; i < 20; ++i) dependants.push_back(depend());
    source.wait();
    dependants.push_back(depend());
    for (const auto& dependant : dependants) {
      dependant.wait();
      ASSERT_EQ(dependant.state(), source.state());
      ASSERT_EQ(dependant.error() == nullptr, end == End::success);
    }
    ASSERT_EQ(runs, end == End::success ? 22 : 0);
  }
}

/// A random graph in random nested pools, whose tasks fail, wait for children and are cancelled at random.
class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed)
      : random_(seed), runtime_{{.threads = 1 + pick(3), .on_error = [](const auto&) {}}} {
    std::vector<std::size_t> order{0, 1, 2, 3};
    std::shuffle(order.begin(), order.end(), random_);
    for (const std::size_t i : order)
      pools_.at(i) = runtime_.pool(names.at(i), {.limit = limits_.at(i) = 1 + pick(3)});
    pools_.back() = runtime_.default_pool();
  }

  void build_and_check() {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      add_task(tasks_.at(i), i);
      if (pick(12) == 0) tasks_.at(pick(i + 1)).future.cancel();
      if (const Pool& pool = pools_.at(pick(pools_.size())); pick(20) == 0)
        pick(2) == 0 ? pool.pause() : pool.resume();
    }
    for (const Pool& pool : pools_) pool.resume();
    for (const Task& task : tasks_) ASSERT_TRUE(task.future.wait_for(120s));
    runtime_.wait_idle();
    for (const Task& task : tasks_) check(task);
    for (std::size_t i = 0; i < limits_.size(); ++i)
      EXPECT_LE(gauges_.at(i).peak(), static_cast<int>(limits_.at(i)));
    for (const PoolStats& pool : runtime_.pools()) EXPECT_EQ(pool.running + pool.queued + pool.delayed, 0U);
  }

 private:
  static constexpr std::array names{"a", "a.b", "a.b.c", "a.d"};
  struct Task {
    Future<void> future;
    std::vector<Future<void>> prerequisites;
    std::atomic<int> runs{0};
  };

  std::size_t pick(std::size_t below) { return random_() % below; }

  /// Counts a stretch of running against a pool and its ancestors.
  void occupy(std::size_t pool) {
    const auto each_level = [&](void (Gauge::*step)()) {
      for (std::size_t i = 0; i < names.size() && pool < names.size(); ++i) {
        if (std::string_view{names.at(pool)}.starts_with(names.at(i))) (gauges_.at(i).*step)();
      }
    };
    each_level(&Gauge::enter);
    for (int i = 0; i < 100; ++i) busywork_ = i;
    each_level(&Gauge::leave);
  }

  void add_task(Task& task, std::size_t index) {
    for (std::size_t n = index == 0 ? 0 : pick(3); n > 0; --n)
      task.prerequisites.push_back(tasks_.at(pick(index)).future);
    const std::size_t pool = pick(pools_.size());
    // Waiting only downwards, or in the task's own pool, keeps the limits themselves free of deadlock.
    const std::size_t child = pick(2) == 0 && pool < 2 ? pool + 1 : pool;
    const auto body = [this, &task, pool, child, fails = pick(25) == 0, waits = pick(4) == 0] {
      ++task.runs;
      for (const auto& before : task.prerequisites) EXPECT_EQ(before.state(), TaskState::succeeded);
      occupy(pool);
      const auto step = [this, child] { occupy(child); };
      if (waits) pools_.at(child).submit(step).then(step).get();
      occupy(pool);
      if (fails) throw Boom{};
    };
    const TaskOptions options{.name = pick(5) == 0 ? "named" : "",
                              .priority = pick(4) == 0 ? static_cast<int>(pick(5)) - 2 : 0,
                              .delay = pick(10) == 0 ? Duration{pick(200'000)} : 0ns};
    task.future = pools_.at(pool).after(task.prerequisites).submit(body, options);
  }

  static void check(const Task& task) {
    const bool may_run =
        std::all_of(task.prerequisites.begin(), task.prerequisites.end(),
                    [](const auto& before) { return before.state() == TaskState::succeeded; });
    const bool ran = may_run && task.future.state() != TaskState::cancelled;
    EXPECT_EQ(task.runs, ran ? 1 : 0);
    EXPECT_TRUE(task.future.error() != nullptr || may_run);
  }

  std::mt19937 random_;
  std::array<std::size_t, 4> limits_{};
  std::array<Gauge, 4> gauges_;
  std::atomic<int> busywork_{0};
  std::array<Task, 200> tasks_;
  Runtime runtime_;
  std::array<Pool, 5> pools_;
};

TEST(RandomGraphs, RunEachTaskOnceAfterItsPrerequisitesAndWithinEveryLimit) {
  const unsigned first = ::testing::UnitTest::GetInstance()->random_seed() * 1000U * GTEST_FLAG_GET(shuffle);
  for (unsigned seed = first; seed < first + 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph{seed}.build_and_check();
  }
}

TEST(ClosingAPool, SettlesEveryFutureWhileThreadsKeepSubmitting) {
  for (int round = 0; round < 60; ++round) {
    Runtime runtime;
    const Pool pool =
        runtime.pool("p", {.limit = 2, .capacity = round % 4 == 0 ? std::optional{8} : std::nullopt});
    Record<Future<void>> futures;
    Signal busy;
    const auto produce = [&] {
      try {
        for (int i = 0; i < 5000; ++i) {
          futures.add(pool.submit([](Context&) {}, {.delay = i % 7 == 0 ? 10us : 0us}).then([] {}));
          if (i == 50) busy.raise();
        }
      } catch (const Refused&) {
        busy.raise();
      }
    };
    {
      const std::array threads{std::jthread{produce}, std::jthread{produce}};
      busy.wait();
      const Closing how = round % 2 == 0 ? Closing::cancel : Closing::drain;
      round % 3 == 0 ? static_cast<void>(runtime.shutdown(1h, how)) : pool.close(how).get();
    }
    for (const auto& future : futures.all()) ASSERT_TRUE(future.wait_for(120s));
  }
}

}  // namespace
}  // namespace taskwell::test
