#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <taskwell/when.hpp>

namespace taskwell {

/// A batch halts at its timeout, at a stop request, and with `fail_fast` at the first item that does not
/// succeed. Items that have not started are then cancelled, and the batch ends once the running ones have.
struct BatchOptions {
  /// For the whole batch, from its start.
  std::optional<Duration> timeout{};
  bool fail_fast = false;
  /// Whether a timeout or a failure also asks the running items to stop. A stop request always does.
  bool stop_running = false;
  /// Is told the total and each item that has run, and stops the batch when it is asked to stop.
  Context* context = nullptr;
  int priority = 0;
  /// For `for_each`: is given each error, on the caller's thread. Without it they count as unobserved.
  std::function<void(std::size_t index, const std::exception_ptr&)> on_error{};
};

/// How the items of a `for_each` ended.
struct BatchCounts {
  std::size_t succeeded = 0;
  std::size_t failed = 0;
  std::size_t cancelled = 0;
};

namespace detail {

class BatchState;

/// Feeds items to a batch, from one thread.
class BatchFeed {
 public:
  /// A `streaming` batch forgets items that have ended.
  BatchFeed(PoolCore* pool, const BatchOptions& options, std::optional<std::size_t> size, bool streaming);
  BatchFeed(const BatchFeed&) = delete;
  BatchFeed& operator=(const BatchFeed&) = delete;
  /// If feeding was cut short by an exception, stops the items and waits for them.
  ~BatchFeed();

  /// Starts a node fresh from `make_node` as an item; a halted batch cancels it.
  NodeRef start(Node& node);
  void add(const AnyFuture& item);
  /// Blocks while a streaming batch has too many unfinished items. False once it has halted.
  [[nodiscard]] bool wait_for_room();
  /// Says that no more items come. The future ends with the batch.
  Future<void> close();
  /// Closes a streaming batch and waits for it.
  BatchCounts finish();

  [[nodiscard]] const std::shared_ptr<BatchState>& state() const noexcept { return state_; }

 private:
  std::shared_ptr<BatchState> state_;
  bool closed_ = false;
};

std::optional<std::size_t> failed_index(const BatchState& state);
/// A promise that stands for the batch behind `end`.
template <class T>
Promise<T> promise_for(const Future<void>& end) {
  Promise<T> promise{end.node().pool};
  promise.delegate_to(end.node(), false);
  return promise;
}

}  // namespace detail

/// The future of a batch. `get` gives the ended future of each item, in order, which holds that item's
/// value or error. If the batch halted, `get` throws the Timeout, the Cancelled or the item's own exception.
template <class T>
class Batch : public Future<std::vector<Future<T>>> {
 public:
  using Items = std::vector<Future<T>>;

  /// For the runtime.
  Batch(detail::BatchFeed& feed, Items items)
      : state_(feed.state()), items_(std::make_shared<const Items>(std::move(items))) {
    const Future<void> end = feed.close();
    const auto promise = detail::promise_for<Items>(end);
    end.on_complete([promise, items = items_](const Future<void>& ended) {
      if (ended.state() != TaskState::succeeded) return promise.fail_like(ended.node());
      promise.set_value(*items);
    });
    Future<Items>::operator=(promise.future());
  }

  /// The items at any time, also after a halt: `state()` tells which were done.
  [[nodiscard]] const Items& items() const noexcept { return *items_; }

  /// The item that failed first, if any has.
  [[nodiscard]] std::optional<std::size_t> failed_index() const { return detail::failed_index(*state_); }

  /// Waits, then gives a vector of the values (nothing for void), or throws the first error.
  auto values() const {
    this->require_success();
    return detail::values_of(*items_);
  }

 private:
  std::shared_ptr<detail::BatchState> state_;
  std::shared_ptr<const Items> items_;
};

/// Makes a batch of work that has already been started.
template <class T>
Batch<T> wait_all(std::vector<Future<T>> futures, const BatchOptions& options = {}) {
  detail::PoolCore* pool = nullptr;
  for (const Future<T>& future : futures) {
    detail::PoolCore* const own = future.node().pool;
    if (pool == nullptr) pool = own;
  }
  detail::BatchFeed feed{pool, options, futures.size(), false};
  for (const Future<T>& future : futures) feed.add(future);
  return {feed, std::move(futures)};
}

}  // namespace taskwell
