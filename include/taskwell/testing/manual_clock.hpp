#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

#include <taskwell/clock.hpp>

namespace taskwell::testing {

/// A clock that moves only when told to. Give it to `RuntimeOptions::clock`. Thread-safe.
class ManualClock final : public Clock {
 public:
  /// Starts at `start`, by default 2030-01-01T00:00:00Z.
  explicit ManualClock(Instant start = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1})
      : wall_(start.time_since_epoch().count()) {}

  [[nodiscard]] Instant now() const override { return Instant{Duration{wall_.load()}}; }
  [[nodiscard]] SteadyTime steady() const override { return SteadyTime{Duration{steady_.load()}}; }
  [[nodiscard]] bool manual() const override { return true; }

  Subscription on_move(const std::function<void()>& listener) override {
    const std::scoped_lock lock{mutex_};
    return Subscription{[this, place = listeners_.insert(listeners_.end(), listener)] {
      const std::scoped_lock inner{mutex_};
      listeners_.erase(place);
    }};
  }

  /// Lets time pass.
  void advance(Duration span) { move(span, span); }

  /// Moves wall time alone, in either direction, as a suspend or a changed system clock does.
  void jump(Duration span) { move(span, Duration::zero()); }

 private:
  void move(Duration wall, Duration steady) {
    const std::scoped_lock lock{mutex_};
    wall_ += wall.count();
    steady_ += steady.count();
    for (const auto& listener : listeners_) listener();
  }

  std::atomic<Duration::rep> wall_;
  std::atomic<Duration::rep> steady_{Duration{std::chrono::hours{1}}.count()};
  std::mutex mutex_;
  std::list<std::function<void()>> listeners_;
};

}  // namespace taskwell::testing
