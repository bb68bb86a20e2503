#include "scheduler/pool_loads.hpp"

#include <algorithm>
#include <cmath>

#include "model/stored_text.hpp"

namespace taskwell::node {
namespace {

constexpr std::chrono::duration<double> horizon = std::chrono::milliseconds{20};
constexpr double most_ahead = 4096;
constexpr double most_bytes_ahead = 16 << 20;
constexpr std::size_t most_slots = 1'000'000;

double decayed(const PoolLoad& load, SteadyTime now) {
  return load.recent * std::exp(-(now - load.measured_at) / horizon);
}

}  // namespace

void PoolLoad::add(int priority) {
  ++held;
  ++priorities[priority];
}

void PoolLoad::remove(int priority) {
  --held;
  if (const auto found = priorities.find(priority); --found->second == 0) priorities.erase(found);
}

void PoolLoad::measure(int finished, SteadyTime now) {
  recent = decayed(*this, now) + finished;
  measured_at = now;
}

store::Room PoolLoad::room(int slots, SteadyTime now) const {
  if (slots == 0) return {};
  const int staying = held - leaving;
  // One job's end says nothing of speed.
  const double ahead = std::clamp(decayed(*this, now) + leaving_ran - 1, 0.0,
                                  std::min(most_ahead, most_bytes_ahead / static_cast<double>(job_size + 1)));
  const int target = slots + static_cast<int>(ahead);
  const bool stuck = now < stuck_until;
  store::Room room{.want = stuck ? 0 : std::max(0, target - staying), .free = std::max(0, slots - staying)};
  if (staying > 0 && (stuck || staying > slots)) {
    room.urgent = slots;
    room.above = priorities.begin()->first;
    // Urgent jobs that are already held count against this.
    room.urgent -= std::min(room.urgent, std::max(0, held - priorities.begin()->second - target));
  }
  return room;
}

int PoolLoads::slots(const std::string& pool) const {
  std::size_t least = most_slots;
  for (std::size_t dot = 0; dot != std::string::npos;) {
    dot = pool.find('.', dot + 1);
    const std::optional<Pool> level = runtime_.find_pool(std::string_view{pool}.substr(0, dot));
    if (!level && dot != std::string::npos) continue;
    const PoolStats stats = level ? level->stats() : PoolStats{};
    least = stats.paused || stats.closed ? 0 : std::min(least, stats.limit);
  }
  return static_cast<int>(least);
}

void PoolLoads::apply(std::span<const model::PoolSettings> settings) {
  std::map<std::string, std::size_t> undone = std::exchange(own_limits_, {});
  for (const model::PoolSettings& setting : settings) {
    const std::optional<Pool> pool = setting.limit > 0 ? runtime_.find_pool(setting.name) : std::nullopt;
    if (!pool) continue;
    const auto earlier = undone.extract(setting.name);
    own_limits_[setting.name] = earlier ? earlier.mapped() : pool->limit();
    if (std::cmp_not_equal(pool->limit(), setting.limit))
      pool->resize(static_cast<std::size_t>(setting.limit));
  }
  for (const auto& [name, limit] : undone) {
    if (const std::optional<Pool> pool = runtime_.find_pool(name)) pool->resize(limit);
  }
}

std::vector<PoolInfo> PoolLoads::declared() const {
  std::vector<PoolInfo> pools;
  for (const PoolStats& pool : runtime_.pools()) {
    if (pool.name.starts_with("taskwell.") || pool.name != model::clean_text(pool.name, pool.name.size()))
      continue;
    const auto own = own_limits_.find(pool.name);
    pools.push_back({pool.name, static_cast<int>(std::min(
                                    most_slots, own == own_limits_.end() ? pool.limit : own->second))});
  }
  return pools;
}

}  // namespace taskwell::node
