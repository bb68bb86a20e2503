#include <taskwell/any_future.hpp>

#include <taskwell/when.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"
#include "runtime/observer.hpp"
#include "runtime/wait.hpp"

namespace taskwell {
namespace detail {

TaskState task_state(std::uint32_t state) noexcept {
  constexpr std::array states{TaskState::waiting,  TaskState::waiting,   TaskState::queued,
                              TaskState::running,  TaskState::succeeded, TaskState::failed,
                              TaskState::cancelled};
  return states[phase_of(state)];
}

Progress progress_of(Node& node) {
  // The state is read first, so that an ended one comes with the final count.
  const std::uint32_t state = state_of(node);
  const Extra* const extra = node.extra;
  Progress progress;
  progress.state = TaskState::waiting;
  if (extra != nullptr && extra->meter) progress = extra->meter->snapshot();
  if (extra != nullptr && extra->delegate) progress = progress_of(*extra->delegate);
  if (has_ended(state) || (state & bits::external) == 0) {
    progress.state = task_state(state);
  } else if (progress.ended()) {
    progress.state = TaskState::running;
  }
  return progress;
}

bool request_stop(Node& node, StopCause cause) noexcept {
  const std::uint32_t state = state_of(node);
  if (has_ended(state)) return false;
  Extra* const extra = node.extra;
  Meter* const meter = extra != nullptr ? extra->meter.get() : nullptr;
  if ((state & bits::external) != 0 && extra != nullptr) {
    if (meter != nullptr) return meter->request_stop(cause);
    if (extra->delegate && request_stop(*extra->delegate, cause)) return true;
    if (!extra->abortable) return false;
  }
  const bool aborted =
      cause == StopCause::deadline
          ? abort(node, bits::failed,
                  std::make_exception_ptr(Timeout{"the deadline passed before the task started"}))
          : abort(node);
  return aborted || (meter != nullptr && meter->request_stop(cause));
}

Future<std::size_t> first_of(const std::vector<AnyFuture>& futures) {
  const auto first = [futures] {
    for (std::size_t i = 0; i < futures.size(); ++i) {
      if (futures[i].ready()) return i;
    }
    throw InvalidArgument{"when_any needs at least one future"};
  };
  return join(nodes_of(futures), first, bits::after_any | bits::always);
}

}  // namespace detail

void AnyFuture::throw_empty() {
  throw InvalidArgument{"the future is empty: it was never given a task, or was moved from"};
}

TaskState AnyFuture::state() const {
  const std::uint32_t now = bits();
  const bool composite = (now & detail::bits::external) != 0 && !detail::has_ended(now);
  return composite ? progress().state : detail::task_state(now);
}

bool AnyFuture::wait_until(SteadyTime deadline) const { return detail::wait(node(), deadline); }

bool AnyFuture::wait_for(Duration span) const {
  return ready() || (span > Duration::zero() && wait_until(later(std::chrono::steady_clock::now(), span)));
}

std::exception_ptr AnyFuture::error() const {
  if (detail::phase_of(bits()) <= detail::bits::succeeded) return nullptr;
  const std::exception_ptr stored = detail::observe_error(node());
  return stored ? stored : std::make_exception_ptr(Cancelled{"the task was cancelled"});
}

bool AnyFuture::request_stop(StopCause cause) const {
  // A listener may drop the very handle through which this was called.
  const detail::NodeRef keep{&node()};
  return detail::request_stop(*keep, cause);
}

Progress AnyFuture::progress() const { return detail::progress_of(node()); }

Subscription AnyFuture::observe(ProgressObserver observer, const ObserveOptions& options) const {
  detail::PoolCore* const pool = node().pool;
  const auto watch = detail::Observer::start(
      pool != nullptr ? &pool->core->service() : nullptr, [self = *this] { return self.progress(); },
      std::move(observer), options);
  return watch->subscription(detail::listen(node(), watch->finisher()));
}

void AnyFuture::mark_taken() const {
  if ((detail::set_bits(node(), detail::bits::taken) & detail::bits::taken) != 0) {
    throw Conflict{"the future's value can only be moved, and has already been taken"};
  }
}

}  // namespace taskwell
