// Deleting jobs, by hand and by age.

#include <algorithm>

#include <fmt/core.h>

#include "model/retention.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

constexpr int runs_kept_for_a_trigger = 5;

/// Deletes jobs that have ended. The edges from them stay with their dependants.
void erase(Transaction& tx, const Ids& ids) {
  if (ids.empty()) return;
  const Rows runs = rows_of_runs(ids);
  tx.send("UPDATE @setting SET value = $1 WHERE name = 'last_removed' AND value < $1",
          {*std::max_element(ids.begin(), ids.end())});
  for (
      const char* sql : {
          R"(DELETE FROM @memo WHERE id IN (SELECT x.id FROM {rows f, l} CROSS JOIN @memo x WHERE x.id BETWEEN b.f AND b.l))",
          R"(DELETE FROM @attempt WHERE id IN (SELECT x.id FROM {rows f, l} CROSS JOIN @attempt x WHERE x.id BETWEEN b.f AND b.l))",
          R"(DELETE FROM @log WHERE id IN (SELECT x.id FROM {rows f, l} CROSS JOIN @log x WHERE x.id BETWEEN b.f AND b.l))",
          R"(DELETE FROM @edge WHERE dependant IN (
                SELECT x.dependant FROM {rows f, l} CROSS JOIN @edge x WHERE x.dependant BETWEEN b.f AND b.l))",
      }) {
    tx.send(sql, runs);
  }
  if (runs.size() * 16 > ids.size()) {
    const Rows rows = Rows::of(ids);
    tx.send("DELETE FROM @outcome WHERE id IN {ids}", rows);
    tx.send("DELETE FROM @job WHERE id IN {ids}", rows);
    return;
  }
  for (std::size_t index = 0; index < runs.size(); ++index) {
    tx.send("DELETE FROM @outcome WHERE id BETWEEN $1 AND $2", {runs.at(index, 0), runs.at(index, 1)});
    tx.send("DELETE FROM @job WHERE id BETWEEN $1 AND $2", {runs.at(index, 0), runs.at(index, 1)});
  }
}

/// A job, with its steps if it is a workflow.
std::vector<Located> family_of(Transaction& tx, const Located& job) {
  std::vector<Located> family{job};
  for (std::size_t index = 0; index < family.size(); ++index) {
    if (family[index].job.spec->role != JobRole::workflow) continue;
    const auto steps = locate(
        tx, tx.ids("SELECT id FROM @job WHERE workflow = $1 AND workflow <> 0", {family[index].job.id}));
    family.insert(family.end(), steps.begin(), steps.end());
  }
  return family;
}

/// What stands in the way of deleting jobs.
class Obstacles {
 public:
  Obstacles(Transaction& tx, const Ids& ids) {
    tx.send("SELECT ids FROM @claim", {}, [this](Row& row) {
      for (const Id id : model::read_ids(row.text())) claimed_.insert(id);
    });
    tx.query(R"(SELECT e.prerequisite, e.dependant FROM {rows id} CROSS JOIN @edge e
                WHERE e.prerequisite = b.id AND NOT EXISTS (SELECT 1 FROM @outcome o WHERE o.id = e.dependant))",
             Rows::of(ids), {}, [this](Row& row) {
               const Id prerequisite = row.next();
               needed_by_.emplace(prerequisite, row.next());
             });
    tx.query(R"(SELECT j.id, j.workflow FROM {rows id} CROSS JOIN @job j CROSS JOIN @outcome o
                WHERE j.id = b.id AND o.id = j.workflow AND o.state <> 3)",
             Rows::of(ids), {}, [this](Row& row) {
               Id& workflow = retriable_[row.next()];
               row.read(workflow);
             });
  }

  /// Why `id` cannot go together with `going`, or empty.
  [[nodiscard]] std::string against(Id id, const std::set<Id>& going) const {
    if (claimed_.contains(id)) return fmt::format("job {} is running or about to; cancel it first", id);
    for (auto [edge, end] = needed_by_.equal_range(id); edge != end; ++edge) {
      if (!going.contains(edge->second)) {
        return fmt::format("job {} is needed by job {}, which has not finished", id, edge->second);
      }
    }
    if (const auto step = retriable_.find(id); step != retriable_.end() && !going.contains(step->second)) {
      return fmt::format("job {} is a step of job {}, which could be retried; delete that", id, step->second);
    }
    return {};
  }

 private:
  /// Steps of workflows that failed or were cancelled.
  std::map<Id, Id> retriable_;
  std::set<Id> claimed_;
  std::multimap<Id, Id> needed_by_;
};

}  // namespace

Removed remove_jobs(Transaction& tx, const Ids& ids, bool strict) {
  tx.exclusive();
  std::vector<std::vector<Located>> families;
  Ids everyone;
  for (const Located& job : locate(tx, ids)) {
    for (const Located& member : families.emplace_back(family_of(tx, job))) everyone.push_back(member.job.id);
  }
  if (families.empty()) return {};
  const Obstacles obstacles{tx, everyone};
  // Newest first, so that a dependant that goes frees its prerequisite.
  std::sort(families.begin(), families.end(),
            [](const auto& a, const auto& b) { return a.front().job.id > b.front().job.id; });

  Ids changed;
  std::set<Id> going;
  std::vector<Located> unfinished;
  for (std::vector<Located>& family : families) {
    const Id id = family.front().job.id;
    std::erase_if(family, [&](const Located& member) { return !going.insert(member.job.id).second; });
    std::string refusal;
    for (const Located& member : family) {
      if (refusal.empty()) refusal = obstacles.against(member.job.id, going);
    }
    if (!refusal.empty() && strict) throw Conflict{refusal};
    if (refusal.empty()) changed.push_back(id);
    for (const Located& member : family) {
      if (!refusal.empty()) {
        going.erase(member.job.id);
      } else {
        tx.moved(member.job, member.state, std::nullopt);
        if (!has_ended(member.state)) unfinished.push_back(member);
      }
    }
  }

  Ids queued;
  std::vector<Ending> endings;
  for (const Located& job : unfinished) {
    if (job.state == JobState::queued) queued.push_back(job.job.id);
    endings.push_back({.job = job.job, .from = job.state});
  }
  take_ready(tx, std::move(queued));
  let_go(tx, endings);
  const Ids gone{going.begin(), going.end()};
  // An edge that is still open leads to a dependant that has ended, and could be retried.
  tx.send("UPDATE @edge SET status = 3 WHERE prerequisite IN {ids} AND status = 1", Rows::of(gone));
  erase(tx, gone);
  tx.effects.settled.insert(tx.effects.settled.end(), gone.begin(), gone.end());
  return {changed.size(), gone};
}

std::size_t prune_jobs(Transaction& tx, const Ids& ids, Instant seen_at, Ids& with_files) {
  tx.exclusive();
  with_files.clear();
  const Rows runs = rows_of_runs(ids);
  // A result stays while a dependant that could still run, or be retried, has not succeeded.
  Ids needed = tx.ids(R"(SELECT e.prerequisite FROM {rows f, l} CROSS JOIN @edge e CROSS JOIN @outcome own
                           LEFT JOIN @outcome o ON o.id = e.dependant
                         WHERE e.prerequisite BETWEEN b.f AND b.l AND own.id = e.prerequisite
                           AND (o.id IS NULL OR (own.state = 3 AND o.state <> 3 AND o.reason <> $1)))",
                      runs, {Reason::not_needed});
  sort_and_dedupe(needed);
  Ids going;
  auto spec = std::make_shared<const model::Spec>();
  tx.query(
      R"(SELECT j.id, CASE WHEN j.workflow <> 0 THEN (SELECT h.id FROM @job h WHERE h.id = j.workflow) END,
                     j.kind, j.pool, o.state, o.run > 1 OR o.state <> 3 OR o.files <> ''
              FROM {rows f, l} CROSS JOIN @outcome o CROSS JOIN @job j
              WHERE o.id BETWEEN b.f AND b.l AND j.id = o.id AND (o.finished <= $1 OR o.finished > $2)
                AND (j.trigger_name = '' OR NOT EXISTS (SELECT 1 FROM @triggers t WHERE t.name = j.trigger_name) OR EXISTS (
                  SELECT 1 FROM @job n WHERE n.trigger_name = j.trigger_name AND n.trigger_name <> '' AND n.id > j.id
                  LIMIT 1 OFFSET $3)))",
      runs, {seen_at, tx.now(), runs_kept_for_a_trigger - 1}, [&](Row& row) {
        const Id id = row.next();
        if (std::binary_search(needed.begin(), needed.end(), id)) return;
        // A step goes only with its workflow, which comes before it, or after that.
        const Id workflow = row.next();
        if (workflow != 0 && !std::binary_search(going.begin(), going.end(), workflow)) return;
        const std::string_view kind = row.text();
        const std::string_view pool = row.text();
        if (spec->kind != kind || spec->options.pool.text != pool) {
          spec = std::make_shared<model::Spec>(
              model::Spec{.kind = std::string{kind}, .options = {.pool = std::string{pool}}});
        }
        tx.moved({id, spec}, row.next<JobState>(), std::nullopt);
        going.push_back(id);
        if (row.next<bool>()) with_files.push_back(id);
      });
  erase(tx, going);
  return going.size();
}

Instant keep_house(Transaction& tx, Duration elapsed) {
  model::TrustedTime trusted;
  tx.query(R"(SELECT (SELECT value FROM @setting WHERE name = 'trusted_time'),
                     (SELECT value FROM @setting WHERE name = 'doubted_since'))",
           {}, [&](Row& row) { row.read(trusted.time, trusted.doubted_since); });
  trusted.update(tx.now(), elapsed);
  tx.send("UPDATE @setting SET value = $1 WHERE name = 'trusted_time'", {trusted.time});
  tx.send("UPDATE @setting SET value = $1 WHERE name = 'doubted_since'", {trusted.doubted_since});
  tx.send(R"(DELETE FROM @payload AS p
             WHERE NOT EXISTS (SELECT 1 FROM @memo m WHERE m.shared_payload = p.id AND m.shared_payload <> 0))");
  tx.send("DELETE FROM @receipt WHERE created < $1", {trusted.time - std::chrono::days{1}});
  return trusted.time;
}

}  // namespace taskwell::store
