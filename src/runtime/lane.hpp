#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>

#include <taskwell/detail/node.hpp>

#include "runtime/spin_lock.hpp"

namespace taskwell::detail {

/// A growing ring of nodes. Every call but `size` needs `mutex`, which is nearly always taken by the
/// same thread as before and so stays in its cache. Without the lock, `size` is a hint.
class alignas(cache_line) Lane {
 public:
  SpinLock mutex;

  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_relaxed); }

  void push(Node* node) {
    const std::size_t count = size();
    if (count == capacity_) [[unlikely]] {
      reserve(count + 1);
    }
    at(count) = node;
    // A worker has read that part of the ring.
    prefetch_to_write(static_cast<const void*>(&at(count + write_ahead)));
    set_size(count + 1);
  }

  Node* pop() noexcept {
    const std::size_t count = size();
    if (count > lookahead) prefetch_to_write(at(lookahead));
    Node* const node = at(0);
    ++head_;
    set_size(count - 1);
    return node;
  }

  /// Removes `node` if it is one of the last few.
  bool take_back(const Node* node) noexcept {
    const std::size_t count = size();
    for (std::size_t i = count; i > 0 && i + lookahead > count; --i) {
      if (at(i - 1) != node) continue;
      for (; i < count; ++i) at(i - 1) = at(i);
      set_size(count - 1);
      return true;
    }
    return false;
  }

  /// Appends the first `count` nodes of `from`.
  void take_from(Lane& from, std::size_t count) {
    const std::size_t own = size();
    if (own + count > capacity_) reserve(own + count);
    for (std::size_t i = 0; i < count; ++i) at(own + i) = from.at(i);
    for (std::size_t i = 0; i < std::min(count, lookahead); ++i) prefetch_to_write(at(own + i));
    set_size(own + count);
    from.head_ += count;
    from.set_size(from.size() - count);
  }

  /// Removes each node for which `take(node)` is true, and keeps the order of the rest.
  template <class Take>
  void remove_if(Take take) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      if (!take(at(i))) at(kept++) = at(i);
    }
    set_size(kept);
  }

  /// Frees the ring that a burst has left behind.
  void shrink() noexcept {
    if (size() != 0 || capacity_ <= kept_capacity) return;
    ring_.reset();
    capacity_ = 0;
  }

 private:
  static constexpr std::size_t lookahead = 8;
  static constexpr std::size_t write_ahead = 32;
  static constexpr std::size_t kept_capacity = 1U << 14U;

  Node*& at(std::size_t index) noexcept { return ring_[(head_ + index) & (capacity_ - 1)]; }
  void set_size(std::size_t count) noexcept { size_.store(count, std::memory_order_relaxed); }

  [[gnu::noinline]] void reserve(std::size_t count) {
    std::size_t capacity = std::max<std::size_t>(capacity_, 16);
    while (capacity < count) capacity *= 2;
    auto ring = std::make_unique_for_overwrite<Node*[]>(capacity);
    for (std::size_t i = 0; i < size(); ++i) ring[i] = at(i);
    ring_ = std::move(ring);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<Node*[]> ring_;
  std::size_t capacity_ = 0;
  std::size_t head_ = 0;
  std::atomic<std::size_t> size_{0};
};

}  // namespace taskwell::detail
