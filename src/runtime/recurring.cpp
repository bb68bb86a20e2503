#include <taskwell/recurring.hpp>

#include <algorithm>
#include <deque>
#include <mutex>

#include <taskwell/text.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"

namespace taskwell {
namespace detail {
namespace {

using namespace std::chrono_literals;

/// Timers follow monotonic time, so the wall clock is looked at this often for jumps.
constexpr Duration look_interval = 1s;
/// A step back of less than this is just waited out.
constexpr Duration least_jump = 1s;
/// A run that is later than this leaves a gap, which still counts as unserved if the clock returns to it.
constexpr Duration least_gap = 1h;
constexpr std::size_t stretches_kept = 64;

}  // namespace

/// One `every`. It has a timer or a run in progress, which keeps it alive, until it is over.
class Recurrence : public std::enable_shared_from_this<Recurrence> {
 public:
  Recurrence(PoolCore& pool, Recurring::Next next, std::function<AnyFuture()> launch)
      : pool_(&pool), clock_(pool.core->clock()), next_(std::move(next)), launch_(std::move(launch)) {}

  void start() {
    if ((pool_->gate & (PoolCore::closing | PoolCore::shutting_down)) != 0) pool_->refuse();
    const std::scoped_lock lock{mutex_};
    offset_ = offset();
    due_ = first_after(clock_.now());
    // `post` takes no reference to the pool, which would be unsafe inside the clock's listener.
    moves_ = clock_.on_move([service = &pool_->core->service(), weak = weak_from_this()] {
      try {
        post(make_node([weak] {
               if (const auto self = weak.lock()) self->look();
             }),
             *service);
      } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): the runtime is gone
      }
    });
    look();
  }

  bool cancel() {
    std::unique_lock lock{mutex_};
    const bool live = due_.has_value();
    const AnyFuture run = run_;
    end();
    lock.unlock();
    if (run.valid()) run.cancel();
    return live;
  }

  std::optional<Instant> next_run() {
    const std::scoped_lock lock{mutex_};
    return pool_->queue.sealed() ? std::nullopt : due_;
  }

 private:
  /// Wall time whose instants have been served, both ends included.
  struct Stretch {
    Instant first;
    Instant last;
  };

  [[nodiscard]] Duration offset() const {
    return clock_.now().time_since_epoch() - clock_.steady().time_since_epoch();
  }

  std::optional<Instant> first_after(Instant after) const {
    for (;;) {
      const std::optional<Instant> next = next_(after);
      if (!next) return next;
      if (*next <= after)
        throw InvalidArgument{"a schedule's next() must give an instant after the one it is asked about"};
      const auto served = std::find_if(served_.begin(), served_.end(), [&](const Stretch& stretch) {
        return stretch.first <= *next && *next <= stretch.last;
      });
      if (served == served_.end()) return next;
      after = served->last;
    }
  }

  /// Runs `step`, and ends the recurrence if the schedule throws.
  template <class Step>
  void guarded(Step step) {
    const std::scoped_lock lock{mutex_};
    try {
      if (due_ && !pool_->is_closing() && !pool_->queue.sealed()) step();
      if (due_ && !pool_->is_closing() && !pool_->queue.sealed()) return;
    } catch (...) {
      report_unobserved(pool_.get(), std::current_exception(), "schedule");
    }
    end();
  }

  void look() {
    guarded([this] {
      if (run_.valid()) return;
      if (timer_) abort(*timer_);
      const Instant now = clock_.now();
      if (const Duration before = std::exchange(offset_, offset()); offset_ < before - least_jump) {
        due_ = first_after(now);
        gap_ = true;
      }
      if (!due_) return;
      if (*due_ <= now) return fire();
      const Duration left = clock_.manual() ? *due_ - now : std::min<Duration>(*due_ - now, look_interval);
      const TaskOptions options{.delay = left};
      timer_ = follow(make_node([self = shared_from_this()] { self->look(); }), &pool_->core->service(),
                      &options, {});
    });
  }

  void fire() {
    if (std::exchange(gap_, false)) served_.push_back({*due_, *due_});
    if (served_.size() > stretches_kept) served_.pop_front();
    served_.back().last = *due_;
    try {
      run_ = launch_();
    } catch (const Refused&) {
      // A full pool costs this run. A closed one ends the recurrence.
      if ((pool_->gate & (PoolCore::closing | PoolCore::shutting_down)) != 0) return end();
      pool_->core->log(LogLevel::warning,
                       "a recurring task was skipped: " + message_of(std::current_exception()));
      return plan_next();
    }
    const AnyFuture run = run_;
    listen(run.node(), [self = shared_from_this()] { self->plan_next(); });
  }

  void plan_next() {
    guarded([this] {
      run_ = {};
      const Instant now = clock_.now();
      gap_ = now - *due_ > least_gap;
      // Counting from the planned instant keeps an interval from drifting.
      due_ = first_after(*due_);
      if (due_ && *due_ < now) due_ = first_after(now);
      look();
    });
  }

  void end() {
    due_.reset();
    run_ = {};
    if (const NodeRef timer = std::move(timer_)) abort(*timer);
    moves_.reset();
    launch_ = nullptr;
  }

  const PoolRef pool_;
  Clock& clock_;
  const Recurring::Next next_;
  /// A run that has already ended calls its listener at once, on the thread that holds this.
  std::recursive_mutex mutex_;
  std::function<AnyFuture()> launch_;
  std::optional<Instant> due_;
  Duration offset_{};
  std::deque<Stretch> served_;
  bool gap_ = true;
  NodeRef timer_;
  AnyFuture run_;
  Subscription moves_;
};

}  // namespace detail

Recurring::Recurring(const Pool& pool, Next next, std::function<AnyFuture()> launch)
    : state_(
          std::make_shared<detail::Recurrence>(detail::core_of(pool), std::move(next), std::move(launch))) {
  state_->start();
}

bool Recurring::cancel() const { return state_ && state_->cancel(); }

std::optional<Instant> Recurring::next_run() const { return state_ ? state_->next_run() : std::nullopt; }

}  // namespace taskwell
