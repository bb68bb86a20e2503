#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/firing.hpp"
#include "store/operations.hpp"

namespace taskwell::store {

/// A trigger's row, as it is read, changed and written back.
struct Trigger {
  std::string name;
  std::string kind;
  std::string args;
  std::string schedule;
  /// Without the schedule.
  TriggerOptions options;
  bool paused = false;
  /// Paused for having too many unfinished jobs.
  bool backlogged = false;
  Instant defined_at;
  Instant resumed_at;
  model::Position position;
  /// When the pause after its previous job ends.
  std::optional<Instant> rest_until;
  /// Entries ever made in its history.
  std::int64_t firings = 0;

  // Read from other tables.
  std::int64_t unfinished = 0;
  bool declared = false;

  /// It is `while_declared`, and no live node declares it.
  [[nodiscard]] bool orphaned() const { return options.while_declared && !declared; }
  /// Its schedule as this trigger follows it.
  [[nodiscard]] Schedule own(const Schedule& parsed) const {
    return parsed.seeded(name).starting(defined_at);
  }
};

/// Those that exist, in no particular order.
[[nodiscard]] std::vector<Trigger> load_triggers(Transaction& tx, const Rows& names);
/// Throws NotFound.
[[nodiscard]] Trigger load_trigger(Transaction& tx, std::string_view name);
/// Writes what changes as triggers fire.
void save_triggers(Transaction& tx, std::span<const Trigger> triggers);

}  // namespace taskwell::store
