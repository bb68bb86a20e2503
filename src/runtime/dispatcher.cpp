#include "runtime/dispatcher.hpp"

#include <algorithm>

#include "runtime/core.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {

Dispatcher::Dispatcher(Core& core)
    : core_(core), cpus_(cpu_count()), may_poll_(cpus_ > 1 && !core.clock().manual()), allowed_(cpus_) {}

void Dispatcher::announce(PoolCore& pool) noexcept {
  const std::scoped_lock lock{mutex_};
  if ((pool.cover.fetch_or(PoolCore::wanted) & PoolCore::wanted) != 0) return;
  tree_.refresh(pool);
  dispatch();
}

void Dispatcher::withdraw(PoolCore& pool) noexcept {
  const std::scoped_lock lock{mutex_};
  pool.cover.fetch_and(~PoolCore::wanted);
  tree_.refresh(pool);
  dispatch();
}

void Dispatcher::withdraw_if_empty(PoolCore& pool) noexcept {
  if (pool.queue.size_hint() == 0) pool.cover.fetch_and(~PoolCore::wanted);
  if (pool.cover.load() == 0 && !pool.queue.empty()) pool.cover.fetch_or(PoolCore::wanted);
  tree_.refresh(pool);
}

void Dispatcher::stop_polling() noexcept {
  const std::scoped_lock lock{mutex_};
  may_poll_ = false;
  dispatch();
}

// One worker is called at a time. It calls the next once it has a seat, if there is still an offer.
void Dispatcher::dispatch() noexcept {
  if (tree_.has_offer() && called_ == 0 && !stopping_) {
    if (active() < allowed_) {
      call_worker();
    } else {
      alert_monitor();
    }
  }
  const bool now = tree_.has_offer() || busy_ - slow_ > allowed_;
  if (now != crowded()) crowded_.store(now, std::memory_order_relaxed);
}

void Dispatcher::slots_changed() noexcept {
  dispatch();
  for (Wait* wait : waits_) {
    if (!wait->asleep || wait->stalled) wake(*wait);
  }
  seat_freed_.notify_all();
  check_quiet();
}

bool Dispatcher::serve_offers(Worker& worker, Lock& lock) noexcept {
  bool served = false;
  while (tree_.has_offer() && (worker.slow || busy_ - slow_ <= allowed_)) {
    PoolCore& pool = tree_.pick();
    take_seat(worker, pool);
    Node* const first = worker.take_first();
    if (first != nullptr && phase_of(state_of(*first)) == bits::queued) charge_rates(pool);
    withdraw_if_empty(pool);
    if (first != nullptr) {
      slots_changed();
      lock.unlock();
      worker.serve(*first);
      lock.lock();
      mark_slow(worker, worker.measured_slow());
      served = true;
    }
    leave_seat(worker);
    if (pool.is_closing()) {
      PoolRef closing{&pool};
      slots_changed();
      lock.unlock();
      core_.retire_if_drained(pool);
      closing = {};
      lock.lock();
    }
  }
  return served;
}

void Dispatcher::take_seat(Worker& worker, PoolCore& pool) noexcept {
  // A serial pool's batch must stay in one lane, and this gives its only worker the same one each time.
  auto* const least = std::min_element(pool.lane_users.begin() + TaskQueue::inboxes, pool.lane_users.end());
  ++*least;
  worker.seat = &pool;
  worker.lane = static_cast<unsigned>(least - pool.lane_users.begin());
  worker.successes_before_seat = worker.successes;
  tree_.take_slot(pool);
}

void Dispatcher::leave_seat(Worker& worker) noexcept {
  PoolCore& pool = *std::exchange(worker.seat, nullptr);
  --pool.lane_users.at(worker.lane);
  pool.succeeded += worker.successes - worker.successes_before_seat;
  tree_.give_slot(pool);
  withdraw_if_empty(pool);
}

void Dispatcher::charge_rates(PoolCore& pool) noexcept {
  for (PoolCore* level = &pool; level != nullptr; level = level->up()) {
    if (!level->options.rate) continue;
    const PoolRate rate = *level->options.rate;
    const SteadyTime now = core_.clock().steady();
    std::deque<SteadyTime>& starts = level->recent_starts;
    while (!starts.empty() && later(starts.front(), rate.period) <= now) starts.pop_front();
    starts.push_back(now);
    if (starts.size() < rate.count) continue;
    level->throttled = true;
    tree_.refresh(*level);
    call_later(core_.service(), rate.period - (now - starts.front()), [this, throttled = PoolRef{level}] {
      change([&](PoolTree& tree) {
        throttled->throttled = false;
        tree.refresh(*throttled);
      });
    });
  }
}

void Dispatcher::mark_slow(Worker& worker, bool slow) noexcept {
  if (worker.slow == slow) return;
  worker.slow = slow;
  slow_ = slow ? slow_ + 1 : slow_ - 1;
}

}  // namespace taskwell::detail
