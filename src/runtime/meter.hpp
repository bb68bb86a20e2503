#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <taskwell/context.hpp>
#include <taskwell/detail/node.hpp>
#include <taskwell/log.hpp>

#include "runtime/spin_lock.hpp"
#include "runtime/thread_cache.hpp"

namespace taskwell {
class Clock;
}

namespace taskwell::detail {

void retain(Meter& meter) noexcept;
void release(Meter& meter) noexcept;
using MeterRef = Ref<Meter>;

/// The progress and the stop state behind a Context. It is counted, so timers, observers and batches may
/// keep it after the work has ended. A step has a Meter for its count, and uses its root's for the rest.
/// Thread-safe.
class Meter final : public Signals, public Cached {
 public:
  /// With no pool, the meter starts a runtime of its own when it first needs one.
  static MeterRef make(PoolCore* pool, std::string_view name = {}, std::optional<Duration> max_silence = {});
  ~Meter();

  /// The work starts, and is asked to stop after `timeout`.
  void begin(std::optional<Duration> timeout) noexcept;
  /// The work is over: timers are cancelled, and observers get the final value.
  void end(TaskState state) noexcept;
  /// Calls `listener` at the end, or now. Aborting the result removes it.
  NodeRef at_end(std::function<void()> listener);

  [[nodiscard]] MeterRef add_step(double weight);
  /// Hands this step's units to its parent: all of them, or only those that it has reached.
  void end_step(bool whole) noexcept;

  void set_total(std::int64_t total) noexcept { total_.store(total, std::memory_order_relaxed); }
  void set_item(std::string_view item);
  /// Reads the clock for the heartbeat.
  void stamp() noexcept;
  [[nodiscard]] Progress snapshot();

  bool request_stop(StopCause cause) noexcept;
  /// Ends the grace period.
  void interrupt() noexcept;
  void throw_if_interrupted();
  void mark_seen() noexcept { raise(seen); }
  void mark_complete() noexcept { raise(complete); }
  /// Does not count as seeing a stop.
  [[nodiscard]] std::stop_token token();
  [[nodiscard]] std::optional<StopCause> stop_cause() const noexcept;
  [[nodiscard]] std::optional<StopCause> stopped_short() const noexcept;
  /// The Timeout or the Cancelled with which a stop for `cause` ends the work.
  [[nodiscard]] std::exception_ptr error_for(StopCause cause) const noexcept;
  /// For work that only passes stop requests on, and so is never unresponsive.
  void mark_composite() noexcept { raise(composite); }

  void set_deadline(Duration span, OnDeadline action);
  void set_max_silence(Duration span);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] Meter& root() noexcept { return parent_ ? parent_->root() : *this; }
  /// The pool for this work's timers and observers.
  [[nodiscard]] PoolCore& service();
  void log(LogLevel level, std::string_view message) noexcept;

 private:
  friend void retain(Meter& meter) noexcept;
  friend void release(Meter& meter) noexcept;

  /// Further bits of `flags`.
  static constexpr std::uint32_t seen = 4, complete = 8, overdue = 16, composite = 32, begun = 64,
                                 ended = 128;
  static constexpr unsigned cause_shift = 8;

  struct Seldom;
  struct Count {
    double done;
    std::optional<double> total;
  };

  Meter() = default;
  void raise(std::uint32_t flag) noexcept {
    if ((flags.load(std::memory_order_relaxed) & flag) == 0) flags.fetch_or(flag);
  }
  [[nodiscard]] bool has(std::uint32_t flag) const noexcept { return (flags.load() & flag) != 0; }
  [[nodiscard]] const Clock& clock() const noexcept;
  [[nodiscard]] std::string label() const;
  Seldom& seldom();
  [[nodiscard]] Count count();
  [[nodiscard]] double fraction();
  template <class F>
  void arm(NodeRef& slot, Duration delay, F f);
  void watch_silence(Duration delay);

  std::atomic<std::uint32_t> refs_{0};
  /// Stamps in a row that came in quick succession.
  std::atomic<std::uint32_t> streak_{0};
  std::atomic<std::int64_t> total_{-1};
  std::atomic<SteadyTime> beat_{};
  /// 0 for none.
  std::atomic<Duration> max_silence_{};
  PoolRef pool_;
  MeterRef parent_;
  double weight_ = 0;
  std::string name_;

  /// Guards the rest.
  SpinLock mutex_;
  TaskState state_ = TaskState::running;
  SteadyTime began_{};
  SteadyTime ended_{};
  /// Wall time less steady time, kept so that one heartbeat always reads the same.
  Duration wall_offset_{};
  std::string last_item_;
  NodeRef timeout_timer_;
  std::unique_ptr<Seldom> seldom_;
};

}  // namespace taskwell::detail
