#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <taskwell/clock.hpp>
#include <taskwell/detail/make_node.hpp>

#include "base/waker.hpp"

namespace taskwell::detail {

class Core;

/// The delayed nodes of one runtime, in a heap, and the thread that releases them. Cancelling a node
/// does not look for its entry: dead entries are swept when they are the greater part. Thread-safe.
class Timers {
 public:
  explicit Timers(Core& core);

  /// Starts the thread, unless it runs. Throws if the system has none to give.
  void start();
  /// Takes the node's travelling reference, unless it throws or returns false for a sealed pool.
  bool add(Duration delay, Node& node);
  /// Counts an entry as dead. Call it with no lock held.
  void entry_died() noexcept;
  /// The nodes of `pool` that are still delayed.
  [[nodiscard]] std::vector<NodeRef> list(const PoolCore& pool);
  [[nodiscard]] std::optional<SteadyTime> next_due();
  /// Whether no timer is due or being fired.
  [[nodiscard]] bool quiet() noexcept;
  /// Ends the thread. Every pool must be sealed, and its delayed nodes cancelled.
  void stop() noexcept;

 private:
  struct Entry {
    SteadyTime due;
    std::uint64_t order;
    Node* node;

    bool operator<(const Entry& other) const noexcept {
      return due != other.due ? due > other.due : order > other.order;
    }
  };

  void start_locked();
  void run() noexcept;
  Node* pop() noexcept;
  void sweep() noexcept;
  void drop(const std::vector<Node*>& dead) noexcept;

  Core& core_;
  std::mutex mutex_;
  std::vector<Entry> heap_;
  std::uint64_t order_ = 0;
  SteadyTime wakes_at_ = SteadyTime::max();
  bool firing_ = false;
  bool stopping_ = false;
  std::atomic<std::size_t> size_{0};
  std::atomic<std::int64_t> dead_{0};
  std::optional<Waker> waker_;
  std::thread thread_;
};

/// Calls `f` on the timer thread after `delay`, unless the result is aborted first. It must be brief.
template <class F>
NodeRef call_later(PoolCore& pool, Duration delay, F&& f) {
  const TaskOptions options{.delay = std::max(delay, Duration{1})};
  return follow(make_node(std::forward<F>(f), 0, bits::immediate), &pool, &options, {});
}

}  // namespace taskwell::detail
