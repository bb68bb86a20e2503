// How a fresh node gets its options, its prerequisites and its place in a queue.

#include <algorithm>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

/// Frees a node that was never started.
void unmake(Node& node) noexcept {
  if (node.ops->drop_body != nullptr) node.ops->drop_body(node);
  delete node.extra;
  deallocate(&node, node.ops->size + node.edge_count * sizeof(Edge));
}

Extra& extra_of(Node& node) {
  if (node.extra == nullptr) node.extra = new Extra;
  return *node.extra;
}

void apply_options(Node& node, PoolCore* pool, const TaskOptions& options) {
  if (pool == nullptr && (options.delay > Duration::zero() || options.timeout)) {
    throw InvalidArgument{"a delay or a timeout needs a pool, and this future has none; use then(pool, ...)"};
  }
  const bool tracked =
      node.ops->takes_context || !options.name.empty() || options.timeout || options.max_silence;
  if (!tracked && options.priority == 0 && !(node.pending != 0 && options.delay > Duration::zero())) return;
  Extra& extra = extra_of(node);
  extra.priority = options.priority;
  extra.delay = options.delay;
  extra.timeout = options.timeout;
  extra.named = pool != nullptr && !options.name.empty();
  if (tracked) extra.meter = Meter::make(pool, options.name, options.max_silence);
}

/// Adds `edge` to the successors of `source`, or fires it if that has ended.
[[gnu::always_inline]] inline void link(Edge& edge, Node& source) noexcept {
  const std::uint32_t state =
      update(source, [](std::uint32_t now) { return has_ended(now) ? now : now | bits::locked; });
  if (has_ended(state)) return fire(edge, source);

  // Waits that timed out and cancelled dependants must not pile up on a source that lives long.
  Edge* stale = nullptr;
  Edge** place = &source.successors;
  for (int live = 0; *place != nullptr && live < 4;) {
    if (has_ended(state_of(*(*place)->owner))) {
      Edge* const dead = std::exchange(*place, (*place)->next);
      dead->next = std::exchange(stale, dead);
    } else {
      place = &(*place)->next;
      ++live;
    }
  }
  edge.next = std::exchange(source.successors, &edge);
  unlock(source, state);
  while (stale != nullptr) drop_edge(*std::exchange(stale, stale->next));
}

/// Fills in the edges and counts those that have to be linked. Returns whether closing `pool` might
/// leave the node waiting, because one of them leads out of it.
bool prepare_edges(Node& node, const PoolCore* pool, std::uint32_t flags,
                   std::span<Node* const> after) noexcept {
  Edge* edge = edges_of(node).data();
  std::uint32_t pending = 0;
  bool foreign = false;
  for (Node* source : after) {
    const std::uint32_t state = state_of(*source);
    const bool met = phase_of(state) == bits::succeeded && (flags & bits::after_any) == 0;
    ::new (edge++) Edge{nullptr, &node, met ? nullptr : source};
    pending += met ? 0 : 1;
    foreign |=
        !has_ended(state) && (source->pool != pool || (state & (bits::external | bits::immediate)) != 0);
  }
  node.pending = pending;
  return foreign && (flags & bits::immediate) == 0;
}

/// Hands a prepared node over to its prerequisites, the timers or its queue.
[[gnu::always_inline]] inline void launch(Node& node, std::uint32_t state, Duration delay) noexcept {
  if (node.pending != 0) {
    unlock(node, state);
    for (Edge& edge : edges_of(node)) {
      if (edge.source != nullptr) link(edge, *edge.source);
    }
  } else if (delay > Duration::zero()) {
    begin_delay(node, state, delay);
  } else {
    make_ready(node, state);
  }
}

[[gnu::noinline]] void start_slowly(Node& node, PoolCore* pool, std::uint32_t state,
                                    const TaskOptions& options, bool guest, bool gated,
                                    const std::atomic<bool>* give_up) {
  try {
    apply_options(node, pool, options);
    if (guest) extra_of(node).guest = true;
    if (gated && pool->admit(options.when_full, give_up)) state |= bits::counted;
  } catch (...) {
    unmake(node);
    throw;
  }
  if (pool != nullptr) retain(*pool);
  // The rosters share the node, so it stays locked until it is launched.
  node.state.store(state | bits::locked, std::memory_order_relaxed);
  if (node.extra != nullptr && node.extra->named) pool->core->add_named(node);
  if (guest) pool->guests.add(node);
  launch(node, state, options.delay);
  if (guest && pool->queue.sealed()) abort(node);
}

NodeRef start(Node& node, PoolCore* pool, const TaskOptions* options, std::span<Node* const> after,
              bool gated, const std::atomic<bool>* give_up = nullptr) {
  const std::uint32_t state =
      node.state.load(std::memory_order_relaxed) | (pool == nullptr ? bits::immediate : 0);
  const bool guest = prepare_edges(node, pool, state, after);
  node.pool = pool;
  if (options != nullptr || guest || gated || node.ops->takes_context) {
    static const TaskOptions defaults;
    start_slowly(node, pool, state, options != nullptr ? *options : defaults, guest, gated, give_up);
  } else {
    if (pool != nullptr) retain(*pool);
    launch(node, state, {});
  }
  return NodeRef::adopt(&node);
}

bool is_gated(const PoolCore& pool) noexcept { return pool.gate.load(std::memory_order_acquire) != 0; }

}  // namespace

void post(Node& node, PoolCore& pool) {
  if (is_gated(pool)) [[unlikely]] {
    start(node, &pool, nullptr, {}, true);
    return;
  }
  node.state.store(bits::queued | bits::detached, std::memory_order_relaxed);
  node.pool = &pool;  // Not counted: a pool outlives what is in its queue.
  if (!pool.queue.push(lane_for(pool), node)) [[unlikely]] {
    unmake(node);
    pool.refuse();
  }
  pool.announce();
}

NodeRef submit(Node& node, PoolCore& pool, const TaskOptions* options, std::span<Node* const> after) {
  const bool gated = is_gated(pool);
  if (gated || options != nullptr || !after.empty() || node.ops->takes_context) {
    return start(node, &pool, options, after, gated);
  }
  node.state.store(bits::queued, std::memory_order_relaxed);
  node.pool = &pool;
  retain(pool);
  if (!pool.queue.push(lane_for(pool), node)) [[unlikely]] {
    unmake(node);
    release(pool);
    pool.refuse();
  }
  pool.announce();
  return NodeRef::adopt(&node);
}

NodeRef submit_unless(const std::atomic<bool>& halted, Node& node, PoolCore& pool,
                      const TaskOptions* options) {
  if (!halted)
    return is_gated(pool) ? start(node, &pool, options, {}, true, &halted) : submit(node, pool, options);
  node.refs.store(1, std::memory_order_relaxed);
  node.pool = &pool;
  retain(pool);
  abort(node);
  return NodeRef::adopt(&node);
}

NodeRef follow(Node& node, PoolCore* pool, const TaskOptions* options, std::span<Node* const> after) {
  return start(node, pool, options, after, false);
}

}  // namespace taskwell::detail
