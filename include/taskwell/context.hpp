#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string_view>

#include <taskwell/job_access.hpp>
#include <taskwell/progress.hpp>
#include <taskwell/subscription.hpp>
#include <taskwell/task_options.hpp>

namespace taskwell {

class Runtime;

namespace detail {

class Meter;

/// The part of a Context's state that its inline calls touch.
struct Signals {
  static constexpr std::uint32_t stop_requested = 1;
  static constexpr std::uint32_t interrupted = 2;

  std::atomic<std::int64_t> done{0};
  std::atomic<std::uint32_t> flags{0};
  /// How many more reports may skip reading the clock. A lost update only moves the next reading.
  std::atomic<std::uint32_t> unstamped{0};
};

}  // namespace detail

/// What happens when a soft deadline passes. Either way the work shows as overdue.
enum class OnDeadline { stop, warn };

/// How a body reports progress and learns that it should stop. Every call is thread-safe.
///
/// A body that has seen a stop request (through `should_stop`, `sleep_for` or its token) and then
/// returns has not succeeded, unless it calls `complete`.
class Context : public JobAccess {
 public:
  /// For calling a tracked function directly. It starts a thread of its own when it first needs a timer.
  Context();
  /// For work on a thread of the caller's, with the clock, timers and log of `runtime`.
  explicit Context(Runtime& runtime);
  /// For the runtime.
  explicit Context(detail::Meter& meter) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Throws InvalidArgument when `total` is negative.
  void set_total(std::int64_t total);
  /// Counts `amount` more units as done. Throws Interrupted a grace period after a stop request.
  void advance(std::int64_t amount = 1) {
    own_->done.fetch_add(amount, std::memory_order_relaxed);
    heartbeat();
  }
  /// Also records the last item, of which 1,024 bytes are kept.
  void advance(std::int64_t amount, std::string_view item);
  void set_done(std::int64_t done) {
    own_->done.store(done, std::memory_order_relaxed);
    heartbeat();
  }
  void set_done(std::int64_t done, std::string_view item);
  /// Says that the work is alive, as `advance(0)` does.
  void heartbeat() {
    const std::uint32_t left = root_->unstamped.load(std::memory_order_relaxed);
    if (left == 0 || (root_->flags.load(std::memory_order_relaxed) & detail::Signals::interrupted) != 0) {
      stamp();
    } else {
      root_->unstamped.store(left - 1, std::memory_order_relaxed);
    }
  }
  /// The units counted on this Context, without those of its steps.
  [[nodiscard]] std::int64_t done() const noexcept { return own_->done.load(std::memory_order_relaxed); }

  /// A part of the work, worth `weight` units of this Context's total, with a count and a total of its
  /// own. Without `set_total` here, the total is the sum of the weights so far. The step counts in full
  /// once it is destroyed, unless by an exception or after a stop. Everything but the count is shared.
  [[nodiscard]] Context step(double weight);

  /// Does not count as seeing a stop request.
  [[nodiscard]] Progress progress() const;
  /// See `AnyFuture::observe`. The final value comes when the body ends or this Context is destroyed.
  Subscription observe(ProgressObserver observer, const ObserveOptions& options = {});

  [[nodiscard]] bool should_stop() noexcept {
    return (root_->flags.load(std::memory_order_acquire) & detail::Signals::stop_requested) != 0 &&
           see_stop();
  }
  /// Taking the token counts as seeing any stop that is requested before the body returns.
  [[nodiscard]] std::stop_token stop_token();
  /// Returns false, early, when a stop is requested. Keeps the pool's slot. Throws as `advance` does.
  bool sleep_for(Duration span);
  /// Says that the result is whole although a stop was seen.
  void complete() noexcept;

  /// The first cause is kept. Returns false when the work has ended.
  bool request_stop(StopCause cause = StopCause::cancel);
  /// The cause of the stop request, if there is one. Does not count as seeing it.
  [[nodiscard]] std::optional<StopCause> stop_cause() const noexcept;
  /// The cause, when the work has seen a stop request and has not called `complete`.
  [[nodiscard]] std::optional<StopCause> stopped_short() const noexcept;

  /// Sets the soft deadline, counted from now, in place of an earlier one.
  void set_deadline(Duration span, OnDeadline action = OnDeadline::stop);
  /// See `TaskOptions::max_silence`.
  void set_max_silence(Duration span);

  /// Writes to the job's log, or outside a job to the runtime's sink.
  void log(std::string_view text);

  /// For the runtime.
  [[nodiscard]] detail::Meter& meter() const noexcept;

 private:
  Context(Context& parent, double weight);
  [[nodiscard]] detail::Meter& root() const noexcept;
  void stamp();
  bool see_stop() noexcept;

  detail::Signals* own_;
  detail::Signals* root_;
  /// The exceptions in flight when this Context made its own state; -1 when the state is a task's.
  int unwinding_ = -1;
};

}  // namespace taskwell
