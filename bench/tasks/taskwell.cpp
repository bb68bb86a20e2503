#include <taskwell/runtime.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

namespace tw = taskwell;

double post(int threads, bool nested) {
  tw::Runtime runtime{{.threads = workers}};
  runtime.pool("outer", {.limit = workers});
  const tw::Pool pool = nested ? runtime.pool("outer.inner", {.limit = workers}) : runtime.default_pool();
  return time_posts(threads, [&](auto task) { pool.post(task); }, [&] { runtime.wait_idle(); });
}

double submit() {
  tw::Runtime runtime{{.threads = workers}};
  return time_submits([&](auto task) { return runtime.submit(task); });
}

double chain() {
  tw::Runtime runtime{{.threads = workers}};
  return seconds([&] {
    tw::Future<int> last = runtime.submit([] { return 1; });
    for (int i = 1; i < tasks; ++i) last = last.then([](int n) { return n + 1; });
    require(last.get() == tasks);
  });
}

double wavefront() {
  tw::Runtime runtime{{.threads = workers}};
  Grid grid;
  return grid.time([&] {
    std::vector<tw::Future<void>> line(side);
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        const auto task = grid.task(row, column);
        if (row > 0 && column > 0) {
          line[column] = runtime.after(line[column], line[column - 1]).submit(task);
        } else if (row > 0 || column > 0) {
          line[column] = runtime.after(line[row > 0 ? 0 : column - 1]).submit(task);
        } else {
          line[column] = runtime.submit(task);
        }
      }
    }
    line.back().get();
  });
}

int fibonacci(tw::Runtime& runtime, int n) {
  if (n < 2) return n;
  const tw::Future<int> first = runtime.submit([&runtime, n] { return fibonacci(runtime, n - 1); });
  const int second = fibonacci(runtime, n - 2);
  return first.get() + second;
}

double fork_join() {
  tw::Runtime runtime{{.threads = workers}};
  return seconds([&] {
    require(runtime.submit([&] { return fibonacci(runtime, fibonacci_of); }).get() == fibonacci_value);
  });
}

double round_trip() {
  tw::Runtime runtime{{.threads = workers}};
  return time_round_trips([&](auto task) { return runtime.submit(task).get(); });
}

double timers() {
  tw::Runtime runtime{{.threads = workers}};
  std::vector<tw::Future<void>> armed(tasks);
  armed.clear();
  return seconds([&] {
    for (int i = 0; i < tasks; ++i) armed.push_back(runtime.submit([] {}, {.delay = std::chrono::hours{1}}));
    for (const tw::Future<void>& timer : armed) require(timer.cancel());
    armed.clear();
  });
}

const Entry entry{[]() -> std::vector<Contender> {
  const std::string name = "Taskwell";
  return {{Workload::post, name, "post", [] { return post(1, false); }},
          {Workload::post_from_four, name, "post", [] { return post(4, false); }},
          {Workload::post_nested, name, "post", [] { return post(1, true); }},
          {Workload::submit, name, "submit", submit},
          {Workload::chain, name, "then", chain},
          {Workload::wavefront, name, "after", wavefront},
          {Workload::fork_join, name, "submit, get", fork_join},
          {Workload::round_trip, name, "submit, get", round_trip},
          {Workload::timers, name, "delay, cancel", timers}};
}};

}  // namespace
}  // namespace bench
