// See jobs.sh.

#include <sys/wait.h>
#include <unistd.h>

#include "queue.hpp"

namespace bench {
namespace {

const Rival graphile{"graphile-worker (drain)", "graphile-worker drain"};

Rival synced_plainjob(const std::string& workload) {
  return {"plainjob, synchronous=FULL", "plainjob " + workload + " --set synchronous=FULL"};
}

/// In a process of its own, so that its memory is its own. The caller has no other threads.
void apart(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    work();
    std::_Exit(0);
  }
  int status = 0;
  require(::waitpid(child, &status, 0) == child && status == 0, "a child process ends well");
}

/// Half wait for a time and half for a worker.
void ten_million() {
  const Store store = sqlite_file();
  store.prepare();
  apart([&] {
    Node node{store.url, {}};
    node.fill(5'000'000, {.delay = 24h});
    node.fill(5'000'000);
  });
  apart([&] {
    const tw::SteadyTime start = now();
    Node node{store.url, {}};
    node.jobs.start();
    while (node.runs == 0) std::this_thread::sleep_for(100us);
    const double took = seconds_since(start);
    while (node.runs < 10 * many) std::this_thread::sleep_for(10ms);
    fmt::print(
        "ten million jobs waiting\n  the first starts after {:.0f} ms (target: under 1000)\n"
        "  at most {} MB while a million run (target: under 100)\n",
        took * 1000, process_status("VmHWM") / 1024);
  });
  store.clear();
}

/// The same calls on a small store and on one with a long history, which is then pruned under load.
void long_history() {
  constexpr int most = 5'000'000;
  Cluster cluster{sqlite_file(), 1};
  Node& node = cluster.workers.front();
  cluster.start();
  const auto microseconds = [](const std::function<void()>& call) {
    return median_of([&] {
      const tw::SteadyTime start = now();
      for (int n = 0; n < 200; ++n) call();
      return seconds_since(start) * 1e6 / 200;
    });
  };
  const auto run_one = [](Node& on) { on.jobs.enqueue(noop, {}).result().get(); };
  fmt::print("µs for a job from enqueue to result, the overview, and a deep page (target: at most twice)\n");
  for (const int size : {10'000, most}) {
    const int missing = size - cluster.runs();
    node.fill(missing);
    cluster.finish(size);
    fmt::print(
        "  {:>8} finished {:>8.0f} {:>8.0f} {:>8.0f}\n", size, microseconds([&] { run_one(node); }),
        microseconds([&] { (void)node.jobs.counts(), (void)node.jobs.kinds(), (void)node.jobs.pools(); }),
        microseconds([&] {
          (void)node.jobs.list({.state = tw::JobState::succeeded, .cursor = tw::JobId{size / 10}});
        }));
  }
  cluster.workers.clear();
  Node& pruner = cluster.workers.emplace_back(
      cluster.store.url, tw::SchedulerOptions{.retention = {.max_succeeded = many, .spare = 0s}});
  cluster.start();
  double worst = 0;
  const tw::SteadyTime began = now();
  while (pruner.jobs.counts().succeeded > 2 * many) {
    const tw::SteadyTime start = now();
    run_one(pruner);
    worst = std::max(worst, seconds_since(start));
  }
  fmt::print("  pruning them takes {:.1f} s, and the slowest job meanwhile {:.0f} ms\n", seconds_since(began),
             worst * 1000);
}

void run(const Choice& wanted) {
  if (wanted("backlog")) ten_million();
  if (wanted("history")) long_history();
  if (wanted("drain")) {
    compare("drain, jobs/s", {graphile}, {{"Taskwell", 5, [] { return drain(sqlite_file(), 1, many); }}});
  }
  if (wanted("enqueue-bulk")) {
    compare("enqueue in bulk, jobs/s", {{"plainjob", "plainjob enqueue-bulk"}},
            {{"Taskwell", 1.2, [] { return enqueue_bulk(sqlite_file(), 1); }}});
  }
  if (wanted("enqueue-one")) {
    compare("enqueue one at a time, jobs/s", {synced_plainjob("enqueue-one")},
            {{"Taskwell", 1, [] { return enqueue_one(sqlite_file(), 1); }},
             {"Taskwell, from 32 threads", 5, [] { return enqueue_one(sqlite_file(), 32); }}});
  }
  if (wanted("latency")) {
    compare("enqueue to start, median ms", {synced_plainjob("latency")},
            {{"Taskwell", 1.5, [] { return latency(sqlite_file(), true); }}}, Better::lower);
  }
  if (wanted("workflow")) {
    const auto workflow = [] {
      Cluster cluster{sqlite_file(), 1};
      return fan_in(cluster, many);
    };
    compare("100,000 jobs fanning into one, jobs/s", {graphile}, {{"Taskwell", 1, workflow}});
  }
  if (wanted("steady")) {
    const int seconds = std::stoi(variable("STEADY", "60"));
    fmt::print("producer and workers at once for {} s\n", seconds);
    const double rate = steady(sqlite_file(), seconds);
    fmt::print("  {:.0f} jobs/s in all\n", rate);
    if (variable("TASKWELL_PEERS").empty()) return;
    fmt::print("  {:.2f}x graphile-worker's drain (target 2x)\n",
               rate / median_of([] { return measure(graphile); }));
  }
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) { return bench::run_chosen(count, arguments, bench::run); }
