#include "runtime/observer.hpp"

#include <cmath>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"

namespace taskwell::detail {

std::shared_ptr<Observer> Observer::start(PoolCore* pool, Sampler sampler, ProgressObserver observer,
                                          const ObserveOptions& options) {
  if (options.interval <= Duration::zero()) throw InvalidArgument{"an observer's interval must be above 0"};
  if (!observer) throw InvalidArgument{"the observer is empty"};
  auto self = std::make_shared<Observer>(pool, std::move(sampler), std::move(observer), options);
  self->sample_soon();
  return self;
}

std::function<void()> Observer::finisher() {
  return [self = shared_from_this()] { self->sample_soon(); };
}

Subscription Observer::subscription(NodeRef listener) {
  return Subscription{[self = shared_from_this(), listener = std::move(listener)] {
    abort(*listener);
    const std::scoped_lock lock{self->mutex_};
    if (!self->calling_) self->sample(true);
    self->stop();
  }};
}

void Observer::sample_soon() {
  if (!pool_ || pool_->queue.sealed()) return sample(false);
  follow(make_node([self = shared_from_this()] { self->sample(false); }), pool_.get(), nullptr, {});
}

void Observer::sample(bool only_final) {
  const std::scoped_lock lock{mutex_};
  if (over_) return;
  const Progress now = sampler_();
  if (only_final && !now.ended()) return;
  if (is_news(now)) {
    last_ = now;
    calling_ = true;
    try {
      observer_(now);
    } catch (...) {
      report_unobserved(pool_.get(), std::current_exception(), "progress observer");
    }
    calling_ = false;
  }
  if (over_ || now.ended()) return stop();
  if (!pool_) return;
  const TaskOptions later{.delay = options_.interval};
  next_sample_ =
      follow(make_node([self = shared_from_this()] { self->sample(false); }), pool_.get(), &later, {});
}

bool Observer::is_news(const Progress& now) const {
  if (!last_ || now.state != last_->state || now.stalled != last_->stalled ||
      now.unresponsive != last_->unresponsive || now.overdue != last_->overdue) {
    return true;
  }
  if (const double step = options_.percent_step; step > 0 && now.percent && last_->percent) {
    return std::floor(*now.percent / step) != std::floor(*last_->percent / step);
  }
  return now.done != last_->done || now.total != last_->total || now.percent != last_->percent ||
         now.last_item != last_->last_item;
}

void Observer::stop() {
  over_ = true;
  if (const NodeRef next = std::move(next_sample_)) abort(*next);
  sampler_ = nullptr;
  if (!calling_) observer_ = nullptr;
}

}  // namespace taskwell::detail
