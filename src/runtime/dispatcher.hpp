#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/pool_tree.hpp"
#include "runtime/wait.hpp"
#include "runtime/worker.hpp"

namespace taskwell::detail {

/// Matches workers with pools. One mutex guards the tree, the workers and their waits; it is taken when a
/// worker changes its seat or sleeps, never for each task. No user code runs under it.
///
/// About one worker for each CPU is kept active. One that is stuck in a long task is marked slow, by
/// itself or by the monitor, and no longer counts, so another is called in its place.
class Dispatcher {
 public:
  explicit Dispatcher(Core& core);

  // Seats: dispatcher.cpp.

  /// Notes that `pool` has work, and finds it a worker.
  void announce(PoolCore& pool) noexcept;
  /// Forgets that, as a watcher has taken over.
  void withdraw(PoolCore& pool) noexcept;

  /// Calls `f(tree)` under the mutex, then acts on whatever it changed.
  template <class F>
  auto change(F f) {
    const std::scoped_lock lock{mutex_};
    const AfterChange after{*this};
    return f(tree_);
  }
  /// Calls `f(tree, workers)` under the mutex.
  template <class F>
  auto inspect(F f) {
    const std::scoped_lock lock{mutex_};
    return f(std::as_const(tree_), workers_);
  }

  /// Whether a pool is short of a worker, or too many are active. A hint.
  [[nodiscard]] bool crowded() const noexcept { return crowded_.load(std::memory_order_relaxed); }
  /// Whether it pays to spin for a moment before sleeping.
  [[nodiscard]] bool may_poll() const noexcept { return may_poll_.load(std::memory_order_relaxed); }
  void stop_polling() noexcept;

  // Waiting: dispatcher_waits.cpp.

  void begin_wait(Wait& wait);
  void end_wait(const Wait& wait) noexcept;
  /// Sleeps until `wait` is poked or `deadline` passes.
  void sleep(Worker& worker, Wait& wait, SteadyTime deadline);
  void poke(Wait& wait) noexcept;
  /// Pokes the waits that depend on `node`, which may be gone.
  void poke_waiters_of(const Node* node) noexcept;
  void poke_all() noexcept;
  /// The targets for which the running `node` waits, each with whether that wait has a deadline.
  [[nodiscard]] std::vector<std::pair<NodeRef, bool>> awaited_by(const Node& node);

  /// Takes the slots that a task of `pool` needs beyond those on the worker's stack. Returns the pool
  /// that lends the rest, or null if the task may not start now.
  [[nodiscard]] const PoolCore* lend(const Worker& worker, PoolCore& pool, bool only_if_full);
  void end_loan(PoolCore& pool, const PoolCore& lender) noexcept;
  /// Whether the worker holds a slot of a full pool that tasks of `pool` need.
  [[nodiscard]] bool holds_up(const Worker& worker, PoolCore& pool) noexcept;
  void give_up_seat(Worker& worker) noexcept;
  void regain_seat(Worker& worker, PoolCore& pool) noexcept;

  enum class Quiet { idle, settled };
  /// See `Runtime::wait_idle` and `wait_settled`. Returns false at `deadline`.
  bool wait_until_quiet(Quiet kind, SteadyTime deadline = SteadyTime::max());
  void notify_if_quiet() noexcept;
  /// From now on every wait for work throws Interrupted.
  void interrupt() noexcept;
  [[nodiscard]] bool interrupting() const noexcept { return interrupting_.load(); }

  // Threads: threads.cpp.

  /// Joins the workers and the monitor. Every pool must be sealed.
  void stop() noexcept;

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct AfterChange {
    Dispatcher& dispatcher;
    ~AfterChange() { dispatcher.slots_changed(); }
  };

  [[nodiscard]] std::size_t active() const noexcept { return busy_ - slow_ + called_; }
  void dispatch() noexcept;
  void slots_changed() noexcept;
  bool serve_offers(Worker& worker, Lock& lock) noexcept;
  void take_seat(Worker& worker, PoolCore& pool) noexcept;
  void leave_seat(Worker& worker) noexcept;
  void withdraw_if_empty(PoolCore& pool) noexcept;
  void charge_rates(PoolCore& pool) noexcept;
  void mark_slow(Worker& worker, bool slow) noexcept;

  void wake(Wait& wait) noexcept;
  void wake_waiters_of(const Node* node) noexcept;
  [[nodiscard]] bool is_quiet(Quiet kind) noexcept;
  void check_quiet() noexcept;

  [[nodiscard]] bool may_add_thread() const noexcept;
  void call_worker() noexcept;
  void run_worker(Worker& worker, std::size_t number) noexcept;
  bool rest(Worker& worker, Lock& lock, bool nap);
  void alert_monitor() noexcept;
  void run_monitor() noexcept;

  Core& core_;
  const std::size_t cpus_;
  alignas(cache_line) std::atomic<bool> crowded_{false};
  std::atomic<bool> may_poll_;
  std::atomic<bool> interrupting_{false};

  alignas(cache_line) std::mutex mutex_;
  PoolTree tree_;
  std::list<Worker> workers_;
  /// A worker that has left, until the next one to leave joins it.
  std::list<Worker> retired_;
  std::vector<Worker*> idle_;
  /// Counts as called although it sleeps; see `rest`.
  Worker* napper_ = nullptr;
  std::size_t threads_started_ = 0;
  /// Workers that are seated or in a task, those of them that are slow, and those on their way.
  std::size_t busy_ = 0;
  std::size_t slow_ = 0;
  std::size_t called_ = 0;
  /// How many may be active: the CPU count, or more while the monitor keeps finding slow workers.
  std::size_t allowed_;
  bool stopping_ = false;
  /// Why the last thread could not be started, for the monitor to log.
  std::string start_failure_;

  std::vector<Wait*> waits_;
  /// Workers that sleep in a wait and have not been poked, and those of them that wait for work.
  std::size_t asleep_ = 0;
  std::size_t asleep_for_work_ = 0;
  std::condition_variable seat_freed_;
  std::size_t quiet_waiters_ = 0;
  std::condition_variable quiet_;

  bool monitoring_ = false;
  std::condition_variable monitor_call_;
  std::thread monitor_;
};

}  // namespace taskwell::detail
