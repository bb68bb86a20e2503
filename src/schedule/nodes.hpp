// Every kind of schedule. Each function throws InvalidArgument for bad input; a null zone is the machine's.
#pragma once

#include <taskwell/schedule.hpp>

#include "schedule/moment.hpp"
#include "schedule/node.hpp"

namespace taskwell::schedules {

NodePtr make_at(const Moment& moment);
NodePtr make_every(Duration interval);
NodePtr make_custom(const std::string& name, ScheduleRegistry::Function next);

/// The dialects take their text without its prefix.
NodePtr parse_cron(std::string_view text, const Zone* zone);
NodePtr parse_quartz(std::string_view text, const Zone* zone);
NodePtr parse_systemd(std::string_view text, const Zone* zone);
NodePtr parse_recurrence(std::string_view text, const Zone* zone, Budget& budget);

/// `node` with its intervals counted from `start`, if it is a plain `every`; otherwise null.
NodePtr anchor_every(const Node& node, const Moment& start);

NodePtr make_union(const std::vector<NodePtr>& parts);
NodePtr make_repeat(NodePtr child, std::int64_t times, Duration gap);
NodePtr make_between(NodePtr child, const Moment& start, const Moment& end);
NodePtr make_from(NodePtr child, const Moment& start);
NodePtr make_until(NodePtr child, const Moment& end);
NodePtr make_first(NodePtr child, std::int64_t count);
NodePtr make_only(NodePtr child, std::string_view times, const Zone* zone);
NodePtr make_except(NodePtr child, std::string_view times, const Zone* zone);
NodePtr make_shift(NodePtr child, Duration offset);
NodePtr make_jitter(NodePtr child, Duration limit);

/// What a Schedule holds.
struct Definition {
  NodePtr root;
  const Zone* zone = nullptr;  // the root's, or the one given with a schedule that depends on none
  Binding binding{};
  std::string text{};

  /// Checks the tree against the limits and that it can fire, and writes its text.
  static Schedule finish(Definition draft, Budget& budget);
  static Schedule finish(Definition draft);

  /// This definition with another tree over it.
  [[nodiscard]] Schedule with(NodePtr tree) const { return finish({std::move(tree), zone, binding}); }
  [[nodiscard]] Schedule with(const Binding& added) const;

  static const Definition& of(const Schedule& schedule) { return *schedule.definition_; }
};

}  // namespace taskwell::schedules
