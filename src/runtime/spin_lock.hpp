#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/platform.hpp"

namespace taskwell::detail {

/// Waits a little longer at each call: it spins, then yields, then sleeps, so that a holder which has
/// lost its CPU gets it back whatever its priority.
class SpinWait {
 public:
  void operator()() noexcept {
    if (++calls_ < 64) {
      spin_pause();
    } else if (calls_ < 72) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds{50});
    }
  }

 private:
  unsigned calls_ = 0;
};

/// For sections of a few instructions that run no user code. It costs one atomic exchange (acquire)
/// and a plain store (release), half of what a mutex does.
class SpinLock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      contend();
    }
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void contend() noexcept {
    SpinWait spin;
    while (held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire)) spin();
  }

  std::atomic<bool> held_{false};
};

}  // namespace taskwell::detail
