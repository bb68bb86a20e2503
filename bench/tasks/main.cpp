// Runs each contender in a process of its own, so that none inherits another's heap or threads.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "workloads.hpp"

namespace bench {
namespace {

struct Row {
  Workload workload;
  const char* name;
  const char* title;
  int operations;
  int target;
  /// No peer has nested limits, so there they run with no limit at all.
  Workload peers_run;
};

constexpr std::array rows{
    Row{Workload::post, "post", "post from an outside thread", tasks, 3, Workload::post},
    Row{Workload::post_from_four, "four", "post from four threads", tasks, 3, Workload::post_from_four},
    Row{Workload::post_nested, "nested", "post through a limited pool two levels deep", tasks, 3,
        Workload::post},
    Row{Workload::submit, "submit", "submit, keep the futures, get all", tasks, 8, Workload::submit},
    Row{Workload::chain, "chain", "a chain of then", tasks, 3, Workload::chain},
    Row{Workload::wavefront, "wavefront", "a 1000 x 1000 wavefront", tasks, 2, Workload::wavefront},
    Row{Workload::fork_join, "fibonacci", "fork and join: Fibonacci of 30", fibonacci_forks, 1,
        Workload::fork_join},
    Row{Workload::round_trip, "one", "submit and get, one at a time", round_trips, 2, Workload::round_trip},
    Row{Workload::timers, "timers", "arm and cancel a million timers", tasks, 3, Workload::timers},
};

using Runs = std::array<double, 5>;

void in_own_process(const std::function<void()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/// Prints and returns the median nanoseconds for each operation.
double measure(const Contender& contender, int operations) {
  static void* const shared =
      mmap(nullptr, sizeof(Runs), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Runs& runs = *static_cast<Runs*>(shared);
  in_own_process([&] {
    for (double& run : runs) run = contender.run() * 1e9 / operations;
  });
  const double first = runs.front();
  std::sort(runs.begin(), runs.end());
  const double median = runs[runs.size() / 2];
  std::printf("  %-9s %-28s %9.1f ns  (first run %.1f)\n", contender.library.c_str(),
              contender.method.c_str(), median, first);
  return median;
}

void compare(const Row& row, bool with_peers) {
  std::printf("%s\n", row.title);
  double ours = 0;
  std::optional<double> best;
  for (const Contender& contender : contenders()) {
    if (contender.library == "Taskwell") {
      if (contender.workload == row.workload) ours = measure(contender, row.operations);
    } else if (with_peers && contender.workload == row.peers_run) {
      const double time = measure(contender, row.operations);
      best = std::min(best.value_or(time), time);
    }
  }
  if (!best) return;
  std::printf("  => %.1fx the best peer; target %dx%s\n", *best / ours, row.target,
              *best / ours >= row.target ? "" : ": MISSED");
}

}  // namespace

std::vector<Contender>& contenders() {
  static std::vector<Contender> all;
  return all;
}

}  // namespace bench

int main(int argc, char** argv) {
  std::vector<std::string_view> names(argv + 1, argv + argc);
  const bool with_peers = std::erase(names, "--alone") == 0;
  const auto chosen = [&](std::string_view name) {
    return names.empty() ||
           std::any_of(names.begin(), names.end(), [&](auto given) { return name.starts_with(given); });
  };
  std::printf("Time for each task on %d workers: the median of 5 runs.\n", bench::workers);
  for (const bench::Row& row : bench::rows) {
    if (chosen(row.name)) bench::compare(row, with_peers);
  }
  if (chosen("budgets")) bench::in_own_process(bench::measure_budgets);
}
