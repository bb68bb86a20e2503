#include "runtime/meter.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include <taskwell/text.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"

namespace taskwell::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_item = 1024;
// Reports that come faster than a clock can be read share one reading.
constexpr Duration quick_gap = 20us;
constexpr std::uint32_t quick_streak = 256;
constexpr std::uint32_t shared_readings = 63;

/// Sums of weights such as 0.1 are off in their last bit.
constexpr double rounding = 1e-9;

double fraction_of(double done, double total) {
  return done + rounding >= total ? 1 : std::max(done, 0.0) / total;
}

}  // namespace

/// What most work never needs.
struct Meter::Seldom {
  std::stop_source source;
  NodeRef grace_timer;
  NodeRef deadline_timer;
  NodeRef silence_timer;
  std::vector<Meter*> steps;
  double step_weights = 0;
  double ended_step_units = 0;
  std::optional<Promise<void>> end;
  std::once_flag runtime_started;
  std::unique_ptr<Runtime> runtime;
  PoolRef own_service;
};

void retain(Meter& meter) noexcept { meter.refs_.fetch_add(1, std::memory_order_relaxed); }

void release(Meter& meter) noexcept {
  if (meter.refs_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete &meter;
}

MeterRef Meter::make(PoolCore* pool, std::string_view name, std::optional<Duration> max_silence) {
  auto meter = MeterRef::adopt(new Meter);
  meter->refs_.store(1, std::memory_order_relaxed);
  meter->pool_ = PoolRef{pool};
  if (!name.empty()) meter->name_ = name;
  if (max_silence) meter->max_silence_ = std::max(*max_silence, Duration{1});
  return meter;
}

Meter::~Meter() = default;

Meter::Seldom& Meter::seldom() {
  const std::scoped_lock lock{mutex_};
  if (!seldom_) seldom_ = std::make_unique<Seldom>();
  return *seldom_;
}

const Clock& Meter::clock() const noexcept {
  static const Clock machine;
  return pool_ ? pool_->core->clock() : machine;
}

PoolCore& Meter::service() {
  if (pool_) return pool_->core->service();
  Seldom& state = seldom();
  std::call_once(state.runtime_started, [&] {
    auto runtime = std::make_unique<Runtime>();
    state.own_service = PoolRef{&core_of(runtime->default_pool()).core->service()};
    const std::scoped_lock lock{mutex_};
    if (!has(ended)) state.runtime = std::move(runtime);
  });
  return *state.own_service;
}

void Meter::log(LogLevel level, std::string_view message) noexcept {
  if (pool_) return pool_->core->log(level, message);
  log_to_stderr(level, message);
}

std::string Meter::label() const { return name_.empty() ? "the task" : "task " + in_quotes(name_); }

/// Replaces the timer in `slot` with one that calls `f(*this)`, unless the work has ended.
template <class F>
void Meter::arm(NodeRef& slot, Duration delay, F f) {
  NodeRef timer = call_later(service(), delay, [self = MeterRef{this}, f] { f(*self); });
  {
    const std::scoped_lock lock{mutex_};
    if (!has(ended)) std::swap(slot, timer);
  }
  if (timer) abort(*timer);
}

void Meter::begin(std::optional<Duration> timeout) noexcept {
  const SteadyTime now = clock().steady();
  beat_.store(now, std::memory_order_relaxed);
  began_ = now;
  flags.fetch_or(begun);
  if (timeout) {
    const auto expire = [](Meter& self) {
      self.raise(overdue);
      self.request_stop(StopCause::deadline);
    };
    *timeout > Duration::zero() ? arm(timeout_timer_, *timeout, expire) : expire(*this);
  }
  if (const Duration limit = max_silence_; limit != Duration::zero()) watch_silence(limit);
}

void Meter::end(TaskState state) noexcept {
  const SteadyTime now = clock().steady();
  std::unique_lock lock{mutex_};
  state_ = state;
  ended_ = now;
  flags.fetch_or(ended);
  const NodeRef timeout = std::move(timeout_timer_);
  if (!seldom_) {
    lock.unlock();
    if (timeout) abort(*timeout);
    return;
  }
  const std::array timers{timeout, std::move(seldom_->grace_timer), std::move(seldom_->deadline_timer),
                          std::move(seldom_->silence_timer)};
  const auto awaited = std::exchange(seldom_->end, std::nullopt);
  auto runtime = std::move(seldom_->runtime);
  lock.unlock();
  for (const NodeRef& timer : timers) {
    if (timer) abort(*timer);
  }
  if (awaited) awaited->set_value();
  // A batch may end on a thread of its own runtime, which cannot join itself.
  if (runtime && has(composite)) std::thread{[last = std::move(runtime)] {}}.detach();
}

NodeRef Meter::at_end(std::function<void()> listener) {
  Seldom& state = seldom();
  const Promise<void> fresh;
  std::unique_lock lock{mutex_};
  if (!has(ended) && !state.end) state.end = fresh;
  // Once the work has ended, this is the future of `fresh`, which ends with this call.
  const Future<void> end = state.end.value_or(fresh).future();
  lock.unlock();
  return listen(end.node(), std::move(listener));
}

MeterRef Meter::add_step(double weight) {
  MeterRef step = make(pool_.get());
  step->parent_ = MeterRef{this};
  step->weight_ = weight;
  step->begin({});
  Seldom& state = seldom();
  const std::scoped_lock lock{mutex_};
  state.steps.push_back(step.get());
  state.step_weights += weight;
  return step;
}

void Meter::end_step(bool whole) noexcept {
  const double units = weight_ * (whole ? 1 : fraction());
  const std::scoped_lock lock{parent_->mutex_};
  std::erase(parent_->seldom_->steps, this);
  parent_->seldom_->ended_step_units += units;
}

void Meter::set_item(std::string_view item) {
  item = first_bytes(item, longest_item);
  const std::scoped_lock lock{mutex_};
  last_item_.assign(item);
}

void Meter::stamp() noexcept {
  const Clock& time = clock();
  const SteadyTime now = time.steady();
  const bool quick = now - beat_.load(std::memory_order_relaxed) < quick_gap;
  beat_.store(now, std::memory_order_relaxed);
  const std::uint32_t streak =
      quick ? std::min(streak_.load(std::memory_order_relaxed) + 1, quick_streak) : 0;
  streak_.store(streak, std::memory_order_relaxed);
  // A stall is judged by the heartbeat, so then it has to be exact.
  if (streak == quick_streak && max_silence_.load(std::memory_order_relaxed) == Duration::zero() &&
      !time.manual()) {
    unstamped.store(shared_readings, std::memory_order_relaxed);
  }
}

Meter::Count Meter::count() {
  const std::scoped_lock lock{mutex_};
  Count steps{0, {}};
  if (const std::int64_t total = total_.load(std::memory_order_relaxed); total >= 0) steps.total = total;
  if (!seldom_ || seldom_->step_weights == 0) return steps;
  if (!steps.total) steps.total = seldom_->step_weights;
  steps.done = seldom_->ended_step_units;
  for (Meter* step : seldom_->steps) steps.done += step->weight_ * step->fraction();
  return steps;
}

double Meter::fraction() {
  const Count steps = count();
  return steps.total ? fraction_of(static_cast<double>(done.load()) + steps.done, *steps.total) : 0;
}

Progress Meter::snapshot() {
  Progress progress;
  const Count steps = count();
  const std::int64_t own = done.load(std::memory_order_relaxed);
  const double units = static_cast<double>(own) + steps.done;
  progress.done = own + static_cast<std::int64_t>(steps.done + rounding);
  if (const std::int64_t total = total_.load(std::memory_order_relaxed); steps.total) {
    progress.total = total >= 0 ? total : static_cast<std::int64_t>(*steps.total + rounding);
    // Unrounded, 29 of 100 would be just below 29%.
    progress.percent = std::round(fraction_of(units, *steps.total) * 1e11) / 1e9;
  }

  Meter& top = root();
  top.unstamped.store(0, std::memory_order_relaxed);
  const SteadyTime beat = top.beat_.load(std::memory_order_relaxed);
  SteadyTime now = clock().steady();
  const Duration offset = clock().now().time_since_epoch() - now.time_since_epoch();
  const std::scoped_lock lock{top.mutex_};
  progress.last_item = top.last_item_;
  progress.state = top.state_;
  progress.overdue = top.has(overdue);
  if (!has(begun)) return progress;

  if (std::chrono::abs(offset - top.wall_offset_) > 1s) top.wall_offset_ = offset;
  progress.heartbeat = Instant{beat.time_since_epoch() + top.wall_offset_};
  if (top.has(ended)) {
    now = top.ended_;
  } else {
    const Duration limit = top.max_silence_;
    progress.stalled = limit != Duration::zero() && now - beat > limit;
    progress.unresponsive = top.has(interrupted);
  }
  const double seconds = std::chrono::duration<double>{now - began_}.count();
  if (seconds > 0) progress.rate = units / seconds;
  if (progress.percent == 100) {
    progress.remaining = Duration::zero();
  } else if (steps.total && progress.rate > 0) {
    constexpr double century = 100 * 365 * 86'400.0;
    progress.remaining =
        Duration{std::llround(std::min((*steps.total - units) / progress.rate, century) * 1e9)};
  }
  return progress;
}

bool Meter::request_stop(StopCause cause) noexcept {
  Seldom& state = seldom();
  {
    const std::scoped_lock lock{mutex_};
    if (has(ended)) return false;
    if (has(stop_requested)) return true;
    flags.fetch_or(stop_requested | static_cast<std::uint32_t>(cause) << cause_shift);
  }
  if (!has(composite)) {
    arm(state.grace_timer, service().core->options().grace, [](Meter& self) { self.interrupt(); });
  }
  const MeterRef keep{this};  // A callback may end the work.
  state.source.request_stop();
  return true;
}

void Meter::interrupt() noexcept {
  flags.fetch_or(interrupted);
  service().core->dispatcher().poke_all();
}

void Meter::throw_if_interrupted() {
  if (!has(interrupted)) return;
  mark_seen();
  throw Interrupted{label() + " was asked to stop, and did not within the grace period"};
}

std::stop_token Meter::token() { return seldom().source.get_token(); }

std::optional<StopCause> Meter::stop_cause() const noexcept {
  const std::uint32_t now = flags.load();
  if ((now & stop_requested) == 0) return std::nullopt;
  return static_cast<StopCause>(now >> cause_shift);
}

std::optional<StopCause> Meter::stopped_short() const noexcept {
  return has(seen) && !has(complete) ? stop_cause() : std::nullopt;
}

std::exception_ptr Meter::error_for(StopCause cause) const noexcept {
  if (cause == StopCause::deadline)
    return std::make_exception_ptr(Timeout{label() + " ran past its deadline"});
  return std::make_exception_ptr(
      Cancelled{label() + (cause == StopCause::shutdown ? " was stopped by a shutdown" : " was cancelled")});
}

void Meter::set_deadline(Duration span, OnDeadline action) {
  const auto expire = [action](Meter& self) {
    self.raise(overdue);
    if (action == OnDeadline::stop) {
      self.request_stop(StopCause::deadline);
    } else {
      self.log(LogLevel::warning, self.label() + " is past its deadline");
    }
  };
  if (span > Duration::zero()) return arm(seldom().deadline_timer, span, expire);
  arm(seldom().deadline_timer, {}, [](Meter&) {});
  expire(*this);
}

void Meter::set_max_silence(Duration span) {
  max_silence_ = std::max(span, Duration{1});
  unstamped = 0;
  stamp();
  watch_silence(max_silence_);
}

/// Logs each stall once. `Progress::stalled` does not depend on this timer.
void Meter::watch_silence(Duration delay) {
  const bool was_stalled = clock().steady() - beat_.load() > max_silence_.load();
  const SteadyTime known = was_stalled ? beat_.load() : SteadyTime::min();
  arm(seldom().silence_timer, std::max<Duration>(delay, 1ms), [known](Meter& self) {
    const SteadyTime beat = self.beat_;
    const Duration limit = self.max_silence_;
    const Duration silence = self.clock().steady() - beat;
    if (silence > limit && beat != known) {
      self.log(LogLevel::warning, self.label() + " has been silent for more than " + format_duration(limit));
    }
    self.watch_silence(silence > limit ? limit : limit - silence);
  });
}

}  // namespace taskwell::detail
