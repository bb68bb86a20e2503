#include "runtime/lifecycle.hpp"

#include <taskwell/context.hpp>
#include <taskwell/error.hpp>

#include "runtime/core.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {

/// An ended node whose successors are told later, when the stack has unwound.
struct Deferred : Cached {
  Deferred* next;
  NodeRef node;
};

namespace {

/// Beyond this, chains of any length continue in a loop instead of on the stack.
constexpr unsigned deepest_nesting = 16;

void notify_now(Node& node) noexcept {
  Edge* in_order = nullptr;
  for (Edge* edge = std::exchange(node.successors, nullptr); edge != nullptr;) {
    Edge* const next = edge->next;
    prefetch_to_write(edge->owner);
    // Nodes that were made one after another lie one after another, so this is likely to be needed soon.
    prefetch_to_write(reinterpret_cast<const std::byte*>(edge) + 8 * cache_line);
    prefetch_to_write(reinterpret_cast<const std::byte*>(edge) + 9 * cache_line);
    edge->next = in_order;
    in_order = std::exchange(edge, next);
  }
  while (in_order != nullptr) fire(*std::exchange(in_order, in_order->next), node);
}

void notify(Node& node) noexcept {
  ThreadCache& cache = thread_cache;
  if (cache.notifying >= deepest_nesting) [[unlikely]] {
    cache.to_notify =
        new Deferred{{}, cache.to_notify, NodeRef{&node}};  // NOLINT(bugprone-unhandled-exception-at-new)
    return;
  }
  ++cache.notifying;
  notify_now(node);
  if (cache.to_notify != nullptr) notify_deferred();
  --cache.notifying;
}

void count_end(const Node& node, std::uint32_t state, std::uint32_t phase) noexcept {
  if ((state & (bits::immediate | bits::external)) != 0) return;
  (phase == bits::failed ? node.pool->failed : node.pool->cancelled).fetch_add(1, std::memory_order_relaxed);
}

/// Ends a node that was in `state` until the caller claimed it, and has not run.
void discard(Node& node, std::uint32_t state, std::uint32_t phase, const std::exception_ptr& error) noexcept {
  if (node.ops->drop_body != nullptr) node.ops->drop_body(node);
  if ((state & bits::counted) != 0) node.pool->vacate();
  settle(node, store_error(node, phase, error));
}

void leave_timers(PoolCore& pool) noexcept {
  pool.delayed.fetch_sub(1);
  if (pool.is_closing()) pool.core->retire_if_drained(pool);
}

void run_immediately(Node& node, std::uint32_t state) noexcept {
  unlock(node, with_phase(state, bits::running));
  if (Worker* const worker = thread_cache.worker) worker->shelve_next();
  settle(node, execute(node));
  release(node);
}

void enqueue(Node& node, std::uint32_t state) noexcept {
  PoolCore& pool = *node.pool;
  Worker* const worker = thread_cache.worker;
  const int priority = node.extra != nullptr ? node.extra->priority : 0;
  unlock(node, with_phase(state, bits::queued));
  if (priority == 0 && worker != nullptr && (state & bits::wanted) == 0 && worker->take_as_next(node)) return;

  const bool changes_pool = node.edge_count != 0 && worker != nullptr && worker->seat != &pool;
  const PoolRef keep{&pool};  // Once pushed, the node may be gone at any moment.
  if (!(priority == 0 ? pool.queue.push(lane_for(pool), node) : pool.queue.push_ranked(priority, node))) {
    return discard_entry(node);
  }
  pool.announce();
  if (changes_pool) pool.awaited.store(&node, std::memory_order_release);
  if ((state & bits::wanted) != 0) pool.core->dispatcher().poke_waiters_of(&node);
}

void dispatch(Node& node, std::uint32_t state) noexcept {
  if ((state & bits::immediate) != 0) {
    run_immediately(node, state);
  } else {
    enqueue(node, state);
  }
}

[[gnu::noinline]] std::uint32_t execute_tracked(Node& node, Extra& extra) noexcept {
  Meter& meter = *extra.meter;
  Worker* const worker = node.pool != nullptr ? node.pool->core->own_worker() : nullptr;
  meter.begin(extra.timeout);
  if (worker != nullptr) {
    worker->begin_tracked(node);
    if (node.pool->queue.sealed()) meter.request_stop(node.pool->closed_by);
  }

  std::uint32_t outcome = bits::succeeded | bits::has_value;
  const auto stopped = [&](StopCause cause) {
    extra.error = meter.error_for(cause);
    return cause == StopCause::deadline ? bits::failed : bits::cancelled;
  };
  const auto threw = [&](bool about_a_stop) {
    const auto cause = about_a_stop ? meter.stop_cause() : std::nullopt;
    return cause ? stopped(*cause) : store_error(node, bits::failed, std::current_exception());
  };
  try {
    Context context{meter};
    node.ops->run(node, &context);
    if (const auto cause = meter.stopped_short()) outcome = stopped(*cause) | bits::has_value;
  } catch (const Interrupted&) {
    outcome = threw(true);
  } catch (const Cancelled&) {
    outcome = threw(true);
  } catch (...) {
    outcome = threw(false);
  }
  if (worker != nullptr) worker->end_tracked();
  return outcome;
}

[[gnu::noinline]] void settle_with_extra(Node& node, Extra& extra, std::uint32_t outcome) noexcept {
  if (extra.meter) extra.meter->end(task_state(outcome));
  if (extra.named) node.pool->core->named().remove(node);
  if (extra.guest) node.pool->guests.remove(node);
  const std::uint32_t state = lock(node);
  const std::vector<NodeRef> parts = std::move(extra.parts);
  unlock(node, with_phase(state, 0) | outcome);
  if (node.successors != nullptr) notify(node);
  if (extra.guest && node.pool->is_closing()) node.pool->core->retire_if_drained(*node.pool);
}

void free_node(Node& node) noexcept {
  PoolCore* const pool = node.pool;
  deallocate(&node, node.ops->size + node.edge_count * sizeof(Edge));
  if (pool != nullptr) release(*pool);
}

[[gnu::noinline]] void destroy_contents(Node& node) noexcept {
  const std::uint32_t state = state_of(node);
  if (phase_of(state) == bits::failed && (state & bits::observed) == 0) {
    const Meter* const meter = node.extra != nullptr ? node.extra->meter.get() : nullptr;
    report_unobserved(node.pool, observe_error(node), meter != nullptr ? meter->name() : std::string_view{});
  }
  if ((state & bits::has_error) != 0) node.payload<std::exception_ptr>().~exception_ptr();
  if ((state & bits::has_value) != 0 && node.ops->drop_value != nullptr) node.ops->drop_value(node);
  delete node.extra;
  free_node(node);
}

}  // namespace

void notify_deferred() noexcept {
  while (Deferred* const first = thread_cache.to_notify) {
    thread_cache.to_notify = first->next;
    notify_now(*first->node);
    delete first;
  }
}

void make_ready(Node& node, std::uint32_t state) noexcept {
  if (node.extra == nullptr || node.extra->delay <= Duration::zero()) [[likely]] {
    return dispatch(node, state);
  }
  begin_delay(node, state, node.extra->delay);
}

void begin_delay(Node& node, std::uint32_t state, Duration delay) noexcept {
  const PoolRef pool{node.pool};
  pool->delayed.fetch_add(1);
  unlock(node, with_phase(state, bits::delayed));
  try {
    if (pool->core->timers().add(delay, node)) return;
    abort(node);
  } catch (...) {
    abort(node, bits::failed, std::current_exception());
  }
  release(node);
}

bool end_delay(Node& node) noexcept {
  const std::uint32_t state = lock(node);
  if (phase_of(state) != bits::delayed) {
    unlock(node, state);
    release(node);
    return false;
  }
  const PoolRef pool{node.pool};
  dispatch(node, state);
  leave_timers(*pool);
  return true;
}

void fire(Edge& edge, Node& source) noexcept {
  Node& node = *edge.owner;
  const std::uint32_t outcome = phase_of(state_of(source));
  const std::uint32_t state = lock(node);
  edge.source = nullptr;
  const bool last = --node.pending == 0;
  if (phase_of(state) != bits::waiting) [[unlikely]] {
    unlock(node, state);
    if (last) release(node);
    return;
  }
  const bool passes = outcome == bits::succeeded ||
                      (state & (outcome == bits::failed ? bits::despite_failure : bits::despite_cancel)) != 0;
  if (!last) {
    if (passes && (state & bits::after_any) == 0) return unlock(node, state);
    retain(node);  // The travelling reference stays with the other edges.
  }
  if (passes) return make_ready(node, state);
  unlock(node, with_phase(state, bits::running));
  discard(node, state, outcome, observe_error(source));
  release(node);
}

void drop_edge(Edge& edge) noexcept {
  Node& node = *edge.owner;
  const std::uint32_t state = lock(node);
  edge.source = nullptr;
  const bool last = --node.pending == 0;
  unlock(node, state);
  if (last) release(node);
}

std::uint32_t execute(Node& node) noexcept {
  if (node.extra != nullptr && node.extra->meter) return execute_tracked(node, *node.extra);
  try {
    node.ops->run(node, nullptr);
    return bits::succeeded | bits::has_value;
  } catch (...) {
    return store_error(node, bits::failed, std::current_exception());
  }
}

void settle(Node& node, std::uint32_t outcome) noexcept {
  if (phase_of(outcome) != bits::succeeded) count_end(node, state_of(node), phase_of(outcome));
  if (node.extra != nullptr) return settle_with_extra(node, *node.extra, outcome);
  update(node, [outcome](std::uint32_t state) { return with_phase(state, 0) | outcome; });
  if (node.successors != nullptr) notify(node);
}

std::uint32_t store_error(Node& node, std::uint32_t phase, const std::exception_ptr& error) noexcept {
  if (!error) return phase;
  ::new (node.place_for<std::exception_ptr>()) std::exception_ptr{error};
  return phase | bits::has_error;
}

bool abort(Node& node, std::uint32_t phase, const std::exception_ptr& error) noexcept {
  const std::uint32_t state = update(node, [](std::uint32_t now) {
    return phase_of(now) < bits::running ? with_phase(now, bits::running) : now;
  });
  if (phase_of(state) >= bits::running) return false;
  if (phase_of(state) == bits::queued) node.pool->queue.entry_died();
  discard(node, state, phase, error);
  if (phase_of(state) == bits::delayed) {
    node.pool->core->timers().entry_died();
    leave_timers(*node.pool);
  }
  return true;
}

void discard_entry(Node& node) noexcept {
  if ((state_of(node) & bits::detached) != 0) {
    node.pool->cancelled.fetch_add(1, std::memory_order_relaxed);
    if (node.ops->drop_body != nullptr) node.ops->drop_body(node);
    return deallocate(&node, node.ops->size);
  }
  node.pool->queue.dead_entry_dropped();
  abort(node);
  release(node);
}

std::exception_ptr observe_error(Node& node) noexcept {
  const std::uint32_t state = set_bits(node, bits::observed);
  if ((state & bits::has_error) != 0) return node.payload<std::exception_ptr>();
  return node.extra != nullptr ? node.extra->error : nullptr;
}

void destroy(Node& node) noexcept {
  const std::uint32_t state = node.state.load(std::memory_order_relaxed);
  if (node.extra == nullptr && (state & bits::has_error) == 0 && node.ops->drop_value == nullptr) [[likely]] {
    return free_node(node);
  }
  // A value may hold a future whose value holds a future, and so on. The unused list links those put off.
  ThreadCache& cache = thread_cache;
  node.successors = reinterpret_cast<Edge*>(std::exchange(cache.to_destroy, &node));
  if (cache.destroying >= deepest_nesting) return;
  ++cache.destroying;
  while (Node* const first = cache.to_destroy) {
    cache.to_destroy = reinterpret_cast<Node*>(first->successors);
    destroy_contents(*first);
  }
  --cache.destroying;
}

}  // namespace taskwell::detail
