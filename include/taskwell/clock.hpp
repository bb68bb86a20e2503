#pragma once

#include <functional>

#include <taskwell/subscription.hpp>
#include <taskwell/time.hpp>

namespace taskwell {

/// The source of time. This class is the machine's clock; `testing::ManualClock` replaces it in tests.
/// Thread-safe.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  [[nodiscard]] virtual Instant now() const { return std::chrono::system_clock::now(); }
  [[nodiscard]] virtual SteadyTime steady() const { return std::chrono::steady_clock::now(); }

  /// True when time moves only on request, so that a sleeper waits for `on_move` instead of real time.
  [[nodiscard]] virtual bool manual() const { return false; }

  /// Calls `listener` after each move of a manual clock. It must be quick, and must not subscribe or
  /// unsubscribe. No call is in progress once the subscription has ended.
  virtual Subscription on_move(const std::function<void()>& /*listener*/) { return {}; }
};

}  // namespace taskwell
