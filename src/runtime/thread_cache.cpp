#include "runtime/thread_cache.hpp"

#include <algorithm>
#include <atomic>
#include <new>

#include "runtime/platform.hpp"
#include "runtime/pool_core.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define TASKWELL_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TASKWELL_ASAN 1
#endif
#endif

namespace taskwell::detail {

constinit thread_local ThreadCache thread_cache{};

namespace {

#ifdef TASKWELL_ASAN
constexpr std::size_t largest_cached = 0;  // Reused blocks would hide faults from the sanitizer.
#else
constexpr std::size_t largest_cached = Depot::largest;
#endif

/// A trip to the Depot costs several cache misses, so a shelf that makes many doubles, up to this size.
constexpr std::uint32_t first_capacity = 256;
constexpr std::uint32_t trips_to_grow = 16;
constexpr std::size_t most_shelf_bytes = 256 * 1024;
constexpr std::uint32_t prefetch_distance = 32;
constexpr std::int64_t credit_step = 1 << 20;

std::size_t shelf_for(std::size_t bytes) { return (bytes + Depot::step - 1) / Depot::step; }

void drop_refs(ThreadCache::Credit credit) noexcept {
  if (credit.pool == nullptr || credit.refs == 0) return;
  if (credit.pool->refs.fetch_sub(credit.refs, std::memory_order_acq_rel) == credit.refs) delete credit.pool;
}

/// Has the cache emptied when the thread ends. Returns false if that has happened.
bool open_cache() noexcept {
  struct Closer {
    ~Closer() {
      thread_cache.closed = true;
      for (auto& credit : thread_cache.credits) drop_refs(std::exchange(credit, {}));
      for (auto& shelf : thread_cache.shelves) {
        if (shelf.count != 0) Depot::get().give({shelf.blocks, shelf.count});
        delete[] std::exchange(shelf, {}).blocks;
      }
    }
  };
  if (thread_cache.closed) return false;
  static thread_local const Closer closer;
  return true;
}

/// Called for each trip to the Depot. Returns false when the thread can have no shelf.
bool prepare_shelf(ThreadCache::Shelf& shelf, std::size_t block_size) noexcept {
  const std::uint32_t capacity = std::max(first_capacity, 2 * shelf.capacity);
  const bool grow = shelf.blocks == nullptr
                        ? open_cache()
                        : ++shelf.trips >= trips_to_grow && capacity * block_size <= most_shelf_bytes;
  if (void** const blocks = grow ? new (std::nothrow) void*[capacity] : nullptr) {
    std::copy_n(shelf.blocks, shelf.count, blocks);
    delete[] shelf.blocks;
    shelf = {.blocks = blocks, .count = shelf.count, .capacity = capacity};
  }
  return shelf.blocks != nullptr;
}

[[gnu::noinline]] void* restock(std::size_t index) {
  ThreadCache::Shelf& shelf = thread_cache.shelves.at(index);
  if (!prepare_shelf(shelf, index * Depot::step)) {
    void* block = nullptr;
    Depot::get().take(index * Depot::step, {&block, 1});
    return block;
  }
  const std::uint32_t transfer = shelf.capacity / 2;
  Depot::get().take(index * Depot::step, {shelf.blocks, transfer});
  shelf.count = transfer - 1;
  for (std::uint32_t i = 0; i < prefetch_distance; ++i) prefetch_to_write(shelf.blocks[shelf.count - i]);
  return shelf.blocks[shelf.count];
}

[[gnu::noinline]] void overflow(std::size_t index, void* block) noexcept {
  ThreadCache::Shelf& shelf = thread_cache.shelves.at(index);
  if (!prepare_shelf(shelf, index * Depot::step)) return Depot::get().give({&block, 1});
  if (shelf.count == shelf.capacity) {
    const std::uint32_t transfer = shelf.capacity / 2;
    // The older half goes, so that no block stays behind for long and keeps its page from being reused.
    Depot::get().give({shelf.blocks, transfer});
    shelf.count = static_cast<std::uint32_t>(std::copy_n(shelf.blocks + transfer, transfer, shelf.blocks) -
                                             shelf.blocks);
  }
  shelf.blocks[shelf.count++] = block;
}

ThreadCache::Credit& credit_for(const PoolCore& pool) noexcept {
  return thread_cache.credits[pool.serial_number % thread_cache.credits.size()];
}

[[gnu::noinline]] void retain_uncached(PoolCore& pool) noexcept {
  const bool open = open_cache();
  pool.refs.fetch_add(open ? credit_step + 1 : 1, std::memory_order_relaxed);
  if (open) drop_refs(std::exchange(credit_for(pool), {&pool, credit_step}));
}

[[gnu::noinline]] void release_uncached(PoolCore& pool) noexcept {
  const ThreadCache::Credit one{&pool, 1};
  drop_refs(open_cache() ? std::exchange(credit_for(pool), one) : one);
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes > largest_cached) [[unlikely]] {
    return ::operator new(bytes, std::align_val_t{alignof(Node)});
  }
  ThreadCache::Shelf& shelf = thread_cache.shelves[shelf_for(bytes)];
  if (shelf.count == 0) [[unlikely]] {
    return restock(shelf_for(bytes));
  }
  const std::uint32_t top = --shelf.count;
  // The block was last used on another core, most likely.
  if (top >= prefetch_distance) {
    const auto* const soon = static_cast<std::byte*>(shelf.blocks[top - prefetch_distance]);
    prefetch_to_write(soon);
    prefetch_to_write(soon + bytes - 1);
  }
  return shelf.blocks[top];
}

void deallocate(void* block, std::size_t bytes) noexcept {
  if (bytes > largest_cached) [[unlikely]] {
    return ::operator delete(block, std::align_val_t{alignof(Node)});
  }
  ThreadCache::Shelf& shelf = thread_cache.shelves[shelf_for(bytes)];
  if (shelf.count == shelf.capacity) [[unlikely]] {
    return overflow(shelf_for(bytes), block);
  }
  shelf.blocks[shelf.count++] = block;
}

void retain(PoolCore& pool) noexcept {
  ThreadCache::Credit& credit = credit_for(pool);
  // The last reference stays, so that `credit.pool` never dangles.
  if (credit.pool != &pool || credit.refs == 1) [[unlikely]] {
    return retain_uncached(pool);
  }
  --credit.refs;
}

void release(PoolCore& pool) noexcept {
  ThreadCache::Credit& credit = credit_for(pool);
  if (credit.pool != &pool) [[unlikely]] {
    return release_uncached(pool);
  }
  ++credit.refs;
}

unsigned assign_thread_number() noexcept {
  static std::atomic<unsigned> threads{0};
  return thread_cache.number = threads.fetch_add(1, std::memory_order_relaxed) | 1U << 31U;
}

}  // namespace taskwell::detail
