#include "runtime/platform.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>

namespace taskwell::detail {
namespace {

#ifdef __linux__
std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file{path};
  std::getline(file, line);
  return line;
}

/// The tightest quota on the way from this process's cgroup to the root; 0 for none.
std::size_t cgroup_cpus() {
  const std::string root = "/sys/fs/cgroup";
  std::size_t cpus = cpus_in_quota(first_line(root + "/cpu/cpu.cfs_quota_us") + ' ' +
                                   first_line(root + "/cpu/cpu.cfs_period_us"));
  std::ifstream groups{"/proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string folder = root + line.substr(3); folder.size() >= root.size();
         folder.resize(folder.rfind('/'))) {
      const std::size_t here = cpus_in_quota(first_line(folder + "/cpu.max"));
      if (here != 0 && (cpus == 0 || here < cpus)) cpus = here;
    }
  }
  return cpus;
}
#endif

}  // namespace

std::size_t cpus_in_quota(const std::string& quota_and_period) {
  long long quota = 0;
  long long period = 0;
  std::istringstream{quota_and_period} >> quota >> period;
  return quota > 0 && period > 0 ? static_cast<std::size_t>((quota + period - 1) / period) : 0;
}

std::size_t cpu_count() {
  std::size_t cpus = 0;
#ifdef __linux__
  cpu_set_t allowed;
  const bool known = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0;
  cpus = known ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : std::thread::hardware_concurrency();
  static const std::size_t quota = cgroup_cpus();
  if (quota != 0) cpus = std::min(cpus, quota);
#else
  cpus = std::thread::hardware_concurrency();
#endif
  return std::max<std::size_t>(cpus, 1);
}

long times_blocked() noexcept {
  rusage usage{};
#ifdef __linux__
  getrusage(RUSAGE_THREAD, &usage);
#endif
  return usage.ru_nvcsw;
}

void name_this_thread([[maybe_unused]] const std::string& name) {
#ifdef __linux__
  pthread_setname_np(pthread_self(), name.substr(0, 15).c_str());
#endif
}

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __linux__
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
}

bool is_terminal(int descriptor) noexcept { return isatty(descriptor) == 1; }

}  // namespace taskwell::detail
