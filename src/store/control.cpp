// Cancelling and retrying jobs.

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "store/moves.hpp"

namespace taskwell::store {
namespace {

/// Whether no other job has this one's unique key. When `strict`, throws instead of giving false.
bool key_is_free(Transaction& tx, const model::Ref& job, bool strict) {
  const JobOptions& options = job.spec->options;
  if (options.unique_key.empty()) return true;
  const Id holder =
      tx.number("SELECT id FROM @unique_key WHERE name = $1 AND id <> $2", {key_name(options), job.id});
  if (holder == 0 || !strict) return holder == 0;
  throw Conflict{fmt::format("job {} cannot run again: job {} now has its unique key {}", job.id, holder,
                             in_quotes(options.unique_key))};
}

bool retake_key(Transaction& tx, const model::Ref& job, bool strict) {
  if (job.spec->options.unique_key.empty()) return true;
  tx.send("INSERT INTO @unique_key (name, id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
          {key_name(job.spec->options), job.id});
  return key_is_free(tx, job, strict);
}

}  // namespace

void throw_missing(Transaction& tx, Id id) {
  if (id > 0 && id <= tx.last_id()) throw Gone{fmt::format("job {} is gone: it was deleted or pruned", id)};
  throw NotFound{fmt::format("there is no job {}", id)};
}

std::vector<Located> locate(Transaction& tx, const Ids& ids) {
  std::vector<Located> found;
  RefReader read_ref;
  tx.query(R"(SELECT {ref}, {history},
                     CASE WHEN o.id IS NOT NULL THEN o.state WHEN w.id IS NOT NULL THEN 0 WHEN r.id IS NOT NULL THEN 2 ELSE 1 END,
                     o.reason, o.run
              FROM {rows id} CROSS JOIN @job j LEFT JOIN @outcome o ON o.id = j.id LEFT JOIN @wait w ON w.id = j.id
                LEFT JOIN @run r ON r.id = j.id LEFT JOIN @memo m ON m.id = j.id
              WHERE j.id = b.id)",
           Rows::of(ids), {}, [&](Row& row) {
             Located& job = found.emplace_back();
             job.job = read_ref(row);
             job.history = read_history(row);
             row.read(job.state, job.reason);
             job.never_ran = row.next() == 0 && job.history.runs == 0;
           });
  return found;
}

Ids stop_jobs(Transaction& tx, const Ids& ids, Reason reason) {
  tx.exclusive();
  std::vector<Located> jobs = locate(tx, ids);
  std::erase_if(jobs, [](const Located& found) { return has_ended(found.state); });
  Ids changed;
  Ids queued;
  for (const Located& found : jobs) {
    changed.push_back(found.job.id);
    if (found.state == JobState::queued) queued.push_back(found.job.id);
  }
  const Ids unclaimed = take_ready(tx, std::move(queued));

  std::vector<Ending> endings;
  Rows claimed;
  Rows workflows;
  for (const Located& found : jobs) {
    if (found.job.spec->role == JobRole::workflow) {
      workflows.add(found.job.id);
    } else if (found.state == JobState::waiting ||
               std::binary_search(unclaimed.begin(), unclaimed.end(), found.job.id)) {
      endings.push_back(stopped(found.job, found.state, reason, found.history));
    } else {
      claimed.add(found.job.id);
      tx.hint(Hint::work);
      tx.effects.new_orders = true;
    }
  }
  tx.send("INSERT INTO @stop (id, reason) SELECT b.id, $1 FROM {rows id} WHERE true ON CONFLICT DO NOTHING",
          claimed, {reason});
  end_jobs(tx, endings);
  // A workflow ends by itself once its steps have.
  const Ids steps = tx.ids(
      "SELECT j.id FROM {rows id} CROSS JOIN @job j WHERE j.workflow = b.id AND j.workflow <> 0", workflows);
  if (!steps.empty()) stop_jobs(tx, steps, reason);
  return changed;
}

Ids revive(Transaction& tx, std::span<const Located> jobs, bool strict) {
  Ids ids;
  std::vector<model::Ref> refs;
  std::vector<Waiting> waiting;
  Rows expiries;
  for (const Located& found : jobs) {
    const JobOptions& options = found.job.spec->options;
    if (!retake_key(tx, found.job, strict)) continue;
    ids.push_back(found.job.id);
    refs.push_back(found.job);
    tx.moved(found.job, found.state, JobState::waiting);
    // One that never ran takes up its conditions again. Any other has met them already.
    Waiting& wait = waiting.emplace_back(Waiting{.job = found.job, .fresh = Fresh::revived});
    const bool follows = found.reason == Reason::prerequisite || found.reason == Reason::not_needed;
    if (found.job.spec->role == JobRole::job && found.never_ran) {
      wait.first_time =
          tx.number("SELECT count(*) FROM @memo WHERE id = $1 AND event <> ''", {found.job.id}) == 0;
      if (options.at || options.delay > Duration::zero()) {
        const Instant created{Duration{tx.number("SELECT created FROM @job WHERE id = $1", {found.job.id})}};
        wait.due = std::max(options.at.value_or(created), later(created, options.delay));
      }
    }
    if (options.deadline && (follows || *options.deadline > tx.now()))
      expiries.add(found.job.id, std::max(*options.deadline, at_once));
  }
  const Rows rows = Rows::of(ids);
  tx.send(R"(INSERT INTO @attempt (id, run, attempt, node, started, finished, state, reason, error)
             SELECT id, run, attempt, node, started, finished, state, reason, error FROM @outcome
             WHERE id IN {ids} AND run <> 0)",
          rows);
  tx.send(R"(INSERT INTO @memo AS m (id, runs, used) SELECT id, run, attempt FROM @outcome WHERE id IN {ids}
             ON CONFLICT (id) DO UPDATE SET runs = CASE WHEN excluded.runs = 0 THEN m.runs ELSE excluded.runs END,
               used = excluded.used, failures = 0, strikes = 0, error = '')",
          rows);
  tx.send("DELETE FROM @outcome WHERE id IN {ids}", rows);
  tx.send("INSERT INTO @expiry (id, at) SELECT * FROM {rows id, at}", expiries);
  add_ties(tx, refs);
  push_waiting(tx, waiting);
  return ids;
}

Ids retry_jobs(Transaction& tx, const Ids& ids, bool strict) {
  tx.exclusive();
  Ids changed;
  std::vector<Located> jobs;
  for (Located& found : locate(tx, ids)) {
    const Id id = found.job.id;
    const bool unhappy = found.state == JobState::failed || found.state == JobState::cancelled;
    if (found.job.spec->role == JobRole::workflow) {
      if (unhappy && !key_is_free(tx, found.job, strict)) continue;
      // The other steps, and the workflow itself, come back with the steps that they wait for.
      const Ids steps =
          tx.ids(R"(SELECT j.id FROM @job j CROSS JOIN @outcome o WHERE j.workflow = $1 AND j.workflow <> 0
                                  AND o.id = j.id AND o.state <> 3 AND o.reason NOT IN ($2, $3))",
                 {id, Reason::prerequisite, Reason::not_needed});
      if (!retry_jobs(tx, steps, strict).empty()) changed.push_back(id);
    } else if (!unhappy) {
      continue;
    } else if (found.job.spec->role == JobRole::tracked) {
      if (strict)
        throw Conflict{fmt::format("job {} is tracked work, which has no handler to run it again", id)};
    } else {
      jobs.push_back(std::move(found));
    }
  }
  // Retrying a job whose prerequisite still rules it out would only cancel it again.
  Rows candidates;
  for (const Located& found : jobs) candidates.add(found.job.id);
  std::map<Id, Id> blocked;
  tx.query(
      "SELECT e.dependant, e.prerequisite FROM {rows id} CROSS JOIN @edge e WHERE e.dependant = b.id AND "
      "e.status > 1",
      candidates, {}, [&](Row& row) {
        Id& prerequisite = blocked[row.next()];
        row.read(prerequisite);
      });
  if (strict && jobs.size() == 1 && !blocked.empty()) {
    throw Conflict{
        fmt::format("job {} cannot run, because of how its prerequisite, job {}, ended; retry that one",
                    blocked.begin()->first, blocked.begin()->second)};
  }
  const Ids revived = revive(tx, jobs, strict);
  // Among these jobs, a prerequisite's edges must be open before its dependant is reviewed.
  tx.send("UPDATE @edge SET status = 1 WHERE prerequisite IN {ids}", Rows::of(revived));
  changed.insert(changed.end(), revived.begin(), revived.end());
  return changed;
}

}  // namespace taskwell::store
