#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <string_view>

#include <taskwell/text.hpp>
#include <taskwell/time.hpp>

namespace taskwell {

/// Why work is asked to stop. `deadline` ends it as failed, the others as cancelled.
enum class StopCause { cancel, deadline, shutdown };

/// What a caller does when the pool's queue is at its capacity. `refuse` throws Refused.
enum class WhenFull { wait, refuse };

/// A copy of the first 200 bytes of a text. It is no `std::string` because GCC 12 corrupts one that is
/// in a temporary struct inside a `co_await` expression.
class TaskName {
 public:
  TaskName() noexcept {}  // Leaves the bytes unwritten
  template <std::convertible_to<std::string_view> Text>
  TaskName(const Text& text) {
    size_ = first_bytes(text, bytes_.size()).copy(bytes_.data(), bytes_.size());
  }

  operator std::string_view() const noexcept { return {bytes_.data(), size_}; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

 private:
  std::size_t size_ = 0;
  std::array<char, 200> bytes_;
};

struct TaskOptions {
  /// Lists the task in `Runtime::tasks()`, and names it in messages.
  TaskName name{};
  /// Higher starts first, inside one pool.
  int priority = 0;
  /// The least time before the task is queued, counted from when its prerequisites have succeeded.
  Duration delay{};
  /// Asks the body to stop this long after it started.
  std::optional<Duration> timeout{};
  /// Reports the task as stalled when its Context hears nothing for this long.
  std::optional<Duration> max_silence{};
  WhenFull when_full = WhenFull::wait;
};

namespace detail {

/// Null when every option has its default, which is the fast path.
inline const TaskOptions* unless_plain(const TaskOptions& options) noexcept {
  const bool plain = options.name.empty() && options.priority == 0 && options.delay == Duration::zero() &&
                     !options.timeout && !options.max_silence && options.when_full == WhenFull::wait;
  return plain ? nullptr : &options;
}

}  // namespace detail
}  // namespace taskwell
