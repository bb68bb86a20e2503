#pragma once

// What the runtime needs from the processor and the operating system.

#include <cstddef>
#include <string>

namespace taskwell::detail {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// The CPUs that this process may use, by its affinity and its cgroup quota. At least 1.
[[nodiscard]] std::size_t cpu_count();

/// The whole CPUs that the text of a cgroup's `cpu.max` allows, rounded up; 0 for no limit.
[[nodiscard]] std::size_t cpus_in_quota(const std::string& quota_and_period);

/// How often this thread has given up its CPU to wait for something; always 0 where that is not known.
[[nodiscard]] long times_blocked() noexcept;

void name_this_thread(const std::string& name);

/// Asks that an aligned block be backed by huge pages, which saves most of its page faults.
void prefer_huge_pages(void* block, std::size_t bytes) noexcept;

[[nodiscard]] bool is_terminal(int descriptor) noexcept;

inline void spin_pause() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

inline void prefetch_to_write(const void* address) noexcept {
#if defined(__x86_64__)
  // The builtin gives a read prefetch unless the build names a processor.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace taskwell::detail
