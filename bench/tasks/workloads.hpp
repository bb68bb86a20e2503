#pragma once

// What every contender does: the same bodies, sizes and checks, on two workers.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace bench {

constexpr int workers = 2;
constexpr int tasks = 1'000'000;
constexpr int side = 1000;
constexpr int round_trips = 20'000;
constexpr int fibonacci_of = 30;
constexpr int fibonacci_value = 832'040;
constexpr int fibonacci_forks = 1'346'268;

enum class Workload {
  post,
  post_from_four,
  post_nested,
  submit,
  chain,
  wavefront,
  fork_join,
  round_trip,
  timers
};

struct Contender {
  Workload workload;
  std::string library;
  std::string method;
  /// Sets up, and returns the seconds that the work took.
  std::function<double()> run;
};

std::vector<Contender>& contenders();

/// Adds a library's contenders when the program starts.
struct Entry {
  explicit Entry(std::vector<Contender> (*list)()) {
    for (Contender& each : list()) contenders().push_back(std::move(each));
  }
};

/// Prints the figures that have a budget instead of a peer.
void measure_budgets();

template <class F>
double seconds(F f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

inline void require(bool right) {
  if (!right) throw std::runtime_error{"a workload gave a wrong result"};
}

/// Times `post(task)` for a million tiny tasks from `threads` threads, then `wait()`.
template <class Post, class Wait>
double time_posts(int threads, Post post, Wait wait) {
  std::vector<std::uint8_t> runs(tasks);
  const auto produce = [&](int part) {
    for (int i = part * (tasks / threads); i < (part + 1) * (tasks / threads); ++i) {
      post([run = &runs[i]] { ++*run; });
    }
  };
  const double took = seconds([&] {
    {
      std::vector<std::jthread> others;
      for (int part = 1; part < threads; ++part) others.emplace_back(produce, part);
      produce(0);
    }
    wait();
  });
  require(std::count(runs.begin(), runs.end(), 1) == tasks);
  return took;
}

/// Times `submit(task)` for a million tasks, `get` on each future, and dropping them.
template <class Submit>
double time_submits(Submit submit) {
  const auto task = [](int i) { return [i] { return i; }; };
  std::vector<decltype(submit(task(0)))> futures(tasks);
  futures.clear();
  return seconds([&] {
    for (int i = 0; i < tasks; ++i) futures.push_back(submit(task(i)));
    for (int i = 0; i < tasks; ++i) require(futures[i].get() == i);
    futures.clear();
  });
}

/// `call(task)` runs a task on a worker and returns its result.
template <class Call>
double time_round_trips(Call call) {
  return seconds([&] {
    for (int i = 0; i < round_trips; ++i) require(call([i] { return i; }) == i);
  });
}

/// Each cell is one more than the greater of those above it and to its left.
class Grid {
 public:
  auto task(int row, int column) {
    return [cell = &cells_[(row + 1) * (side + 1) + column + 1]] {
      *cell = std::max(cell[-1], cell[-side - 1]) + 1;
    };
  }

  /// Times `build_and_run()`, which also drops the graph.
  template <class F>
  double time(F build_and_run) {
    const double took = seconds(build_and_run);
    require(cells_.back() == 2 * side - 1);
    return took;
  }

 private:
  std::vector<int> cells_ = std::vector<int>((side + 1) * (side + 1));
};

}  // namespace bench
