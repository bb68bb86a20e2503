#include "runtime/timers.hpp"

#include <algorithm>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

constexpr std::int64_t timer_sweep_step = 256;
constexpr std::size_t firing_batch = 256;

bool is_dead(const Node& node) noexcept { return phase_of(state_of(node)) != bits::delayed; }

}  // namespace

Timers::Timers(Core& core) : core_(core), waker_(core.clock()) {}

void Timers::start() {
  const std::scoped_lock lock{mutex_};
  start_locked();
}

void Timers::start_locked() {
  if (!thread_.joinable() && !stopping_) thread_ = std::thread{[this] { run(); }};
}

bool Timers::add(Duration delay, Node& node) {
  const SteadyTime due = later(core_.clock().steady(), delay);
  const std::scoped_lock lock{mutex_};
  if (node.pool->queue.sealed()) return false;
  start_locked();
  heap_.push_back({due, order_++, &node});
  std::push_heap(heap_.begin(), heap_.end());
  size_.store(heap_.size(), std::memory_order_relaxed);
  if (due < wakes_at_) {
    wakes_at_ = due;
    waker_->wake();
  }
  return true;
}

void Timers::entry_died() noexcept {
  const std::int64_t dead = dead_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (dead > 0 && dead % timer_sweep_step == 0 &&
      static_cast<std::size_t>(dead) * 2 >= size_.load(std::memory_order_relaxed)) {
    sweep();
  }
}

void Timers::sweep() noexcept {
  std::vector<Node*> dead;
  {
    const std::scoped_lock lock{mutex_};
    std::erase_if(heap_, [&](const Entry& entry) {
      if (!is_dead(*entry.node)) return false;
      dead.push_back(entry.node);
      return true;
    });
    if (!std::is_heap(heap_.begin(), heap_.end())) std::make_heap(heap_.begin(), heap_.end());
    size_.store(heap_.size(), std::memory_order_relaxed);
  }
  drop(dead);
}

void Timers::drop(const std::vector<Node*>& dead) noexcept {
  dead_.fetch_sub(static_cast<std::int64_t>(dead.size()), std::memory_order_relaxed);
  for (Node* node : dead) release(*node);
}

Node* Timers::pop() noexcept {
  std::pop_heap(heap_.begin(), heap_.end());
  Node* const node = heap_.back().node;
  heap_.pop_back();
  size_.store(heap_.size(), std::memory_order_relaxed);
  return node;
}

std::vector<NodeRef> Timers::list(const PoolCore& pool) {
  std::vector<NodeRef> nodes;
  const std::scoped_lock lock{mutex_};
  if (pool.delayed == 0) return nodes;
  for (const Entry& entry : heap_) {
    if (entry.node->pool == &pool && !is_dead(*entry.node)) nodes.emplace_back(entry.node);
  }
  return nodes;
}

std::optional<SteadyTime> Timers::next_due() {
  std::vector<Node*> dead;
  std::unique_lock lock{mutex_};
  while (!heap_.empty() && is_dead(*heap_.front().node)) dead.push_back(pop());
  const auto due = heap_.empty() ? std::nullopt : std::optional{heap_.front().due};
  lock.unlock();
  drop(dead);
  return due;
}

bool Timers::quiet() noexcept {
  const std::scoped_lock lock{mutex_};
  if (firing_) return false;
  if (heap_.empty() || heap_.front().due > core_.clock().steady()) return true;
  // The thread tells the dispatcher after each round, so make sure that there is one.
  waker_->wake();
  return false;
}

void Timers::run() noexcept {
  name_this_thread(core_.options().thread_name + "-timer");
  std::vector<Node*> due;
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    const SteadyTime now = core_.clock().steady();
    while (!heap_.empty() && heap_.front().due <= now && due.size() < firing_batch) due.push_back(pop());
    firing_ = !due.empty();
    const SteadyTime next = wakes_at_ = heap_.empty() ? SteadyTime::max() : heap_.front().due;
    lock.unlock();
    if (due.empty()) {
      core_.dispatcher().notify_if_quiet();
      waker_->sleep_until(next);
    }
    for (Node* node : due) {
      if (!end_delay(*node)) dead_.fetch_sub(1, std::memory_order_relaxed);
    }
    due.clear();
    lock.lock();
  }
  firing_ = false;
}

void Timers::stop() noexcept {
  std::unique_lock lock{mutex_};
  stopping_ = true;
  waker_->wake();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  sweep();
  waker_.reset();
}

}  // namespace taskwell::detail
