#include <taskflow/taskflow.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

double post(int threads) {
  tf::Executor executor{workers};
  return time_posts(
      threads, [&](auto task) { executor.silent_async(task); }, [&] { executor.wait_for_all(); });
}

double submit() {
  tf::Executor executor{workers};
  return time_submits([&](auto task) { return executor.async(task); });
}

double dynamic_chain() {
  tf::Executor executor{workers};
  int value = 0;
  const auto link = [&] { ++value; };
  return seconds([&] {
    tf::AsyncTask last = executor.silent_dependent_async(link);
    for (int i = 1; i < tasks; ++i) last = executor.silent_dependent_async(link, last);
    executor.wait_for_all();
    require(value == tasks);
  });
}

double static_chain() {
  tf::Executor executor{workers};
  int value = 0;
  const auto link = [&] { ++value; };
  return seconds([&] {
    tf::Taskflow graph;
    tf::Task last = graph.emplace(link);
    for (int i = 1; i < tasks; ++i) last = graph.emplace(link).succeed(last);
    executor.run(graph).wait();
    require(value == tasks);
  });
}

double dynamic_wavefront() {
  tf::Executor executor{workers};
  Grid grid;
  return grid.time([&] {
    std::vector<tf::AsyncTask> line(side);
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        const auto task = grid.task(row, column);
        if (row > 0 && column > 0) {
          line[column] = executor.silent_dependent_async(task, line[column], line[column - 1]);
        } else if (row > 0 || column > 0) {
          line[column] = executor.silent_dependent_async(task, line[row > 0 ? 0 : column - 1]);
        } else {
          line[column] = executor.silent_dependent_async(task);
        }
      }
    }
    executor.wait_for_all();
  });
}

double static_wavefront() {
  tf::Executor executor{workers};
  Grid grid;
  return grid.time([&] {
    tf::Taskflow graph;
    std::vector<tf::Task> line(side);
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        tf::Task task = graph.emplace(grid.task(row, column));
        if (row > 0) task.succeed(line[column]);
        if (column > 0) task.succeed(line[column - 1]);
        line[column] = task;
      }
    }
    executor.run(graph).wait();
  });
}

int fibonacci(tf::Executor& executor, int n) {
  if (n < 2) return n;
  int first = 0;
  tf::TaskGroup group = executor.task_group();
  group.silent_async([&executor, &first, n] { first = fibonacci(executor, n - 1); });
  const int second = fibonacci(executor, n - 2);
  group.corun();
  return first + second;
}

double fork_join() {
  tf::Executor executor{workers};
  return seconds([&] {
    require(executor.async([&] { return fibonacci(executor, fibonacci_of); }).get() == fibonacci_value);
  });
}

double round_trip() {
  tf::Executor executor{workers};
  return time_round_trips([&](auto task) { return executor.async(task).get(); });
}

const Entry entry{[]() -> std::vector<Contender> {
  const std::string name = "Taskflow";
  return {{Workload::post, name, "silent_async", [] { return post(1); }},
          {Workload::post_from_four, name, "silent_async", [] { return post(4); }},
          {Workload::submit, name, "async", submit},
          {Workload::chain, name, "silent_dependent_async", dynamic_chain},
          {Workload::chain, name, "graph", static_chain},
          {Workload::wavefront, name, "silent_dependent_async", dynamic_wavefront},
          {Workload::wavefront, name, "graph", static_wavefront},
          {Workload::fork_join, name, "task group", fork_join},
          {Workload::round_trip, name, "async", round_trip}};
}};

}  // namespace
}  // namespace bench
