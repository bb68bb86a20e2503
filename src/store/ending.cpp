// The end of a job, and what it held while it was unfinished.

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "model/stored_text.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

void insert_outcomes(Transaction& tx, std::span<const Ending> endings) {
  // Most jobs simply succeed at their first attempt, and need only the narrow statement.
  Rows plain;
  Rows full;
  const Id node = endings.front().node;
  for (const Ending& end : endings) {
    if (end.state == JobState::succeeded && end.run == 1 && end.node == node && end.details == nullptr) {
      plain.add(end.job.id, end.started, end.finished, end.result);
      continue;
    }
    static const model::Details none;
    const model::Details& details = end.details == nullptr ? none : *end.details;
    full.add(end.job.id, end.state, end.reason, end.attempt, end.run, end.node, end.started,
             end.finished == Instant{} ? tx.now() : end.finished,
             end.state == JobState::succeeded ? details.children.size() : 0,
             details.progress ? model::write_progress(*details.progress) : std::string{},
             end.error.empty() ? details.error : end.error, model::write_files(details.files), details.value,
             end.result);
  }
  tx.send(R"(INSERT INTO @outcome (state, attempt, run, node, id, started, finished, result)
             SELECT 3, 1, 1, $1, b.* FROM {rows id, started, finished, result})",
          plain, {node});
  tx.send(
      R"(INSERT INTO @outcome (id, state, reason, attempt, run, node, started, finished, children, progress, error,
                                   files, value, result)
             SELECT * FROM {rows id, state, reason, attempt, run, node, s, f, children, progress, error, files, value, result})",
      full);
}

/// A job that ends while the one that it replaced is still stopping leaves the key to that one.
void hand_keys_back(Transaction& tx, const Rows& replacements) {
  Rows heirs;
  tx.query(R"(SELECT own.id, j.id FROM {rows id} CROSS JOIN @job own CROSS JOIN @edge e CROSS JOIN @job j
              WHERE own.id = b.id AND own.unique_key <> '' AND e.dependant = own.id AND j.id = e.prerequisite
                AND j.unique_key || '' = own.unique_key AND j.owner || '' = own.owner
                AND NOT EXISTS (SELECT 1 FROM @outcome o WHERE o.id = j.id))",
           replacements, {}, [&](Row& row) {
             const Id id = row.next();
             heirs.add(id, row.next());
           });
  tx.send("UPDATE @unique_key AS k SET id = b.heir FROM {rows id, heir} WHERE k.id = b.id", heirs);
}

std::string signal_of(const Ending& end) { return signal_name(to_string(end.state), end.job.spec->kind); }

}  // namespace

void let_go(Transaction& tx, std::span<const Ending> endings) {
  Rows waiting;
  Rows running;
  Rows keyed;
  Rows replacements;
  Rows tied;
  Rows expiring;
  std::vector<model::Ref> slotted;
  for (const Ending& end : endings) {
    const model::Spec& spec = *end.job.spec;
    if (end.from == JobState::waiting) waiting.add(end.job.id);
    if (end.from == JobState::running) running.add(end.job.id);
    if (!spec.options.unique_key.empty()) keyed.add(end.job.id);
    if (end.from == JobState::waiting && spec.options.on_duplicate == OnDuplicate::replace)
      replacements.add(end.job.id);
    if (spec.options.deadline) expiring.add(end.job.id);
    if (!spec.options.concurrency_key.empty()) slotted.push_back(end.job);
    if (!spec.origin.trigger.empty()) tx.agenda.triggers.push_back(spec.origin.trigger);
    if (!spec.origin.trigger.empty() || !spec.options.flag.empty()) tied.add(end.job.id);
  }
  tx.send("DELETE FROM @wait WHERE id IN {ids}", waiting);
  tx.send("DELETE FROM @run WHERE id IN {ids}", running);
  hand_keys_back(tx, replacements);
  tx.send("DELETE FROM @unique_key WHERE id IN {ids}", keyed);
  tx.send("DELETE FROM @expiry WHERE id IN {ids}", expiring);
  tx.send("DELETE FROM @tie WHERE id IN {ids}", tied);
  free_slots(tx, slotted);
}

void add_ties(Transaction& tx, std::span<const model::Ref> jobs) {
  Rows ties;
  for (const auto& [id, spec] : jobs) {
    if (!spec->origin.trigger.empty()) ties.add(trigger_tie(spec->origin.trigger), id);
    if (!spec->options.flag.empty()) ties.add(flag_tie(spec->options.flag), id);
  }
  tx.send("INSERT INTO @tie (name, id) SELECT * FROM {rows name, id}", ties);
}

void free_slots(Transaction& tx, std::span<const model::Ref> jobs) {
  Rows slots;
  for (const auto& [id, spec] : jobs) {
    if (spec->options.concurrency_key.empty()) continue;
    slots.add(slot_tie(spec->options), id);
    ++tx.agenda.slots[slot_tie(spec->options)];
  }
  tx.send("DELETE FROM @tie WHERE (name, id) IN (SELECT b.name, b.id FROM {rows name, id})", slots);
}

Ending stopped(const model::Ref& job, JobState from, Reason reason, const model::History& history) {
  const bool late = reason == Reason::deadline;
  return {.job = job,
          .from = from,
          .state = late ? JobState::failed : JobState::cancelled,
          .reason = reason,
          .error = late ? "its deadline passed" : "",
          .attempt = history.used};
}

void end_jobs(Transaction& tx, std::span<const Ending> endings) {
  if (endings.empty()) return;
  insert_outcomes(tx, endings);
  let_go(tx, endings);

  Ids ids;
  ids.reserve(endings.size());
  std::set<std::string> signals;
  const Ending* previous = nullptr;
  for (const Ending& end : endings) {
    tx.moved(end.job, end.from, end.state);
    ids.push_back(end.job.id);
    if (previous == nullptr || previous->job.spec != end.job.spec || previous->state != end.state) {
      signals.insert(signal_of(end));
    }
    previous = &end;
  }
  std::set<std::string, std::less<>> heard;
  tx.send("SELECT b.name FROM {rows name} WHERE EXISTS (SELECT 1 FROM @source s WHERE s.signal = b.name)",
          Rows::of(signals), {}, [&](Row& row) { heard.emplace(row.text()); });
  resolve_edges_from(tx, std::move(ids));
  if (heard.empty()) return;
  for (const Ending& end : endings) {
    // A trigger that replaces its own job would otherwise fire itself for ever.
    if (end.reason == Reason::replaced || !heard.contains(signal_of(end))) continue;
    tx.agenda.signals.push_back({signal_of(end),
                                 {.triggered_by = fmt::format("job {} {}", end.job.id, to_string(end.state)),
                                  .source = JobId{end.job.id}}});
  }
}

}  // namespace taskwell::store
