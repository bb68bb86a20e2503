#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <thread>
#include <vector>

#include "runtime/pool_core.hpp"
#include "runtime/thread_cache.hpp"

namespace taskwell::detail {

class Dispatcher;

/// A task on a worker's stack. Those above the first are run by a waiter, and are in the same tree of pools.
struct Frame {
  Node* node;
  PoolCore* pool;
  const Frame* below;
  unsigned depth;
};

/// One thread of a runtime. It takes a seat, which is a slot of one pool, and runs many tasks under it.
class Worker {
 public:
  explicit Worker(Dispatcher& owner) : dispatcher(owner) {}

  /// Takes one entry from the seat's queue, whatever the pool's attention says.
  [[nodiscard]] Node* take_first();
  /// Runs `first` and further tasks, until the queue stays empty or the seat is needed elsewhere.
  void serve(Node& first) noexcept;

  /// Runs an awaited node above the current task, unless someone else has claimed it. The caller holds
  /// a reference to it, and a slot for it.
  void run_awaited(Node& node) noexcept;

  /// Keeps a successor of the task that has just ended, to run it without queueing it.
  bool take_as_next(Node& node) noexcept {
    if (!takes_next_ || node.pool != seat) return false;
    takes_next_ = false;
    next_ = &node;
    return true;
  }
  /// Queues that successor after all. No other worker can see it, so this must come before any user code.
  void shelve_next() noexcept {
    takes_next_ = false;
    if (next_ != nullptr) queue_next();
  }

  [[nodiscard]] const Frame* frame() const noexcept { return frame_; }
  /// The innermost of `pool` and its ancestors in which a task on this stack holds a slot.
  [[nodiscard]] PoolCore* lender_for(PoolCore& pool) const noexcept;
  /// Whether the last tasks took so long that this thread is not worth a core of its own.
  [[nodiscard]] bool measured_slow() const noexcept { return measured_slow_; }

  // The running tasks that can be asked to stop. `tracked` is thread-safe.
  void begin_tracked(Node& node) noexcept;
  void end_tracked() noexcept;
  [[nodiscard]] std::vector<NodeRef> tracked();

  Dispatcher& dispatcher;

  // Written by this worker alone.
  std::atomic<std::uint64_t> successes{0};
  std::atomic<bool> executing{false};

  // Written by this worker with the dispatcher's mutex held.
  PoolCore* seat = nullptr;
  unsigned lane = 0;
  std::uint64_t successes_before_seat = 0;

  // Guarded by the dispatcher's mutex; `slow` may be read without it.
  enum class Status { called, busy, idle };
  Status status = Status::called;
  std::atomic<bool> slow{false};
  /// `successes` at the monitor's last look, if the worker has been busy since.
  std::optional<std::uint64_t> sampled;
  std::condition_variable call;
  std::list<Worker>::iterator place;
  std::thread thread;

 private:
  enum class Round { full, drained, must_leave };

  Round run_round(std::size_t& ran) noexcept;
  template <class Allowed>
  Node* take(Allowed allowed);
  /// Polls for a task for a moment, unless another worker does. Keeps `now` up to date.
  [[nodiscard]] Node* watch(SteadyTime& now) noexcept;
  [[nodiscard]] bool must_leave() const noexcept;
  void adapt(std::size_t ran, Duration took) noexcept;
  void run_entry(Node& node) noexcept;
  void run_posted(Node& node) noexcept;
  void run_claimed(Node& node, std::uint32_t state) noexcept;
  void count_success(PoolCore& pool) noexcept;
  void queue_next() noexcept;

  const Frame* frame_ = nullptr;
  Node* next_ = nullptr;
  bool takes_next_ = false;
  bool measured_slow_ = false;
  long times_blocked_ = 0;
  /// How many tasks to take at once. It grows only while they are short.
  std::size_t batch_ = 1;
  const PoolCore* batch_pool_ = nullptr;
  unsigned cursor_ = 0;

  SpinLock tracked_mutex_;
  std::vector<Node*> tracked_;
};

/// The lane in which the calling thread queues tasks for `pool`.
inline unsigned lane_for(const PoolCore& pool) noexcept {
  if (pool.serial.load(std::memory_order_relaxed)) return 0;
  const Worker* const worker = thread_cache.worker;
  return worker != nullptr && worker->seat == &pool ? worker->lane : thread_number() % TaskQueue::inboxes;
}

}  // namespace taskwell::detail
