#pragma once

// What the benchmarks of stored jobs share. Workloads that have peers follow theirs: a handler that does
// nothing, the arguments {"n": i}, and a clock that stops when the store has the last outcome.

#include <atomic>
#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include <fmt/core.h>

#include <taskwell/taskwell.hpp>

#include "stores.hpp"

namespace bench {

namespace tw = taskwell;
using namespace std::chrono_literals;

struct Payload {
  int n = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Payload, n)

inline constexpr tw::Kind<Payload, void> noop{"noop"};
inline constexpr int batch = 5000;
inline constexpr int many = 100'000;

inline tw::SteadyTime now() { return std::chrono::steady_clock::now(); }
double seconds_since(tw::SteadyTime start);
/// Throws unless `holds`.
void require(bool holds, const char* promise);
/// Of ROUNDS runs.
double median_of(const std::function<double()>& measure);
/// A figure of /proc/self/status, such as "VmHWM" (in kB) or "Threads".
long process_status(const std::string& field);

/// A scheduler with its own runtime and connections.
struct Node {
  Node(const std::string& url, const tw::SchedulerOptions& options) : jobs(runtime, url, options) {
    jobs.handle(noop, [this](tw::Context&, Payload) { ++runs; });
  }
  void fill(int count, const tw::JobOptions& options = {});

  std::atomic<int> runs{0};
  tw::Runtime runtime;
  tw::Scheduler jobs;
};

/// An empty store with a producer and some workers, which have not started.
class Cluster {
 public:
  Cluster(Store where, int size, const tw::SchedulerOptions& options = {});
  ~Cluster();

  void fill(int count) { producer().fill(count); }
  void start();
  [[nodiscard]] int runs() const;
  /// Waits until `count` jobs have run and been recorded.
  void finish(int count);
  /// Jobs a second.
  double rate_of(int count, const std::function<void()>& work) const;
  [[nodiscard]] Node& producer() { return *producer_; }

  const Store store;
  std::deque<Node> workers;

 private:
  std::optional<Node> producer_;
};

// Workloads. Each gives jobs a second, but `latency` gives milliseconds.

double drain(const Store& store, int nodes, int count);
double enqueue_bulk(const Store& store, int threads);
double enqueue_one(const Store& store, int threads);
double latency(const Store& store, bool from_the_worker);
/// One workflow of `width` steps and a last one that waits for them all, from enqueue to end.
double fan_in(Cluster& cluster, int width);
/// Enqueues, runs and prunes at once, with a short retention. Prints each tenth of the time.
double steady(const Store& store, int seconds);

struct Rival {
  std::string name;
  /// For the peers' runner.
  std::string arguments;
};
struct Ours {
  std::string name;
  /// As a multiple of the last rival.
  double target = 0;
  std::function<double()> measure;
};
enum class Better { higher, lower };

/// Prints the median of each. The contestants take turns, so that they meet the same noise. Rivals are left
/// out unless TASKWELL_PEERS names their runner.
void compare(const std::string& title, std::vector<Rival> rivals, const std::vector<Ours>& ours,
             Better better = Better::higher);
double measure(const Rival& rival);

/// Whether the command line names this workload, or none at all.
using Choice = std::function<bool(const std::string&)>;
int run_chosen(int count, char** arguments, const std::function<void(const Choice&)>& run);

}  // namespace bench
