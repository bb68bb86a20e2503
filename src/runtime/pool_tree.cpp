#include "runtime/pool_tree.hpp"

#include <algorithm>

namespace taskwell::detail {
namespace {

using Offers = std::list<PoolCore*>;

void set_listed(Offer& offer, Offers& list, bool listed) noexcept {
  if (listed == offer.unlisted.empty()) return;
  if (listed) {
    list.splice(list.end(), offer.unlisted);
  } else {
    offer.unlisted.splice(offer.unlisted.end(), list, offer.place);
  }
}

std::size_t share_of(const PoolCore* entry, const PoolCore* owner) noexcept {
  return (entry == owner ? entry->own_running : entry->running).load(std::memory_order_relaxed);
}

/// Stops at the first entry with no slot, so the cost is bounded by the number of threads.
PoolCore* poorest_of(const Offers& offers, const PoolCore* owner) noexcept {
  PoolCore* best = offers.front();
  for (PoolCore* entry : offers) {
    if (share_of(entry, owner) < share_of(best, owner)) best = entry;
    if (share_of(best, owner) == 0) break;
  }
  return best;
}

void update_attention(PoolCore& pool) noexcept {
  const std::size_t running = pool.running;
  std::uint32_t attention = 0;
  if (pool.paused || pool.options.rate) attention |= PoolCore::held;
  if (running + pool.returning > pool.limit) attention |= PoolCore::crowded;
  if (running >= pool.limit && !pool.offers.empty()) {
    const std::size_t least = share_of(poorest_of(pool.offers, &pool), &pool);
    if (least < running) {
      attention |= PoolCore::contended;
      pool.poorest.store(least, std::memory_order_relaxed);
    }
  }
  if (attention != pool.attention.load(std::memory_order_relaxed)) pool.attention.store(attention);
}

void add_to(std::atomic<std::size_t>& count, int change) noexcept {
  count.store(count.load(std::memory_order_relaxed) + static_cast<std::size_t>(change),
              std::memory_order_relaxed);
}

}  // namespace

PoolCore* PoolTree::find(std::string_view name) const {
  const auto found = pools_.find(name);
  return found == pools_.end() ? nullptr : found->second.get();
}

PoolCore* PoolTree::parent_for(std::string_view name) const {
  for (std::size_t dot = name.rfind('.'); dot != std::string_view::npos; dot = name.rfind('.')) {
    name = name.substr(0, dot);
    if (PoolCore* const parent = find(name)) return parent;
  }
  return nullptr;
}

void PoolTree::add(const PoolRef& pool) {
  PoolCore* const parent = parent_for(pool->name);
  pool->parent = parent;
  pools_.emplace(pool->name, pool);
  for (auto inner = pools_.lower_bound(pool->name + '.');
       inner != pools_.end() && inner->second->within(*pool); ++inner) {
    PoolCore& child = *inner->second;
    if (child.up() != parent) continue;
    set_listed(child.offer_to_parent, offers_above(child), false);
    if (parent != nullptr) std::erase(parent->children, &child);
    pool->children.push_back(&child);
    pool->running += child.running;
    child.parent = pool.get();
  }
  if (parent != nullptr) parent->children.push_back(pool.get());
  for (PoolCore* child : pool->children) refresh(*child);
  refresh(*pool);
}

PoolRef PoolTree::remove(PoolCore& pool) {
  pool.retired = true;
  refresh(pool);
  if (PoolCore* const parent = pool.parent.exchange(nullptr)) std::erase(parent->children, &pool);
  return std::move(pools_.extract(pool.name).mapped());
}

PoolCore& PoolTree::pick() noexcept {
  PoolCore* pool = poorest_of(offers_, nullptr);
  for (PoolCore* inner = nullptr; (inner = poorest_of(pool->offers, pool)) != pool;) pool = inner;
  return *pool;
}

void PoolTree::take_slot(PoolCore& pool, const PoolCore* lender) noexcept {
  if (&pool != lender) add_to(pool.own_running, 1);
  for (PoolCore* level = &pool; level != lender; level = level->up()) add_to(level->running, 1);
  refresh(pool);
}

void PoolTree::give_slot(PoolCore& pool, const PoolCore* lender) noexcept {
  // Having had its turn, the pool goes to the back of each list.
  if (&pool != lender) add_to(pool.own_running, -1);
  set_listed(pool.own_offer, pool.offers, false);
  for (PoolCore* level = &pool; level != lender; level = level->up()) {
    add_to(level->running, -1);
    set_listed(level->offer_to_parent, offers_above(*level), false);
  }
  refresh(pool);
}

void PoolTree::refresh(PoolCore& pool) noexcept {
  set_listed(pool.own_offer, pool.offers, !pool.retired && (pool.cover.load() & PoolCore::wanted) != 0);
  for (PoolCore* level = &pool; level != nullptr; level = level->up()) {
    const bool free = !level->paused && !level->throttled && level->running + level->returning < level->limit;
    set_listed(level->offer_to_parent, offers_above(*level), free && !level->offers.empty());
    update_attention(*level);
  }
}

Offers& PoolTree::offers_above(const PoolCore& pool) noexcept {
  return pool.up() != nullptr ? pool.up()->offers : offers_;
}

}  // namespace taskwell::detail
