#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <deque>
#include <future>

#include "workloads.hpp"

namespace bench {
namespace {

namespace flow = tbb::flow;

/// Two workers, and a place for each of `guests` outside threads, which may then run tasks too.
struct Arena {
  explicit Arena(int guests = 0) : arena{workers + guests, static_cast<unsigned>(guests)} {
    arena.initialize();
  }

  template <class F>
  std::future<int> submit(F task) {
    struct Body {
      F task;
      mutable std::promise<int> promise;
      void operator()() const { promise.set_value(task()); }
    } body{task, {}};
    auto future = body.promise.get_future();
    arena.enqueue(std::move(body));
    return future;
  }

  tbb::global_control threads{tbb::global_control::max_allowed_parallelism, workers + 1};
  tbb::task_arena arena;
};

double enqueue(int threads) {
  Arena pool;
  tbb::task_group group;
  return time_posts(
      threads, [&](auto task) { pool.arena.enqueue(group.defer(task)); }, [&] { group.wait(); });
}

double run_in_group(int threads) {
  Arena pool{threads};
  tbb::task_group group;
  const auto post = [&](auto task) { group.run(task); };
  if (threads > 1) return time_posts(threads, post, [&] { group.wait(); });
  return pool.arena.execute([&] { return time_posts(1, post, [&] { group.wait(); }); });
}

double submit() {
  Arena pool;
  return time_submits([&](auto task) { return pool.submit(task); });
}

using Step = flow::continue_node<flow::continue_msg>;

template <class F>
Step& add_step(std::deque<Step>& steps, flow::graph& graph, F task) {
  return steps.emplace_back(graph, [task](const flow::continue_msg&) { task(); });
}

double chain() {
  Arena pool{1};
  int value = 0;
  const auto build_and_run = [&] {
    flow::graph graph;
    std::deque<Step> steps;
    for (int i = 0; i < tasks; ++i) {
      Step& step = add_step(steps, graph, [&] { ++value; });
      if (i > 0) flow::make_edge(steps[i - 1], step);
    }
    steps.front().try_put({});
    graph.wait_for_all();
    require(value == tasks);
  };
  return seconds([&] { pool.arena.execute(build_and_run); });
}

double wavefront() {
  Arena pool{1};
  Grid grid;
  const auto build_and_run = [&] {
    flow::graph graph;
    std::deque<Step> steps;
    for (int i = 0; i < side * side; ++i) {
      Step& step = add_step(steps, graph, grid.task(i / side, i % side));
      if (i >= side) flow::make_edge(steps[i - side], step);
      if (i % side > 0) flow::make_edge(steps[i - 1], step);
    }
    steps.front().try_put({});
    graph.wait_for_all();
  };
  return grid.time([&] { pool.arena.execute(build_and_run); });
}

int fibonacci(int n) {
  if (n < 2) return n;
  int first = 0;
  tbb::task_group group;
  group.run([&first, n] { first = fibonacci(n - 1); });
  const int second = fibonacci(n - 2);
  group.wait();
  return first + second;
}

double fork_join() {
  tbb::task_arena arena{workers};
  arena.initialize();
  return seconds([&] { require(arena.execute([] { return fibonacci(fibonacci_of); }) == fibonacci_value); });
}

double round_trip_by_future() {
  Arena pool;
  return time_round_trips([&](auto task) { return pool.submit(task).get(); });
}

double round_trip_by_group() {
  Arena pool;
  tbb::task_group group;
  return time_round_trips([&](auto task) {
    int result = 0;
    pool.arena.enqueue(group.defer([&] { result = task(); }));
    group.wait();
    return result;
  });
}

const Entry entry{[]() -> std::vector<Contender> {
  const std::string name = "oneTBB";
  return {{Workload::post, name, "task_arena::enqueue", [] { return enqueue(1); }},
          {Workload::post, name, "task_group::run", [] { return run_in_group(1); }},
          {Workload::post_from_four, name, "task_arena::enqueue", [] { return enqueue(4); }},
          {Workload::post_from_four, name, "task_group::run", [] { return run_in_group(4); }},
          {Workload::submit, name, "enqueue, std::promise", submit},
          {Workload::chain, name, "flow graph", chain},
          {Workload::wavefront, name, "flow graph", wavefront},
          {Workload::fork_join, name, "task_group", fork_join},
          {Workload::round_trip, name, "enqueue, std::promise", round_trip_by_future},
          {Workload::round_trip, name, "enqueue, task_group::wait", round_trip_by_group}};
}};

}  // namespace
}  // namespace bench
