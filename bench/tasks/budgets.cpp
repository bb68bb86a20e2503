// Figures that are held to a budget instead of a peer.

#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <fstream>

#include <taskwell/runtime.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

namespace tw = taskwell;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void print(const char* what, double value, const char* unit, double budget) {
  std::printf("  %-58s %8.3f %-5s  budget %g%s\n", what, value, unit, budget,
              value <= budget ? "" : ": MISSED");
}

double resident_bytes() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double bytes_for_each_queued_task() {
  tw::Runtime runtime{{.threads = workers}};
  runtime.default_pool().pause();
  const double before = resident_bytes();
  for (std::int64_t i = 0; i < tasks; ++i)
    runtime.post([i, &runtime] { runtime.log({}, std::to_string(i)); });
  return (resident_bytes() - before) / tasks;
}

double nanoseconds_to_report() {
  constexpr int calls = 50'000'000;
  tw::Runtime runtime{{.threads = workers}};
  const auto report = [](tw::Context& ctx) {
    const double took = seconds([&] {
      for (int i = 0; i < calls && !ctx.should_stop(); ++i) ctx.advance();
    });
    require(ctx.done() == calls);
    return took;
  };
  return runtime.submit(report).get() * 1e9 / calls;
}

double nanoseconds_for_a_tracked_task(std::optional<tw::Duration> timeout) {
  constexpr int batch = 4000;
  tw::Runtime runtime{{.threads = workers}};
  const tw::Pool pool = runtime.pool("jobs", {.limit = 32});
  std::vector<tw::Future<void>> futures;
  const double took = seconds([&] {
    for (int done = 0; done < tasks; done += batch) {
      for (int i = 0; i < batch; ++i)
        futures.push_back(pool.submit([](tw::Context&) {}, {.timeout = timeout}));
      for (const tw::Future<void>& future : futures) future.get();
      futures.clear();
    }
  });
  return took * 1e9 / tasks;
}

double idle_percent() {
  tw::Runtime runtime{{.threads = workers}};
  runtime.post([] {}, {.delay = 1h});
  runtime.map(std::vector<int>(1000), [](int) {}).get();
  std::this_thread::sleep_for(50ms);
  const std::clock_t before = std::clock();
  const double waited = seconds([] { std::this_thread::sleep_for(1s); });
  return 100 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / waited;
}

/// The sleepers are plain `sleep_for` calls, of which the runtime is told nothing.
double start_delay_beside_sleepers() {
  tw::Runtime runtime{{.threads = workers}};
  const tw::Pool sleepers = runtime.pool("sleepers", {.limit = 200});
  const tw::Pool other = runtime.pool("other", {.limit = 2});
  for (int i = 0; i < 4000; ++i) sleepers.post([] { std::this_thread::sleep_for(100ms); });
  std::vector<double> delays;
  for (int i = 0; i < 1000; ++i) {
    const Clock::time_point asked = Clock::now();
    delays.push_back(
        std::chrono::duration<double, std::milli>{other.submit(Clock::now).get() - asked}.count());
    std::this_thread::sleep_for(500us);
  }
  require(sleepers.stats().running >= 190);
  std::sort(delays.begin(), delays.end());
  return delays[delays.size() * 99 / 100];
}

}  // namespace

void measure_budgets() {
  std::printf("budgets\n");
  print("memory for a queued task with a 16-byte capture", bytes_for_each_queued_task(), "bytes", 128);
  print("advance and should_stop", nanoseconds_to_report(), "ns", 10);
  print("a task with a Context, in a pool of 32", nanoseconds_for_a_tracked_task({}), "ns", 500);
  print("the same with a timeout", nanoseconds_for_a_tracked_task(1h), "ns", 500);
  print("an idle runtime", idle_percent(), "% CPU", 0.1);
  print("start in one pool while 200 tasks sleep in another, p99", start_delay_beside_sleepers(), "ms", 5);
}

}  // namespace bench
