#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>

#include <taskwell/pool.hpp>

namespace taskwell {

/// Anything that gives the first instant after a given one, or nothing once it has ended.
template <class S>
concept Timetable = requires(const S& schedule, Instant after) {
  { schedule.next(after) } -> std::convertible_to<std::optional<Instant>>;
};

namespace detail {
class Recurrence;
}

/// The handle that `Runtime::every` returns. Copyable and thread-safe; dropping it does not cancel.
class Recurring {
 public:
  using Next = std::function<std::optional<Instant>(Instant)>;

  Recurring() = default;
  /// For the runtime. `launch` submits one run.
  Recurring(const Pool& pool, Next next, std::function<AnyFuture()> launch);

  /// Starts no more runs, and cancels the current one as `Future::cancel` does. False if it had ended.
  bool cancel() const;
  /// When the next run, or the current one, is planned. Empty once the schedule is over or cancelled.
  [[nodiscard]] std::optional<Instant> next_run() const;

 private:
  std::shared_ptr<detail::Recurrence> state_;
};

}  // namespace taskwell
