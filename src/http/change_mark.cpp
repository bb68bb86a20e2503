#include "http/change_mark.hpp"

#include <utility>

#include <taskwell/scheduler.hpp>

#include "http/views.hpp"

namespace taskwell::http {
namespace {

/// All that can change while no job changes its state. Of long lists, the first page.
std::size_t hash_settings(const Scheduler& jobs, const std::vector<KindInfo>& kinds) {
  std::vector<NodeInfo> nodes = jobs.nodes();
  for (NodeInfo& node : nodes) node.heartbeat_at = {};
  return std::hash<std::string>{}(json_object([&](JsonWriter& out) {
    out("kinds", kinds)("nodes", nodes)("pools", jobs.pools())("flags", jobs.flags());
    out("triggers", jobs.triggers({.limit = 50}));
    out("waiting", jobs.list({.state = JobState::waiting}).jobs);
  }));
}

}  // namespace

std::uint64_t ChangeMark::read(const Scheduler& jobs, const std::vector<KindInfo>& kinds) {
  const Stats stats = sum_of(kinds);
  const std::string before = std::exchange(figures_, json_of(stats));
  if (before != figures_ || stats.counts.running > 0) {
    settings_hash_ = 0;
    move();
  } else if (const std::size_t hash = hash_settings(jobs, kinds);
             std::exchange(settings_hash_, hash) != hash) {
    move();
  }
  return moves_;
}

}  // namespace taskwell::http
