// Retrying ended jobs, together with all that their ends had ruled out.

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "model/limits.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

/// Decides which jobs come back. All of them do so at once, or a job could run ahead of a prerequisite
/// that is about to run again.
class Revival {
 public:
  Revival(Transaction& tx, const Ids& roots) : tx_(tx) {
    for (Located& job : locate(tx, with_followers(roots))) jobs_[job.job.id].found = std::move(job);
    for (const Id id : roots) ++jobs_.at(id).support;
    read_edges();
    check_keys();
    spread_refusals();
  }

  /// Why the job stays as it is, or empty when it comes back.
  [[nodiscard]] const std::string& refusal(Id id) const { return jobs_.at(id).refusal; }
  [[nodiscard]] bool revives(Id id) const { return jobs_.contains(id) && refusal(id).empty(); }

  [[nodiscard]] std::vector<Located> chosen() const {
    std::vector<Located> jobs;
    for (const auto& [id, job] : jobs_) {
      if (job.refusal.empty()) jobs.push_back(job.found);
    }
    return jobs;
  }

 private:
  struct Candidate {
    Located found;
    /// Reasons to come back: it was asked for, or a prerequisite comes back.
    int support = 0;
    /// Its dependants, and whether its end rules each out.
    std::vector<std::pair<Id, bool>> dependants;
    Ids steps;
    std::string refusal;
  };

  /// Adds the jobs that these cancelled, their workflows, and so on.
  Ids with_followers(const Ids& roots) {
    Ids ids = tx_.ids(R"(WITH RECURSIVE back (id) AS (
                           SELECT b.id FROM {rows id}
                           UNION
                           SELECT e.dependant FROM back CROSS JOIN @edge e CROSS JOIN @outcome o
                           WHERE e.prerequisite = back.id AND o.id = e.dependant AND o.state <> 3
                             AND (o.reason IN ($1, $2) OR e.dependant + 0 = (SELECT workflow FROM @job WHERE id = back.id)))
                         SELECT id FROM back)",
                      Rows::of(roots), {Reason::prerequisite, Reason::not_needed});
    sort_and_dedupe(ids);
    return ids;
  }

  void read_edges() {
    Rows ids;
    for (const auto& [id, job] : jobs_) ids.add(id);
    tx_.query(
        R"(SELECT e.prerequisite, e.dependant, e.status > 1, j.workflow FROM {rows id} CROSS JOIN @job j CROSS JOIN @edge e
                 WHERE j.id = b.id AND e.prerequisite = b.id)",
        ids, {}, [&](Row& row) {
          const Id before = row.next();
          const auto dependant = jobs_.find(row.next());
          if (dependant == jobs_.end()) return;
          const bool rules_out = row.next<bool>();
          jobs_.at(before).dependants.emplace_back(dependant->first, rules_out);
          ++dependant->second.support;
          if (row.next() == dependant->first) dependant->second.steps.push_back(before);
        });
    // A job may have very many prerequisites that rule it out, and one that stays is enough.
    Ids several;
    tx_.query(R"(SELECT b.id, (SELECT prerequisite FROM @edge WHERE dependant = b.id AND status > 1 LIMIT 1),
                        (SELECT 1 FROM @edge WHERE dependant = b.id AND status > 1 LIMIT 1 OFFSET 1)
                 FROM {rows id})",
              ids, {}, [&](Row& row) {
                const Id id = row.next();
                check_prerequisite(id, row.next());
                if (row.next<bool>()) several.push_back(id);
              });
    for (const Id id : several) {
      tx_.send("SELECT prerequisite FROM @edge WHERE dependant = $1 AND status > 1 LIMIT $2",
               {id, jobs_.at(id).support + 1}, [this, id](Row& row) { check_prerequisite(id, row.next()); });
    }
    tx_.wait();
  }

  /// `before`, unless it is 0, rules out the job `id`.
  void check_prerequisite(Id id, Id before) {
    if (before == 0 || jobs_.contains(before) || !refusal(id).empty()) return;
    refuse(id,
           fmt::format("job {} cannot run, because of how its prerequisite, job {}, ended; retry that one",
                       id, before));
  }

  void check_keys() {
    std::map<std::string, Id> keys;
    std::map<std::string, std::int64_t> slots;
    for (const auto& [id, job] : jobs_) {
      const model::Spec& spec = *job.found.job.spec;
      const JobOptions& options = spec.options;
      if (!options.unique_key.empty() && job.refusal.empty()) {
        const Id stored = tx_.number("SELECT id FROM @unique_key WHERE name = $1", {key_name(options)});
        const Id holder = keys.try_emplace(key_name(options), stored == 0 ? id : stored).first->second;
        if (holder != id) {
          refuse(id, fmt::format("job {} cannot run again: job {} now has its unique key {}", id, holder,
                                 in_quotes(options.unique_key)));
        }
      }
      // A workflow holds its slot while its steps run, and cannot make them wait for one.
      if (spec.role == JobRole::workflow && !options.concurrency_key.empty() && job.refusal.empty() &&
          tx_.number("SELECT count(*) FROM @tie WHERE name = $1", {slot_tie(options)}) +
                  slots[slot_tie(options)]++ >=
              options.concurrency_limit) {
        refuse(id, fmt::format("job {} cannot run again until its concurrency key {} has a free slot", id,
                               in_quotes(options.concurrency_key)));
      }
    }
  }

  void refuse(Id id, const std::string& cause) {
    Candidate& job = jobs_.at(id);
    if (!job.refusal.empty()) return;
    job.refusal = cause;
    refused_.push_back(id);
  }

  void spread_refusals() {
    while (!refused_.empty()) {
      const Candidate& job = jobs_.at(refused_.back());
      refused_.pop_back();
      for (const Id step : job.steps) refuse(step, job.refusal);
      for (const auto& [dependant, ruled_out] : job.dependants) {
        if (--jobs_.at(dependant).support == 0 || ruled_out) refuse(dependant, job.refusal);
      }
    }
  }

  Transaction& tx_;
  std::map<Id, Candidate> jobs_;
  Ids refused_;
};

/// How each job waits again. One that never ran takes up its conditions; any other has met them already.
std::vector<Waiting> waits_of(Transaction& tx, std::span<const Located> jobs) {
  std::vector<Waiting> waits;
  waits.reserve(jobs.size());
  for (const Located& found : jobs) {
    const JobOptions& options = found.job.spec->options;
    Waiting& wait = waits.emplace_back(Waiting{.job = found.job, .fresh = Fresh::edges_unchecked});
    if (found.job.spec->role != JobRole::job || !found.never_ran) continue;
    wait.first_time = true;
    wait.heard = found.heard;
    wait.due = options.at;
    if (options.delay > Duration::zero())
      wait.due = std::max<std::optional<Instant>>(wait.due, later(found.created, options.delay));
    if (wait.due <= tx.now()) wait.due.reset();
  }
  return waits;
}

void restore(Transaction& tx, std::span<const Located> jobs) {
  Rows ids;
  std::vector<model::Ref> refs;
  Rows keys;
  Rows slots;
  Rows expiries;
  Rows old_runs;
  for (const Located& found : jobs) {
    const auto& [id, spec] = found.job;
    const JobOptions& options = spec->options;
    ids.add(id);
    refs.push_back(found.job);
    if (found.history.runs >= model::max_runs_kept)
      old_runs.add(id, found.history.runs + 1 - model::max_runs_kept);
    tx.moved(found.job, found.state, JobState::waiting);
    if (!options.unique_key.empty()) keys.add(key_name(options), id);
    if (spec->role == JobRole::workflow && !options.concurrency_key.empty()) slots.add(slot_tie(options), id);
    // A retry by hand overrides a deadline that has passed.
    const bool follows = found.reason == Reason::prerequisite || found.reason == Reason::not_needed;
    if (options.deadline && (follows || *options.deadline > tx.now()))
      expiries.add(id, std::max(*options.deadline, at_once));
  }
  tx.send("INSERT INTO @unique_key (name, id) SELECT * FROM {rows name, id}", keys);
  tx.send("INSERT INTO @tie (name, id) SELECT * FROM {rows name, id}", slots);
  tx.send(R"(INSERT INTO @attempt (id, run, attempt, node, started, finished, state, reason, error)
             SELECT id, run, attempt, node, started, finished, state, reason, error FROM @outcome
             WHERE id IN {ids} AND run <> 0)",
          ids);
  tx.send(R"(INSERT INTO @memo AS m (id, runs, used) SELECT id, run, attempt FROM @outcome WHERE id IN {ids}
             ON CONFLICT (id) DO UPDATE SET runs = CASE WHEN excluded.runs = 0 THEN m.runs ELSE excluded.runs END,
               used = excluded.used, failures = 0, strikes = 0, error = '')",
          ids);
  forget_old_runs(tx, old_runs);
  tx.send("DELETE FROM @outcome WHERE id IN {ids}", ids);
  tx.send("UPDATE @edge SET status = 1 WHERE prerequisite IN {ids}", ids);
  tx.send("INSERT INTO @expiry (id, at) SELECT * FROM {rows id, at}", expiries);
  add_ties(tx, refs);
  push_waiting(tx, waits_of(tx, jobs));
}

/// The jobs to run again for `job`: itself, or a workflow's steps that ended badly, but not for another step.
void add_roots(Transaction& tx, const Located& job, bool strict, Ids& roots) {
  const Id id = job.job.id;
  if (job.job.spec->role == JobRole::workflow) {
    const Ids steps =
        tx.ids(R"(SELECT j.id FROM @job j CROSS JOIN @outcome o WHERE j.workflow = $1 AND j.workflow <> 0
                                  AND o.id = j.id AND o.state <> 3 AND o.reason <> $3 AND (o.reason <> $2 OR NOT EXISTS (
                                    SELECT 1 FROM @edge e CROSS JOIN @job p
                                    WHERE e.dependant = j.id AND e.status > 1 AND p.id = e.prerequisite AND p.workflow + 0 = $1)))",
               {id, Reason::prerequisite, Reason::not_needed});
    for (const Located& step : locate(tx, steps)) add_roots(tx, step, strict, roots);
  } else if (job.state != JobState::failed && job.state != JobState::cancelled) {
    return;
  } else if (job.job.spec->role == JobRole::job) {
    roots.push_back(id);
  } else if (strict) {
    throw Conflict{fmt::format("job {} is tracked work, which has no handler to run it again", id)};
  }
}

}  // namespace

Ids retry_jobs(Transaction& tx, const Ids& ids, bool strict) {
  tx.exclusive();
  std::map<Id, Ids> asked;
  Ids roots;
  for (const Located& job : locate(tx, ids)) {
    Ids& own = asked[job.job.id];
    add_roots(tx, job, strict, own);
    roots.insert(roots.end(), own.begin(), own.end());
  }
  sort_and_dedupe(roots);
  const Revival revival{tx, roots};
  Ids changed;
  for (const auto& [id, own] : asked) {
    if (std::any_of(own.begin(), own.end(), [&](Id root) { return revival.revives(root); })) {
      changed.push_back(id);
    } else if (strict && !own.empty()) {
      throw Conflict{revival.refusal(own.front())};
    }
  }
  restore(tx, revival.chosen());
  return changed;
}

}  // namespace taskwell::store
