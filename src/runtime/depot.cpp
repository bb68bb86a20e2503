#include "runtime/depot.hpp"

#include <bit>
#include <cstdint>
#include <new>
#include <utility>

#include "runtime/platform.hpp"

namespace taskwell::detail {
namespace {

constexpr std::size_t page_size = 32 * 1024;
constexpr std::size_t word_bits = 64;

}  // namespace

/// The start of an aligned page, which holds blocks of one size.
struct alignas(cache_line) Depot::Page {
  Page* next = nullptr;
  /// The pointer that leads here, while the page is on a list.
  Page** link = nullptr;
  std::size_t size = 0;
  std::size_t capacity = 0;
  std::size_t free = 0;
  /// A bit for each `step` bytes of the page, set where a free block starts.
  std::array<std::uint64_t, page_size / step / word_bits> map{};

  [[nodiscard]] std::byte* bytes() noexcept { return reinterpret_cast<std::byte*>(this); }
  void mark_free(std::size_t offset) noexcept {
    map[offset / step / word_bits] |= 1ULL << offset / step % word_bits;
  }

  void leave_list() noexcept {
    if (link == nullptr) return;
    if (next != nullptr) next->link = link;
    *std::exchange(link, nullptr) = next;
  }

  void move_to(Page*& list) noexcept {
    leave_list();
    next = std::exchange(list, this);
    if (next != nullptr) next->link = &next;
    link = &list;
  }
};

Depot& Depot::get() {
  static auto* const depot = new Depot;
  return *depot;
}

void Depot::take(std::size_t size, std::span<void*> blocks) {
  const std::scoped_lock lock{mutex_};
  Page*& partial = partial_.at(size / step);
  for (std::size_t left = blocks.size(); left > 0;) {
    if (partial == nullptr) unused_page(size).move_to(partial);
    Page& page = *partial;
    const std::size_t before = left;
    for (std::size_t i = 0; i < page.map.size() && left > 0; ++i) {
      std::uint64_t word = page.map[i];
      for (; word != 0 && left > 0; word &= word - 1) {
        blocks[--left] =
            page.bytes() + (i * word_bits + static_cast<unsigned>(std::countr_zero(word))) * step;
      }
      page.map[i] = word;
    }
    page.free -= before - left;
    if (page.free == 0) page.leave_list();
  }
}

void Depot::give(std::span<void* const> blocks) noexcept {
  const std::scoped_lock lock{mutex_};
  for (void* const block : blocks) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % page_size;
    Page& page = *reinterpret_cast<Page*>(static_cast<std::byte*>(block) - offset);
    page.mark_free(offset);
    if (++page.free == page.capacity) {
      page.move_to(unused_);
    } else if (page.free == 1) {
      page.move_to(partial_[page.size / step]);
    }
  }
}

Depot::Page& Depot::unused_page(std::size_t size) {
  if (unused_ == nullptr) {
    if (fresh_.empty()) grow();
    (::new (fresh_.data()) Page)->move_to(unused_);
    fresh_ = fresh_.subspan(page_size);
  }
  Page& page = *unused_;
  if (page.size != size) {
    page.size = size;
    page.free = page.capacity = (page_size - sizeof(Page)) / size;
    page.map = {};
    for (std::size_t i = 0; i < page.capacity; ++i) page.mark_free(sizeof(Page) + i * size);
  }
  return page;
}

// Small programs never pay for a huge page.
void Depot::grow() {
  const bool huge = chunks_.size() >= 4;
  const std::size_t bytes = huge ? 8 * huge_page : huge_page / 4;
  chunks_.reserve(chunks_.size() + 1);
  chunks_.push_back(
      static_cast<std::byte*>(::operator new(bytes, std::align_val_t{huge ? huge_page : page_size})));
  if (huge) prefer_huge_pages(chunks_.back(), bytes);
  fresh_ = {chunks_.back(), bytes};
}

}  // namespace taskwell::detail
