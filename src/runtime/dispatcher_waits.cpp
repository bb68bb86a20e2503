// The dispatcher's side of waiting: for a node, for a seat, and for the whole runtime to be quiet.

#include <algorithm>

#include "runtime/core.hpp"
#include "runtime/dispatcher.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

/// How long a waiter of the default pool waits for a slot before it goes on without. The task that
/// took its slot may be blocked on a mutex that it holds.
constexpr Duration seat_patience = std::chrono::milliseconds{250};

bool is_full(const PoolCore& pool) noexcept { return pool.running + pool.returning >= pool.limit; }

template <class Test>
bool any_above(const PoolCore* pool, Test test) {
  for (; pool != nullptr; pool = pool->up()) {
    if (test(*pool)) return true;
  }
  return false;
}

}  // namespace

void Dispatcher::begin_wait(Wait& wait) {
  const std::scoped_lock lock{mutex_};
  // Whoever waits for a task on this stack now waits for the target too.
  for (const Frame* frame = wait.frames; wait.for_work && frame != nullptr; frame = frame->below) {
    if ((state_of(*frame->node) & bits::awaited) != 0) wake_waiters_of(frame->node);
  }
  waits_.push_back(&wait);
}

void Dispatcher::end_wait(const Wait& wait) noexcept {
  const std::scoped_lock lock{mutex_};
  std::erase(waits_, &wait);
}

void Dispatcher::sleep(Worker& worker, Wait& wait, SteadyTime deadline) {
  Lock lock{mutex_};
  if (!wait.poked) {
    wait.asleep = true;
    ++asleep_;
    asleep_for_work_ += wait.for_work ? 1 : 0;
    mark_slow(worker, true);
    dispatch();
    check_quiet();
    if (!wait.changed.wait_until(lock, deadline, [&] { return wait.poked; })) wake(wait);
  }
  wait.poked = false;
}

// The waker, not the sleeper, corrects the counts: the runtime must not look settled in between.
void Dispatcher::wake(Wait& wait) noexcept {
  wait.poked = true;
  if (!std::exchange(wait.asleep, false)) return;
  --asleep_;
  asleep_for_work_ -= wait.for_work ? 1 : 0;
  wait.changed.notify_one();
}

void Dispatcher::wake_waiters_of(const Node* node) noexcept {
  for (Wait* wait : waits_) {
    if (!wait->asleep || wait->seen.contains(node)) wake(*wait);
  }
}

void Dispatcher::poke(Wait& wait) noexcept {
  const std::scoped_lock lock{mutex_};
  wake(wait);
}

void Dispatcher::poke_waiters_of(const Node* node) noexcept {
  const std::scoped_lock lock{mutex_};
  wake_waiters_of(node);
}

void Dispatcher::poke_all() noexcept {
  const std::scoped_lock lock{mutex_};
  for (Wait* wait : waits_) wake(*wait);
}

void Dispatcher::interrupt() noexcept {
  interrupting_ = true;
  poke_all();
}

std::vector<std::pair<NodeRef, bool>> Dispatcher::awaited_by(const Node& node) {
  std::vector<std::pair<NodeRef, bool>> targets;
  const std::scoped_lock lock{mutex_};
  for (const Wait* wait : waits_) {
    for (const Frame* frame = wait->frames; wait->for_work && frame != nullptr; frame = frame->below) {
      if (frame->node == &node) targets.emplace_back(NodeRef{wait->target}, wait->timed);
    }
  }
  return targets;
}

const PoolCore* Dispatcher::lend(const Worker& worker, PoolCore& pool, bool only_if_full) {
  const std::scoped_lock lock{mutex_};
  const PoolCore* const lender = worker.lender_for(pool);
  if (lender == nullptr || (only_if_full && !any_above(lender, is_full))) return nullptr;
  if (any_above(&pool, [](const PoolCore& level) { return level.paused || level.throttled; })) return nullptr;
  for (const PoolCore* level = &pool; level != lender; level = level->up()) {
    if (is_full(*level)) return nullptr;
  }
  charge_rates(pool);
  if (lender != &pool) {
    tree_.take_slot(pool, lender);
    slots_changed();
  }
  return lender;
}

void Dispatcher::end_loan(PoolCore& pool, const PoolCore& lender) noexcept {
  if (&lender == &pool) return;
  change([&](PoolTree& tree) { tree.give_slot(pool, &lender); });
  if (pool.is_closing()) core_.retire_if_drained(pool);
}

bool Dispatcher::holds_up(const Worker& worker, PoolCore& pool) noexcept {
  const std::scoped_lock lock{mutex_};
  return any_above(worker.lender_for(pool), is_full);
}

void Dispatcher::give_up_seat(Worker& worker) noexcept {
  change([&](PoolTree&) {
    mark_slow(worker, true);
    leave_seat(worker);
  });
}

void Dispatcher::regain_seat(Worker& worker, PoolCore& pool) noexcept {
  Lock lock{mutex_};
  ++pool.returning;
  tree_.refresh(pool);
  seat_freed_.wait_for(lock, seat_patience, [&] { return pool.running < pool.limit; });
  --pool.returning;
  take_seat(worker, pool);
  slots_changed();
}

bool Dispatcher::is_quiet(Quiet kind) noexcept {
  if (busy_ != (kind == Quiet::settled ? asleep_ : 0) || !core_.timers().quiet()) return false;
  if (idle_.empty() && called_ == 0 && !may_add_thread()) return true;
  const bool throttle_counts = kind == Quiet::settled || core_.clock().manual();
  const auto is_held = [&](const PoolCore& pool) {
    return pool.paused || (throttle_counts && pool.throttled) || is_full(pool);
  };
  return std::all_of(tree_.pools().begin(), tree_.pools().end(), [&](const auto& entry) {
    PoolCore& pool = *entry.second;
    return pool.queue.size_hint() == 0 || any_above(&pool, is_held);
  });
}

void Dispatcher::check_quiet() noexcept {
  if (quiet_waiters_ != 0 && busy_ == asleep_) quiet_.notify_all();
}

void Dispatcher::notify_if_quiet() noexcept {
  const std::scoped_lock lock{mutex_};
  check_quiet();
}

bool Dispatcher::wait_until_quiet(Quiet kind, SteadyTime deadline) {
  Lock lock{mutex_};
  ++quiet_waiters_;
  const bool quiet = quiet_.wait_until(lock, deadline, [&] { return is_quiet(kind); });
  --quiet_waiters_;
  return quiet;
}

}  // namespace taskwell::detail
