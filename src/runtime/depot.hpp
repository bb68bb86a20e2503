#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

namespace taskwell::detail {

/// The free blocks that no thread has in its cache. They are kept as bits in their pages, so however they
/// come back they go out again in the order of their addresses, which the processor can prefetch. A page
/// that is all free serves any size. None is given back, so memory levels off at its peak. Thread-safe.
class Depot {
 public:
  /// Block sizes are multiples of this.
  static constexpr std::size_t step = 16;
  static constexpr std::size_t largest = 512;

  /// Never destroyed: a future in static storage may be freed at any point of the process's exit.
  static Depot& get();

  /// Fills `blocks` from its end, since that is where a cache takes them from.
  void take(std::size_t size, std::span<void*> blocks);
  void give(std::span<void* const> blocks) noexcept;

 private:
  struct Page;

  [[nodiscard]] Page& unused_page(std::size_t size);
  void grow();

  std::mutex mutex_;
  /// Lists of the pages that are partly free, by block size, and of those that are all free.
  std::array<Page*, largest / step + 1> partial_{};
  Page* unused_ = nullptr;
  std::vector<std::byte*> chunks_;
  /// The part of the last chunk that has never been touched.
  std::span<std::byte> fresh_;
};

}  // namespace taskwell::detail
