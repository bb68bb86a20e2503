#pragma once

// A node's state word.
//
// Invariant: the word changes only by compare-and-swap from a value without `locked`, or by the store
// that ends a lock. So whoever holds the lock owns the word, the successor list, `pending` and the
// `source` of each of the node's edges. Every change is a release and every read an acquire: a thread
// that reads an ended phase sees the value or the error. Once a node has ended no edge joins its list,
// which then belongs to the thread that ended it.

#include <atomic>
#include <cstdint>
#include <span>

#include <taskwell/detail/node.hpp>

#include "runtime/spin_lock.hpp"

namespace taskwell::detail {

constexpr std::uint32_t phase_of(std::uint32_t state) { return state & bits::phase; }
constexpr bool has_ended(std::uint32_t state) { return (state & bits::ended) != 0; }
constexpr std::uint32_t with_phase(std::uint32_t state, std::uint32_t phase) {
  return (state & ~bits::phase) | phase;
}

inline std::uint32_t state_of(const Node& node) noexcept {
  return node.state.load(std::memory_order_acquire);
}

[[gnu::noinline]] inline std::uint32_t state_once_unlocked(const Node& node) noexcept {
  for (SpinWait spin;; spin()) {
    if (const std::uint32_t state = state_of(node); (state & bits::locked) == 0) return state;
  }
}

/// Replaces the state with `change(state)`, unless that is the same. Returns the state it saw.
template <class Change>
[[gnu::always_inline]] inline std::uint32_t update(Node& node, Change change) noexcept {
  for (std::uint32_t state = state_of(node);;) {
    if ((state & bits::locked) != 0) [[unlikely]] {
      state = state_once_unlocked(node);
    }
    const std::uint32_t next = change(state);
    if (next == state ||
        node.state.compare_exchange_weak(state, next, std::memory_order_acq_rel, std::memory_order_acquire)) {
      return state;
    }
  }
}

inline std::uint32_t set_bits(Node& node, std::uint32_t flags) noexcept {
  return update(node, [flags](std::uint32_t state) { return state | flags; });
}

inline std::uint32_t lock(Node& node) noexcept { return set_bits(node, bits::locked); }

inline void unlock(Node& node, std::uint32_t state) noexcept {
  node.state.store(state, std::memory_order_release);
}

/// Tries to win the right to run a queued node: it has, if the returned state's phase is `queued`.
inline std::uint32_t claim(Node& node) noexcept {
  return update(node, [](std::uint32_t state) {
    return phase_of(state) == bits::queued ? with_phase(state, bits::running) : state;
  });
}

inline std::span<Edge> edges_of(Node& node) noexcept {
  return {reinterpret_cast<Edge*>(reinterpret_cast<std::byte*>(&node) + node.ops->size), node.edge_count};
}

}  // namespace taskwell::detail
