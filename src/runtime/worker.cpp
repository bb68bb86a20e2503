#include "runtime/worker.hpp"

#include <algorithm>
#include <climits>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

using namespace std::chrono_literals;
using RealClock = std::chrono::steady_clock;

constexpr std::size_t largest_batch = 512;
/// How long a batch should take. Order inside a pool is approximate by about this much.
constexpr Duration batch_time = 30us;
/// A worker is slow if its tasks take this long, or the shorter time and each of them blocks.
constexpr Duration slow_task = 100us;
constexpr Duration blocking_task = 10us;
/// How long a worker stays in one pool while another has no worker.
constexpr Duration turn = 250us;
/// How long an idle worker polls before it sleeps, and how often. Polling harder would only take the
/// inbox's cache line from the thread that is filling it.
constexpr Duration watch_time = 50us;
constexpr Duration watch_interval = 4us;
/// Awaited tasks nest this deep on one stack, and then go on on a fresh one.
constexpr unsigned frames_per_stack = 256;

}  // namespace

template <class Allowed>
Node* Worker::take(Allowed allowed) {
  TaskQueue& queue = seat->queue;
  if (Node* const node = queue.urgent() ? queue.pop_ranked(1, allowed) : nullptr) return node;
  while (allowed() && (queue.size_hint(lane) != 0 || queue.refill(lane, batch_, cursor_) != 0)) {
    if (Node* const node = queue.pop(lane, allowed)) return node;
  }
  return queue.pop_ranked(INT_MIN, allowed);
}

Node* Worker::take_first() {
  if (std::exchange(batch_pool_, seat) != seat) batch_ = 1;
  // Tasks that keep feeding this lane must not starve the others.
  if (seat->queue.size_hint(lane) != 0) seat->queue.refill(lane, 1, cursor_);
  return take([] { return true; });
}

void Worker::serve(Node& first) noexcept {
  const SteadyTime seated = RealClock::now();
  SteadyTime began = seated;
  run_entry(first);
  for (std::size_t ran = 1;;) {
    const Round round = run_round(ran);
    shelve_next();
    const SteadyTime now = RealClock::now();
    adapt(std::exchange(ran, 0), now - std::exchange(began, now));
    if (round == Round::must_leave) return;
    if (now - seated > turn && (dispatcher.crowded() || (slow && !measured_slow_))) return;

    if (round == Round::full) {
      const std::size_t own = seat->queue.size_hint(lane);
      if (seat->queue.refill(lane, own < batch_ ? batch_ - own : 1, cursor_) != 0) seat->announce();
      continue;
    }
    // While nothing is announced the queue is empty, and whoever sends the next task should find a watcher.
    do {
      Node* const node = watch(began);
      if (node == nullptr) return;
      run_entry(*node);
    } while (next_ == nullptr && seat->cover.load(std::memory_order_relaxed) == 0);
    ran = 1;
  }
}

Worker::Round Worker::run_round(std::size_t& ran) noexcept {
  PoolCore& pool = *seat;
  const auto allowed = [&] { return pool.attention_above() == 0 || !must_leave(); };
  for (; ran < batch_; ++ran) {
    Node* node = nullptr;
    if (pool.queue.urgent()) [[unlikely]] {
      shelve_next();
      node = pool.queue.pop_ranked(1, allowed);
    }
    if (node == nullptr && next_ != nullptr && allowed()) node = std::exchange(next_, nullptr);
    if (node == nullptr) node = pool.queue.pop(lane, allowed);
    if (node == nullptr) {
      // Short tasks that trickle in are left to gather for a moment. Long ones, or many, are not.
      const bool fetch = batch_ == 1 || ran == 0 || pool.queue.size_hint() >= batch_ / 2;
      if (!allowed()) return Round::must_leave;
      node = fetch ? take(allowed) : nullptr;
      if (node == nullptr) return Round::drained;
      if (pool.queue.size_hint(lane) != 0) pool.announce();
    }
    run_entry(*node);
  }
  return Round::full;
}

void Worker::adapt(std::size_t ran, Duration took) noexcept {
  if (ran == 0) return;
  const Duration each = took / static_cast<Duration::rep>(ran);
  measured_slow_ = each > slow_task;
  if (each > blocking_task && !measured_slow_) {
    const long before = std::exchange(times_blocked_, times_blocked());
    measured_slow_ = times_blocked_ - before >= static_cast<long>(ran);
  }
  const auto fits = static_cast<std::size_t>(batch_time / std::max(each, Duration{1}));
  batch_ = std::clamp<std::size_t>(fits, 1, std::min(largest_batch, std::max(batch_, 2 * ran)));
}

bool Worker::must_leave() const noexcept {
  std::size_t share = seat->own_running.load(std::memory_order_relaxed);
  for (const PoolCore* level = seat; level != nullptr; level = level->up()) {
    const std::uint32_t attention = level->attention.load(std::memory_order_relaxed);
    if ((attention & (PoolCore::held | PoolCore::crowded)) != 0) return true;
    if ((attention & PoolCore::contended) != 0 && share > level->poorest.load(std::memory_order_relaxed)) {
      return true;
    }
    share = level->running.load(std::memory_order_relaxed);
  }
  return false;
}

Node* Worker::watch(SteadyTime& now) noexcept {
  PoolCore& pool = *seat;
  const auto allowed = [&] { return pool.attention_above() == 0 || !must_leave(); };
  if (!dispatcher.may_poll()) return nullptr;
  const std::uint32_t cover = pool.cover.fetch_or(PoolCore::watched);
  if ((cover & PoolCore::watched) != 0) return nullptr;
  if ((cover & PoolCore::wanted) != 0) dispatcher.withdraw(pool);

  Node* node = nullptr;
  const SteadyTime began = now = RealClock::now();
  for (SteadyTime look = began + watch_interval; now - began < watch_time; now = RealClock::now()) {
    if (!allowed() || dispatcher.crowded()) break;
    const void* const awaited = pool.awaited.load(std::memory_order_acquire);
    if (awaited != nullptr || now >= look) {
      if (awaited != nullptr) {
        prefetch_to_write(awaited);
        pool.queue.prefetch(cursor_);
        pool.awaited.store(nullptr, std::memory_order_relaxed);
      }
      node = take(allowed);
      if (node != nullptr) break;
      look = now + watch_interval;
    }
  }
  pool.cover.fetch_and(~PoolCore::watched);
  if (!pool.queue.empty()) {
    pool.announce();
  } else if (node == nullptr) {
    pool.queue.shrink();
  }
  return node;
}

void Worker::run_entry(Node& node) noexcept {
  if ((node.state.load(std::memory_order_relaxed) & bits::detached) != 0) return run_posted(node);
  const std::uint32_t state = claim(node);
  if (phase_of(state) == bits::queued) [[likely]] {
    run_claimed(node, state);
  } else {
    seat->queue.dead_entry_dropped();
  }
  // The destructor of a value is user code.
  if (node.ops->drop_value != nullptr && node.refs.load(std::memory_order_relaxed) == 1) shelve_next();
  release(node);
}

void Worker::run_posted(Node& node) noexcept {
  const Frame frame{&node, seat, nullptr, 0};
  frame_ = &frame;
  executing.store(true, std::memory_order_relaxed);
  try {
    node.ops->run(node, nullptr);
    if (node.ops->drop_value != nullptr) node.ops->drop_value(node);
    count_success(*frame.pool);
  } catch (...) {
    frame.pool->failed.fetch_add(1, std::memory_order_relaxed);
    report_unobserved(frame.pool, std::current_exception(), {});
  }
  executing.store(false, std::memory_order_relaxed);
  frame_ = nullptr;
  deallocate(&node, node.ops->size);
}

void Worker::run_claimed(Node& node, std::uint32_t state) noexcept {
  const bool outermost = frame_ == nullptr;
  const Frame frame{&node, node.pool, frame_, outermost ? 0 : frame_->depth + 1};
  frame_ = &frame;
  if (outermost) executing.store(true, std::memory_order_relaxed);
  if ((state & bits::counted) != 0) node.pool->vacate();
  const std::uint32_t outcome = execute(node);
  if (phase_of(outcome) == bits::succeeded) count_success(*node.pool);
  if (outermost) {
    executing.store(false, std::memory_order_relaxed);
    takes_next_ = !node.pool->serial.load(std::memory_order_relaxed);
  }
  settle(node, outcome);
  takes_next_ = false;
  frame_ = frame.below;
}

void Worker::run_awaited(Node& node) noexcept {
  TaskQueue& queue = node.pool->queue;
  const bool unqueued = queue.take_back(lane_for(*node.pool), node);
  const std::uint32_t state = claim(node);
  const bool claimed = phase_of(state) == bits::queued;
  if (claimed && !unqueued) queue.entry_died();
  if (!claimed && unqueued) queue.dead_entry_dropped();

  if (claimed && (frame_->depth + 1) % frames_per_stack != 0) [[likely]] {
    run_claimed(node, state);
  } else if (claimed) {
    std::thread{[&] {
      thread_cache.worker = this;
      run_claimed(node, state);
    }}.join();
  }
  if (unqueued) release(node);
}

void Worker::count_success(PoolCore& pool) noexcept {
  if (&pool == seat) [[likely]] {
    successes.store(successes.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  } else {
    pool.succeeded.fetch_add(1, std::memory_order_relaxed);
  }
}

void Worker::queue_next() noexcept {
  Node& node = *std::exchange(next_, nullptr);
  if (seat->queue.push(lane, node)) {
    seat->announce();
  } else {
    discard_entry(node);
  }
}

PoolCore* Worker::lender_for(PoolCore& pool) const noexcept {
  for (PoolCore* level = &pool; level != nullptr; level = level->up()) {
    for (const Frame* frame = frame_; frame != nullptr; frame = frame->below) {
      for (const PoolCore* held = frame->pool; held != nullptr; held = held->up()) {
        if (held == level) return level;
      }
    }
  }
  return nullptr;
}

void Worker::begin_tracked(Node& node) noexcept {
  const std::scoped_lock lock{tracked_mutex_};
  tracked_.push_back(&node);
}

void Worker::end_tracked() noexcept {
  const std::scoped_lock lock{tracked_mutex_};
  tracked_.pop_back();
}

std::vector<NodeRef> Worker::tracked() {
  const std::scoped_lock lock{tracked_mutex_};
  return std::vector<NodeRef>(tracked_.begin(), tracked_.end());
}

}  // namespace taskwell::detail
