#pragma once

#include <exception>

#include <taskwell/detail/node.hpp>
#include <taskwell/progress.hpp>
#include <taskwell/subscription.hpp>

namespace taskwell {

/// A `Future` without its value type: a copyable, thread-safe handle to one piece of work. Dropping it
/// neither blocks nor cancels, and it may outlive its runtime. On an empty handle, every call but
/// `valid` throws InvalidArgument.
class AnyFuture {
 public:
  AnyFuture() = default;
  explicit AnyFuture(detail::NodeRef node) noexcept : node_(std::move(node)) {}

  [[nodiscard]] bool valid() const noexcept { return static_cast<bool>(node_); }
  /// Whether the work has ended, in any way.
  [[nodiscard]] bool ready() const { return (bits() & detail::bits::ended) != 0; }
  [[nodiscard]] TaskState state() const;

  /// Blocks until the work has ended. A task that waits lends its slot to the work it waits for, and
  /// may run that work itself. Throws Conflict when a task waits for itself, and Interrupted when it
  /// was asked to stop a grace period ago.
  void wait() const {
    if (!ready()) wait_until(SteadyTime::max());
  }
  /// Returns `ready()` after at most `span` of real time, or once lent work has given the slot back.
  bool wait_for(Duration span) const;

  /// What `get` would throw; null before the end and after a success. The failure counts as observed.
  [[nodiscard]] std::exception_ptr error() const;

  /// Ends work that has not started, and destroys its closure now. A running body is asked to stop.
  /// Returns false when the work has ended, or is running with no Context, name or timeout.
  bool cancel() const { return request_stop(StopCause::cancel); }
  bool request_stop(StopCause cause) const;

  [[nodiscard]] Progress progress() const;

  /// Calls `observer` with samples of the progress, one call at a time, on a thread that is not the
  /// task's. An exception from it is reported like an unobserved one. Ending the subscription waits
  /// for a call in progress, and delivers the final value first if that is due.
  Subscription observe(ProgressObserver observer, const ObserveOptions& options = {}) const;

  /// For the runtime.
  [[nodiscard]] detail::Node& node() const {
    if (!node_) throw_empty();
    return *node_;
  }

 protected:
  [[nodiscard]] std::uint32_t bits() const { return node().state.load(std::memory_order_acquire); }
  /// Waits, and throws unless the work succeeded.
  void require_success() const {
    wait();
    if ((bits() & detail::bits::phase) != detail::bits::succeeded) std::rethrow_exception(error());
  }
  /// Throws Conflict on the second call.
  void mark_taken() const;

 private:
  [[noreturn]] static void throw_empty();
  bool wait_until(SteadyTime deadline) const;

  detail::NodeRef node_;
};

}  // namespace taskwell
