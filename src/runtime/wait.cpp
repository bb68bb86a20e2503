// Waiting for a node. A worker lends its slots by running the awaited work itself, as a function call
// would: it searches what the target depends on, runs what it can, and sleeps until that changes.

#include "runtime/wait.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include <taskwell/error.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

using namespace std::chrono_literals;
using RealClock = std::chrono::steady_clock;

/// About what it costs to put a thread to sleep and wake it.
constexpr Duration spin_time = 20us;

bool ended(const Node& node) noexcept { return has_ended(state_of(node)); }

bool spin_for(const Node& target, SteadyTime deadline) noexcept {
  PoolCore* const pool = target.pool;
  const std::uint32_t state = state_of(target);
  if (pool == nullptr || phase_of(state) == bits::delayed || !pool->core->dispatcher().may_poll())
    return false;
  if (phase_of(state) != bits::running) pool->awaited.store(&target, std::memory_order_release);
  for (const SteadyTime until = std::min(deadline, RealClock::now() + spin_time); RealClock::now() < until;) {
    if (ended(target)) return true;
  }
  return false;
}

bool wait_outside(Node& target, SteadyTime deadline) {
  if (spin_for(target, deadline)) return true;
  struct Signal {
    std::mutex mutex;
    std::condition_variable changed;
  };
  const auto signal = std::make_shared<Signal>();
  const NodeRef listener = listen(target, [signal] {
    {
      const std::scoped_lock lock{signal->mutex};
    }
    signal->changed.notify_one();
  });
  std::unique_lock lock{signal->mutex};
  const bool over = signal->changed.wait_until(lock, deadline, [&] { return ended(target); });
  lock.unlock();
  if (!over) abort(*listener);
  return over;
}

Meter* meter_of(const Frame& frame) noexcept {
  return frame.node->extra != nullptr ? frame.node->extra->meter.get() : nullptr;
}

class Waiter {
 public:
  Waiter(Worker& worker, Node& target, SteadyTime deadline, WaitFor what)
      : worker_(worker), dispatcher_(worker.dispatcher), target_(target), deadline_(deadline) {
    wait_->target = &target;
    wait_->frames = worker.frame();
    wait_->timed = deadline != SteadyTime::max();
    wait_->for_work = what == WaitFor::work;
    dispatcher_.begin_wait(*wait_);
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (listener_) abort(*listener_);
    dispatcher_.end_wait(*wait_);
    if (seat_given_up_ != nullptr) dispatcher_.regain_seat(worker_, *seat_given_up_);
  }

  bool run() {
    while (!ended(target_)) {
      if (wait_->for_work) check_interruption();
      if (wait_->timed && RealClock::now() >= deadline_) return false;
      if (wait_->for_work && seat_given_up_ == nullptr && help()) continue;
      sleep();
    }
    return true;
  }

 private:
  struct Step {
    Node* node;
    /// The wait may end without this node.
    bool optional;
    bool expanded = false;
  };

  void check_interruption() const {
    if (Meter* const meter = meter_of(*wait_->frames)) meter->throw_if_interrupted();
    if (dispatcher_.interrupting()) throw Interrupted{"the runtime is being destroyed"};
  }

  void sleep() {
    if (!listener_) {
      listener_ = listen(target_, [wait = wait_, pool = PoolRef{wait_->frames->pool}] {
        pool->core->dispatcher().poke(*wait);
      });
    }
    if (wait_->for_work && seat_given_up_ == nullptr && worker_.seat->shares_slots) {
      seat_given_up_ = worker_.seat;
      dispatcher_.give_up_seat(worker_);
      wait_->seen.clear();
      wait_->stalled = false;
    }
    dispatcher_.sleep(worker_, *wait_, deadline_);
  }

  /// Walks what the target depends on, prerequisites first, and runs what it can. Returns whether it did.
  bool help() {
    wait_->seen.clear();
    wait_->stalled = false;
    bool ran = false;
    add(target_, wait_->timed);
    while (!steps_.empty() && !ended(target_)) {
      const Step step = steps_.back();
      if (!step.expanded && !ended(*step.node)) {
        steps_.back().expanded = true;
        expand(*step.node, step.optional);
        continue;
      }
      steps_.pop_back();
      if (phase_of(state_of(*step.node)) != bits::queued || !try_run(step)) continue;
      ran = true;
      check_interruption();
      if (wait_->timed && RealClock::now() >= deadline_) break;
    }
    steps_.clear();
    visited_.clear();
    return ran || ended(target_);
  }

  void add(Node& node, bool optional) {
    if (!wait_->seen.insert(&node).second) return;
    visited_.emplace_back(&node);
    steps_.push_back({&node, optional});
  }

  /// Adds what `node` waits for, and asks to be told when that changes.
  void expand(Node& node, bool optional) {
    const bool lendable = node.pool != nullptr && worker_.lender_for(*node.pool) != nullptr;
    std::vector<NodeRef> sources;
    sources.reserve(node.edge_count);
    const std::uint32_t state = lock(node);
    if (phase_of(state) == bits::waiting) {
      for (const Edge& edge : edges_of(node)) {
        if (edge.source != nullptr) sources.emplace_back(edge.source);
      }
      if (const Extra* const extra = node.extra) {
        sources.insert(sources.end(), extra->parts.begin(), extra->parts.end());
        if (extra->delegate) sources.push_back(extra->delegate);
      }
    }
    unlock(node, state | bits::awaited | (lendable ? bits::wanted : 0));

    if (phase_of(state) == bits::running) return follow_running(node, optional);
    // The last one added is looked at first.
    std::reverse(sources.begin(), sources.end());
    for (const NodeRef& source : sources) add(*source, optional || (state & bits::after_any) != 0);
  }

  void follow_running(const Node& node, bool optional) {
    for (const Frame* frame = wait_->frames; frame != nullptr; frame = frame->below) {
      if (frame->node != &node) continue;
      if (optional) return;
      throw Conflict{"a task cannot wait for itself, or for work that waits for it"};
    }
    for (const auto& [target, timed] : dispatcher_.awaited_by(node)) add(*target, optional || timed);
  }

  bool try_run(const Step& step) {
    Node& node = *step.node;
    if (worker_.lender_for(*node.pool) == nullptr) return false;
    // A waiter that may have to return early runs only what could not run otherwise.
    const bool only_if_full = step.optional || meter_of(*wait_->frames) != nullptr;
    const PoolCore* const lender = dispatcher_.lend(worker_, *node.pool, only_if_full);
    if (lender == nullptr) {
      wait_->stalled = true;
      return false;
    }
    worker_.run_awaited(node);
    dispatcher_.end_loan(*node.pool, *lender);
    return true;
  }

  Worker& worker_;
  Dispatcher& dispatcher_;
  Node& target_;
  const SteadyTime deadline_;
  /// Shared with the listener, which may still be running when the wait is over.
  const std::shared_ptr<Wait> wait_ = std::make_shared<Wait>();
  NodeRef listener_;
  PoolCore* seat_given_up_ = nullptr;
  std::vector<Step> steps_;
  /// Held for one walk, so that no address in `seen` is given to another node meanwhile.
  std::vector<NodeRef> visited_;
};

[[gnu::noinline]] bool wait_slowly(Worker* worker, Node& target, SteadyTime deadline, WaitFor what) {
  notify_deferred();
  if (worker != nullptr) worker->shelve_next();
  if (ended(target)) return true;
  if (worker == nullptr || worker->frame() == nullptr) return wait_outside(target, deadline);
  return Waiter{*worker, target, deadline, what}.run();
}

}  // namespace

bool wait(Node& target, SteadyTime deadline, WaitFor what) {
  Worker* const worker = thread_cache.worker;
  const Frame* const frame = worker != nullptr ? worker->frame() : nullptr;
  // Fork and join: the child is still queued in the waiter's own pool.
  if (frame != nullptr && frame->pool == target.pool && phase_of(state_of(target)) == bits::queued &&
      deadline == SteadyTime::max() && what == WaitFor::work && frame->node->extra == nullptr &&
      (target.pool->attention_above() & PoolCore::held) == 0) {
    worker->shelve_next();
    worker->run_awaited(target);
    if (ended(target)) return true;
  }
  return wait_slowly(worker, target, deadline, what);
}

void wait_despite_interruption(Node& target) noexcept {
  try {
    wait(target);
  } catch (const Error&) {
    wait(target, SteadyTime::max(), WaitFor::nothing_else);
  }
}

}  // namespace taskwell::detail
