// Events, flags and the other outside causes that change what a job waits for.

#include "store/moves.hpp"

namespace taskwell::store {
namespace {

/// Runs an update that returns the waiting jobs which it changed.
Ids change_waiters(Transaction& tx, const char* sql, const Rows* rows, Transaction::Params params) {
  tx.exclusive();
  Ids ids = rows == nullptr ? tx.ids(sql, params) : tx.ids(sql, *rows, params);
  tx.agenda.review.insert(tx.agenda.review.end(), ids.begin(), ids.end());
  if (!ids.empty()) tx.hint(Hint::changed);
  return ids;
}

/// An event without a payload leaves an earlier one with its payload in place.
void deliver(Transaction& tx, const model::Event& event, const Ids& jobs) {
  constexpr std::size_t most_copied_bytes = 1 << 20;
  Id shared = 0;
  if (event.payload.size() * jobs.size() > most_copied_bytes) {
    shared = tx.number(
        "INSERT INTO @payload (id, body) SELECT coalesce(max(id), 0) + 1, $1 FROM @payload RETURNING id",
        {event.payload});
  }
  tx.send(
      R"(INSERT INTO @memo AS m (id, event, payload, shared_payload) SELECT b.id, $1, $2, $3 FROM {rows id} WHERE true
             ON CONFLICT (id) DO UPDATE SET event = $1, payload = $2, shared_payload = $3
             WHERE $2 <> '' OR $3 <> 0 OR (m.payload = '' AND m.shared_payload = 0))",
      Rows::of(jobs), {event.name, shared == 0 ? std::string_view{event.payload} : "", shared});
}

}  // namespace

std::int64_t emit(Transaction& tx, const model::Event& event, bool from_outside) {
  tx.exclusive();
  const std::string signal = signal_name("event", event.name);
  const std::int64_t listeners = from_outside ? check_listeners(tx, signal) : 0;
  Ids reached = change_waiters(
      tx, "UPDATE @wait SET event = '' WHERE event = $1 AND event <> '' RETURNING id", nullptr, {event.name});
  tx.send(
      "INSERT INTO @memo (id, heard) SELECT b.id, 1 FROM {rows id} WHERE true ON CONFLICT (id) DO UPDATE SET "
      "heard = 1",
      Rows::of(reached));
  const Ids hastened = change_waiters(
      tx, "UPDATE @wait SET fire_on = '', due = 0 WHERE fire_on = $1 AND fire_on <> '' RETURNING id", nullptr,
      {event.name});
  reached.insert(reached.end(), hastened.begin(), hastened.end());
  sort_and_dedupe(reached);
  deliver(tx, event, reached);
  tx.agenda.signals.push_back(
      {signal, {.triggered_by = "event " + event.name, .event = event.name, .payload = event.payload}});
  return listeners + std::ssize(reached);
}

bool flag_is_set(Transaction& tx, std::string_view flag) {
  return tx.number("SELECT raised FROM @flag WHERE name = $1", {flag}) != 0;
}

void set_flag(Transaction& tx, std::string_view flag, bool raised) {
  tx.exclusive();
  tx.hint(Hint::changed);
  tx.send(
      "INSERT INTO @flag (name, raised) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET raised = "
      "excluded.raised",
      {flag, raised});
  if (raised) {
    change_waiters(tx, "SELECT id FROM @wait WHERE flag = $1 AND flag <> ''", nullptr, {flag});
    return;
  }
  // Queued jobs wait again. Claimed ones look at the flag as they start.
  const Ids queued = take_ready(tx, tx.ids("SELECT t.id FROM @tie t WHERE t.name = $1 AND NOT EXISTS (SELECT "
                                           "1 FROM @wait w WHERE w.id = t.id)",
                                           {flag_tie(flag)}));
  std::vector<Waiting> waiting;
  std::vector<model::Ref> jobs;
  for (const Located& found : locate(tx, queued)) {
    tx.moved(found.job, JobState::queued, JobState::waiting);
    waiting.push_back({.job = found.job, .dormant = true});
    jobs.push_back(found.job);
  }
  free_slots(tx, jobs);
  push_waiting(tx, waiting);
}

void open_gates(Transaction& tx, const Ids& ids) {
  const Rows rows = Rows::of(ids);
  change_waiters(tx, "UPDATE @wait SET gate = '' WHERE id IN {ids} RETURNING id", &rows, {});
}

Ids run_now(Transaction& tx, const Ids& ids) {
  const Rows rows = Rows::of(ids);
  Ids changed =
      change_waiters(tx, "UPDATE @wait SET due = 0, fire_on = '' WHERE id IN {ids} RETURNING id", &rows, {});
  // A workflow's planned time is held by its first steps.
  change_waiters(tx, R"(UPDATE @wait SET due = 0, fire_on = '' WHERE due <> 0 AND id IN (
                          SELECT j.id FROM {rows id} CROSS JOIN @job j WHERE j.workflow = b.id AND j.workflow <> 0
                            AND NOT EXISTS (SELECT 1 FROM @edge e CROSS JOIN @job p
                                            WHERE e.dependant = j.id AND p.id = e.prerequisite AND p.workflow + 0 = b.id))
                        RETURNING id)",
                 &rows, {});
  return changed;
}

void follow_clock_back(Transaction& tx, TriggerScope& scope, bool seen) {
  rewind_triggers(tx, scope);
  if (!seen &&
      tx.number("SELECT 1 FROM @setting WHERE name = 'trusted_time' AND value > $1", {tx.now()}) != 0)
    return;
  if (tx.number("SELECT 1 FROM @wait WHERE since > $1 AND since <> 0 LIMIT 1", {tx.now()}) == 0) return;
  change_waiters(tx,
                 R"(UPDATE @wait SET due = CASE WHEN due = 0 THEN 0 ELSE due - (since - $1) END, since = $1
                        WHERE since > $1 AND since <> 0 RETURNING id)",
                 nullptr, {tx.now()});
}

}  // namespace taskwell::store
