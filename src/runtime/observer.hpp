#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <taskwell/detail/node.hpp>
#include <taskwell/progress.hpp>
#include <taskwell/subscription.hpp>

namespace taskwell::detail {

/// Samples one piece of work for one observer. Each sample is a task in the service pool, so an observer
/// that is slow holds up only its own next sample.
class Observer : public std::enable_shared_from_this<Observer> {
 public:
  using Sampler = std::function<Progress()>;

  /// With no pool, only the first and the final value are delivered, on the threads that cause them.
  static std::shared_ptr<Observer> start(PoolCore* pool, Sampler sampler, ProgressObserver observer,
                                         const ObserveOptions& options);

  /// To be called once the sampler gives the final value.
  [[nodiscard]] std::function<void()> finisher();
  /// Ending it also cancels `listener`, the node that would call the finisher.
  Subscription subscription(NodeRef listener);

  Observer(PoolCore* pool, Sampler sampler, ProgressObserver observer, const ObserveOptions& options)
      : pool_(pool), options_(options), sampler_(std::move(sampler)), observer_(std::move(observer)) {}

 private:
  void sample_soon();
  void sample(bool only_final);
  [[nodiscard]] bool is_news(const Progress& now) const;
  void stop();

  const PoolRef pool_;
  const ObserveOptions options_;
  /// Held during a call, in which the observer may end its own subscription.
  std::recursive_mutex mutex_;
  Sampler sampler_;
  ProgressObserver observer_;
  std::optional<Progress> last_;
  NodeRef next_sample_;
  bool calling_ = false;
  bool over_ = false;
};

}  // namespace taskwell::detail
