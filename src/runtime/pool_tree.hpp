#pragma once

#include <list>
#include <map>
#include <string>
#include <string_view>

#include "runtime/pool_core.hpp"

namespace taskwell::detail {

/// The pools of one runtime, their slots, and which of them starts a task next. Not thread-safe.
///
/// Invariant: a pool is on its parent's list of offers exactly when it may start a task and has an
/// offer of its own. So any path down the lists ends at a pool that can be given a worker.
class PoolTree {
 public:
  using Pools = std::map<std::string, PoolRef, std::less<>>;

  [[nodiscard]] const Pools& pools() const noexcept { return pools_; }
  [[nodiscard]] PoolCore* find(std::string_view name) const;
  /// The nearest declared ancestor of a pool with this name.
  [[nodiscard]] PoolCore* parent_for(std::string_view name) const;
  /// Adds a pool under its ancestors and over its descendants, whose running tasks now count against it.
  void add(const PoolRef& pool);
  /// Removes a pool that has no children and no running task.
  [[nodiscard]] PoolRef remove(PoolCore& pool);

  [[nodiscard]] bool has_offer() const noexcept { return !offers_.empty(); }
  /// At each level, the offer that holds the fewest slots, and among those the one that has waited longest.
  [[nodiscard]] PoolCore& pick() noexcept;

  /// Takes or gives back a slot in `pool` and in each ancestor below `lender`.
  void take_slot(PoolCore& pool, const PoolCore* lender = nullptr) noexcept;
  void give_slot(PoolCore& pool, const PoolCore* lender = nullptr) noexcept;

  /// Call it after any change to what `pool` may start.
  void refresh(PoolCore& pool) noexcept;

 private:
  std::list<PoolCore*>& offers_above(const PoolCore& pool) noexcept;

  Pools pools_;
  std::list<PoolCore*> offers_;
};

}  // namespace taskwell::detail
