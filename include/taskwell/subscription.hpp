#pragma once

#include <functional>
#include <utility>

namespace taskwell {

/// Keeps an observer attached until it is destroyed or reset.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::function<void()> end) : end_(std::move(end)) {}
  Subscription(Subscription&& other) noexcept : end_(std::exchange(other.end_, nullptr)) {}
  Subscription& operator=(Subscription&& other) noexcept {
    if (this != &other) {
      reset();
      end_ = std::exchange(other.end_, nullptr);
    }
    return *this;
  }
  ~Subscription() { reset(); }

  /// Removes the observer now.
  void reset() noexcept {
    if (const auto end = std::exchange(end_, nullptr)) end();
  }

  /// Leaves the observer attached for as long as the thing that it observes lives.
  void keep() noexcept { end_ = nullptr; }

 private:
  std::function<void()> end_;
};

}  // namespace taskwell
