#pragma once

// The queued tasks of one pool.
//
// A thread outside the pool pushes to one of the inboxes. A worker pushes to the lane of its seat, and
// moves batches there from other lanes; so all that it has taken stays open to the other workers.
// Tasks with a priority wait in one heap. A node that is cancelled, or run by its waiter, stays behind
// as a dead entry, which is dropped when it is reached or swept.
//
// Invariant: an entry is in exactly one lane, since a move holds both locks. `empty` takes the lock
// of each lane in use, so a flag that was stored before it is seen by any push that it misses.

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "runtime/lane.hpp"

namespace taskwell::detail {

class TaskQueue {
 public:
  static constexpr unsigned inboxes = 8;
  static constexpr unsigned lane_count = 32;

  /// Returns false once the queue is sealed.
  bool push(unsigned lane, Node& node) {
    use(lane);
    const std::scoped_lock lock{lanes_[lane].mutex};
    if (sealed()) return false;
    lanes_[lane].push(&node);
    return true;
  }
  bool push_ranked(int priority, Node& node);

  /// The first node of a lane. `allowed` is asked under the lock, so it sees whatever the pusher saw.
  template <class Allowed>
  Node* pop(unsigned lane, Allowed allowed) noexcept {
    if (lanes_[lane].size() == 0) return nullptr;
    const std::scoped_lock lock{lanes_[lane].mutex};
    return lanes_[lane].size() != 0 && allowed() ? lanes_[lane].pop() : nullptr;
  }

  /// The node of highest priority, if that is at least `least`.
  template <class Allowed>
  Node* pop_ranked(int least, Allowed allowed) noexcept {
    if (ranked_size_.load(std::memory_order_relaxed) == 0) return nullptr;
    const std::scoped_lock lock{ranked_mutex_};
    return !ranked_.empty() && ranked_.front().priority >= least && allowed() ? pop_top() : nullptr;
  }

  /// Whether a task with a priority above 0 waits.
  [[nodiscard]] bool urgent() const noexcept { return urgent_.load(std::memory_order_relaxed); }

  /// Removes a node that was pushed lately.
  bool take_back(unsigned lane, const Node& node) noexcept {
    const std::scoped_lock lock{lanes_[lane].mutex};
    return lanes_[lane].take_back(&node);
  }

  /// Moves up to `most` nodes to `lane` from the next lane after `cursor` that has any, and returns how many.
  std::size_t refill(unsigned lane, std::size_t most, unsigned& cursor);

  void prefetch(unsigned lane) const noexcept { prefetch_to_write(&lanes_[lane]); }
  [[nodiscard]] std::size_t size_hint(unsigned lane) const noexcept { return lanes_[lane].size(); }
  /// All entries, dead ones too, without taking a lock.
  [[nodiscard]] std::size_t size_hint() const noexcept;
  [[nodiscard]] bool empty() noexcept;
  [[nodiscard]] std::size_t live_size() noexcept;

  /// Counts an entry as dead, and sweeps when most are. Call it with no lock held.
  void entry_died() noexcept;
  void dead_entry_dropped() noexcept { dead_.fetch_sub(1, std::memory_order_relaxed); }

  [[nodiscard]] bool sealed() const noexcept { return sealed_.load(); }
  /// Refuses all later pushes, and hands over every entry.
  [[nodiscard]] std::vector<Node*> seal();
  bool seal_if_empty() noexcept;
  void shrink() noexcept;

 private:
  struct Ranked {
    int priority;
    std::uint64_t order;
    Node* node;

    bool operator<(const Ranked& other) const noexcept {
      return priority != other.priority ? priority < other.priority : order > other.order;
    }
  };

  class LockAll;

  void use(unsigned lane) noexcept {
    if ((used_.load() >> lane & 1U) == 0) [[unlikely]] {
      used_.fetch_or(1U << lane);
    }
  }
  Node* pop_top() noexcept;
  void ranked_changed() noexcept;
  template <class Take>
  std::vector<Node*> remove_if(Take take);

  std::array<Lane, lane_count> lanes_;

  // Read for each task and seldom written.
  alignas(cache_line) std::atomic<std::uint32_t> used_{0};
  std::atomic<bool> sealed_{false};
  std::atomic<bool> urgent_{false};

  alignas(cache_line) SpinLock ranked_mutex_;
  std::vector<Ranked> ranked_;
  std::uint64_t ranked_order_ = 0;
  std::atomic<std::size_t> ranked_size_{0};

  /// Below 0 for a moment when an entry is dropped before its death is counted.
  alignas(cache_line) std::atomic<std::int64_t> dead_{0};
};

}  // namespace taskwell::detail
