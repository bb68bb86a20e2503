#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <taskwell/pool.hpp>

#include "runtime/extra.hpp"
#include "runtime/task_queue.hpp"

namespace taskwell::detail {

class Core;

/// A pool's place in a list of pools that have work and a free slot. It moves without allocating.
struct Offer {
  explicit Offer(PoolCore* pool) : unlisted{pool}, place(unlisted.begin()) {}

  std::list<PoolCore*> unlisted;
  std::list<PoolCore*>::iterator place;
};

/// The state behind a Pool. It lives as long as a handle or a node refers to it, and keeps the
/// runtime's Core alive.
struct PoolCore {  // NOLINT(clang-analyzer-optin.performance.Padding): grouped by cache line
  /// Bits of `attention`: why a worker must look up between two tasks.
  static constexpr std::uint32_t held = 1;       ///< Paused, or each start needs the dispatcher's leave.
  static constexpr std::uint32_t crowded = 2;    ///< Above its limit, or a waiter wants its slot back.
  static constexpr std::uint32_t contended = 4;  ///< Full, and a member with less than `poorest` has work.

  /// Bits of `gate`: why new work must be looked at.
  static constexpr std::uint32_t bounded = 1;
  static constexpr std::uint32_t closing = 2;
  static constexpr std::uint32_t shutting_down = 4;  ///< Takes work only from the runtime's own tasks.

  /// Bits of `cover`: who answers for the queue. Whoever pushes and finds neither tells the dispatcher.
  static constexpr std::uint32_t wanted = 1;   ///< The dispatcher knows that there may be work.
  static constexpr std::uint32_t watched = 2;  ///< An idle worker is polling.

  PoolCore(std::shared_ptr<Core> owner, std::string pool_name, PoolOptions declared, unsigned number);

  /// The attention bits of this pool and all its ancestors.
  [[nodiscard]] std::uint32_t attention_above() const noexcept {
    std::uint32_t all = 0;
    for (const PoolCore* pool = this; pool != nullptr; pool = pool->up()) {
      all |= pool->attention.load(std::memory_order_relaxed);
    }
    return all;
  }
  [[nodiscard]] PoolCore* up() const noexcept { return parent.load(std::memory_order_acquire); }
  /// Whether this is `other` or a pool inside it, by name.
  [[nodiscard]] bool within(const PoolCore& other) const noexcept;
  [[nodiscard]] bool is_closing() const noexcept { return (gate.load() & closing) != 0; }

  /// Call it after a push.
  void announce() noexcept {
    if (cover.load() == 0) announce_slowly();
  }

  /// Lets a new task through the gate, or throws Refused. Returns true if it took a place of the capacity.
  /// It waits for no place once `give_up` is set; whoever sets that calls `turn_away_waiters`.
  bool admit(WhenFull when_full, const std::atomic<bool>* give_up);
  /// Gives such a place back.
  void vacate() noexcept;
  /// Wakes every caller that waits for a place.
  void turn_away_waiters() noexcept;
  [[noreturn]] void refuse() const;

  // Fixed, or read for each task and seldom written.
  const std::shared_ptr<Core> core;
  const unsigned serial_number;
  /// The default pool: any task may use the slot of one that waits.
  bool shares_slots = false;
  /// The limit is 1, so all submitters share an inbox and order is exact.
  std::atomic<bool> serial{false};
  std::atomic<std::uint32_t> attention{0};
  std::atomic<std::uint32_t> gate{0};
  std::atomic<PoolCore*> parent{nullptr};
  std::atomic<std::size_t> poorest{0};
  std::atomic<StopCause> closed_by{StopCause::cancel};

  alignas(cache_line) std::atomic<std::uint32_t> cover{0};
  /// A queued task that a thread or a chain is waiting for, so that the watcher does not let a batch build
  /// up. The watcher only prefetches it.
  std::atomic<const void*> awaited{nullptr};
  TaskQueue queue;

  alignas(cache_line) std::atomic<std::int64_t> refs{0};
  std::atomic<std::int64_t> delayed{0};
  /// Workers keep their own count of successes while they have a seat.
  std::atomic<std::uint64_t> succeeded{0};
  std::atomic<std::uint64_t> failed{0};
  std::atomic<std::uint64_t> cancelled{0};
  /// Unfinished tasks that have a prerequisite outside this pool, where closing would not reach them.
  Roster<&Extra::place_among_guests> guests;

  /// Keeps `Core::service` valid. Empty in the service pool itself.
  PoolRef service;
  const std::string name;
  /// As declared, without the handler.
  PoolOptions options;

  // The rest is guarded by the dispatcher's mutex; the atomics may be read without it.
  alignas(cache_line) std::size_t limit;
  /// Slots held in this pool and below, and by this pool's own tasks.
  std::atomic<std::size_t> running{0};
  std::atomic<std::size_t> own_running{0};
  /// Waiters that gave their slot up and want one again.
  std::size_t returning = 0;
  bool paused = false;
  /// The rate is used up for now.
  bool throttled = false;
  bool retired = false;
  std::deque<SteadyTime> recent_starts;
  std::vector<PoolCore*> children;
  /// The children that can start a task, and this pool itself if it may have one queued.
  std::list<PoolCore*> offers;
  Offer offer_to_parent{this};
  Offer own_offer{this};
  std::array<std::uint32_t, TaskQueue::lane_count> lane_users{};
  std::shared_ptr<const ErrorHandler> on_error;
  NodeRef expiry;
  std::vector<Promise<void>> when_retired;

 private:
  void announce_slowly() noexcept;

  std::mutex room_mutex_;
  std::size_t admitted_ = 0;
  std::deque<Promise<void>> room_waiters_;
};

}  // namespace taskwell::detail
