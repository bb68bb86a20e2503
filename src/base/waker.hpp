#pragma once

#include <condition_variable>
#include <mutex>

#include <taskwell/clock.hpp>

namespace taskwell::detail {

/// Lets one thread sleep by a Clock until a deadline or a wake-up. The clock must outlive it.
class Waker {
 public:
  explicit Waker(Clock& clock);

  /// Ends the current sleep, or else the next one. Thread-safe.
  void wake();

  /// Returns true when woken, false at the deadline. Any move of a manual clock counts as a wake-up.
  bool sleep_until(SteadyTime deadline);

 private:
  Clock& clock_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  Subscription moves_;
};

}  // namespace taskwell::detail
