#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <taskwell/detail/node.hpp>

#include "runtime/depot.hpp"

namespace taskwell::detail {

class Worker;

/// What a thread keeps so that the fast path shares no cache line with other threads. It holds memory
/// and reference counts, as an allocator does, and nothing by which one runtime could affect another.
struct ThreadCache {
  /// Free blocks of one size. Half of them at a time go to and come from the Depot.
  struct Shelf {
    void** blocks;
    std::uint32_t count;
    std::uint32_t capacity;
    /// To the Depot, since it last grew.
    std::uint32_t trips;
  };

  /// References to `pool` that are counted there, and that this thread may hand out or take back freely.
  struct Credit {
    PoolCore* pool;
    std::int64_t refs;
  };

  /// Set on a runtime's own threads.
  Worker* worker;
  /// Spreads submitting threads over a pool's inboxes; 0 until first needed.
  unsigned number;
  /// How deep this thread is in nested notifications and destructions, and what it has put off.
  unsigned notifying;
  unsigned destroying;
  struct Deferred* to_notify;
  Node* to_destroy;
  /// The thread is ending, so nothing more may be cached.
  bool closed;
  std::array<Credit, 8> credits;
  std::array<Shelf, Depot::largest / Depot::step + 1> shelves;
};

extern constinit thread_local ThreadCache thread_cache;

unsigned assign_thread_number() noexcept;

inline unsigned thread_number() noexcept {
  return thread_cache.number != 0 ? thread_cache.number : assign_thread_number();
}

/// A base for small objects that are made for each task.
struct Cached {
  static void* operator new(std::size_t bytes) { return allocate(bytes); }
  static void operator delete(void* block, std::size_t bytes) noexcept { deallocate(block, bytes); }
};

}  // namespace taskwell::detail
