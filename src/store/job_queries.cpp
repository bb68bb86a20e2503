// Everything about one job, and what the scheduler asks about many.

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "model/limits.hpp"
#include "model/log_text.hpp"
#include "model/stored_text.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

constexpr int entries_listed = 100;

RowHandler edges_into(std::vector<JobEdge>& edges) {
  return [&edges](Row& row) {
    JobEdge& edge = edges.emplace_back();
    row.read(edge.id, edge.needs);
  };
}

void describe_edges(Transaction& tx, JobInfo& job) {
  Ids ids;
  for (const auto* edges : {&job.prerequisites, &job.dependants}) {
    for (const JobEdge& edge : *edges) ids.push_back(edge.id.value());
  }
  if (ids.empty()) return;
  for (const JobSummary& other : read_summaries(tx, ids)) {
    for (auto* edges : {&job.prerequisites, &job.dependants}) {
      for (JobEdge& edge : *edges) {
        if (edge.id == other.id) edge = {edge.id, edge.needs, other.kind, other.name, other.state};
      }
    }
  }
}

}  // namespace

std::optional<JobInfo> read_job(Transaction& tx, Id id) {
  JobInfo job;
  model::Spec spec;
  std::string payload;
  bool ran_to_its_end = false;
  tx.send(
      R"(SELECT j.spec, j.pool, j.args, {payload}, o.result, coalesce(o.value, r.value), o.run <> 0, o.files
             FROM @job j LEFT JOIN @outcome o ON o.id = j.id LEFT JOIN @run r ON r.id = j.id LEFT JOIN @memo m ON m.id = j.id
             WHERE j.id = $1)",
      {id}, [&](Row& row) {
        model::read_spec(row.text(), spec);
        row.read(spec.options.pool.text, job.args, payload, job.result, job.progress_value, ran_to_its_end);
        job.files = model::read_files(row.text());
      });
  tx.send(
      "SELECT attempt, node, started, finished, state, reason, error FROM @attempt WHERE id = $1 ORDER BY "
      "run DESC LIMIT $2",
      {id, entries_listed - 1}, [&](Row& row) {
        AttemptInfo& run = job.attempts.emplace_back();
        row.read(run.number, run.node, run.started_at, run.finished_at, run.state, run.reason, run.error);
      });
  tx.send(
      "SELECT prerequisite, needs FROM @edge WHERE dependant = $1 ORDER BY status DESC, prerequisite DESC "
      "LIMIT $2",
      {id, entries_listed}, edges_into(job.prerequisites));
  tx.send("SELECT dependant, needs FROM @edge WHERE prerequisite = $1 ORDER BY dependant DESC LIMIT $2",
          {id, entries_listed}, edges_into(job.dependants));
  std::vector<JobSummary> found = read_summaries(tx, {id});
  if (found.empty()) return std::nullopt;

  static_cast<JobSummary&>(job) = std::move(found.front());
  job.origin.payload = std::move(payload);
  job.options = std::move(spec.options);
  job.options.name = job.name;
  job.options.priority = job.priority;
  std::reverse(job.attempts.begin(), job.attempts.end());
  if (ran_to_its_end || job.state == JobState::running) {
    job.attempts.push_back({job.attempt, job.node, job.started_at.value_or(Instant{}), job.finished_at,
                            job.state, job.reason, job.error});
  }
  // A step's tie to its workflow is shown as `workflow`.
  std::erase_if(job.dependants, [&](const JobEdge& edge) { return edge.id == job.workflow; });
  for (auto* edges : {&job.prerequisites, &job.dependants}) {
    std::sort(edges->begin(), edges->end(), [](const JobEdge& a, const JobEdge& b) { return a.id < b.id; });
  }
  describe_edges(tx, job);
  return job;
}

Id find_by_key(Transaction& tx, std::string_view key, std::string_view owner) {
  // An older job that was retried can hold the key again.
  const Id holder = tx.number("SELECT id FROM @unique_key WHERE name = $1",
                              {key_name({.unique_key = std::string{key}, .owner = std::string{owner}})});
  if (holder != 0) return holder;
  return tx.number(
      "SELECT id FROM @job WHERE unique_key = $1 AND unique_key <> '' AND owner = $2 ORDER BY id DESC LIMIT "
      "1",
      {key, owner});
}

WorkflowInfo read_workflow(Transaction& tx, Id id) {
  std::vector<JobSummary> head = read_summaries(tx, {id});
  if (head.empty()) throw_missing(tx, id);
  if (head.front().role != JobRole::workflow) throw NotFound{fmt::format("job {} is not a workflow", id)};
  WorkflowInfo workflow{.job = std::move(head.front())};
  tx.send(
      R"(SELECT {state} FROM @job j LEFT JOIN @outcome o ON o.id = j.id LEFT JOIN @wait w ON w.id = j.id
               LEFT JOIN @run r ON r.id = j.id WHERE j.workflow = $1 AND j.workflow <> 0)",
      {id}, [&](Row& row) { ++workflow.counts[row.next<JobState>()]; });
  const Ids ids = tx.ids("SELECT id FROM @job WHERE workflow = $1 AND workflow <> 0 ORDER BY id LIMIT $2",
                         {id, model::max_page});
  std::vector<JobSummary> jobs = read_summaries(tx, ids);
  workflow.steps.reserve(jobs.size());
  std::unordered_map<Id, WorkflowStep*> steps;
  std::reverse(jobs.begin(), jobs.end());
  for (JobSummary& job : jobs) {
    WorkflowStep& step = workflow.steps.emplace_back(WorkflowStep{std::move(job)});
    if (step.job.parent) step.after.emplace_back(step.job.parent);
    steps.emplace(step.job.id.value(), &step);
  }
  tx.query(
      "SELECT e.prerequisite, e.dependant, e.needs FROM {rows id} CROSS JOIN @edge e WHERE e.prerequisite = "
      "b.id",
      Rows::of(ids), {}, [&](Row& row) {
        const auto before = row.next<JobId>();
        const auto step = steps.find(row.next());
        if (step != steps.end()) step->second->after.emplace_back(before, row.next<Needs>());
      });
  const Counts& counts = workflow.counts;
  if (!has_ended(workflow.job.state) && counts.running + counts.succeeded + counts.failed > 0) {
    workflow.job.state = JobState::running;
  }
  return workflow;
}

std::string read_log(Transaction& tx, Id id, LogCursor& cursor) {
  std::string text;
  tx.send("SELECT run, size, head, tail FROM @log WHERE id = $1 AND run >= $2 ORDER BY run",
          {id, cursor.attempt}, [&](Row& row) {
            const auto run = row.next<int>();
            model::LogText log;
            row.read(log.size, log.head, log.tail);
            if (run != cursor.attempt && cursor.attempt != 0) text += fmt::format("[run {}]\n", run);
            text += model::text_from(log, run == cursor.attempt ? cursor.offset : 0);
            cursor = {run, log.size};
          });
  if (tx.number("SELECT 1 FROM @job WHERE id = $1", {id}) == 0) throw_missing(tx, id);
  return text;
}

std::vector<Outcome> read_outcomes(Transaction& tx, const Ids& ids) {
  std::vector<Outcome> outcomes;
  tx.query(R"(SELECT b.id, o.id IS NOT NULL, o.state, o.reason, o.error, o.result
              FROM {rows id} LEFT JOIN @outcome o ON o.id = b.id
              WHERE o.id IS NOT NULL OR NOT EXISTS (SELECT 1 FROM @job j WHERE j.id = b.id))",
           Rows::of(ids), {}, [&](Row& row) {
             Outcome& outcome = outcomes.emplace_back();
             row.read(outcome.id, outcome.exists, outcome.state, outcome.reason, outcome.error,
                      outcome.result);
           });
  return outcomes;
}

std::vector<std::string> read_results(Transaction& tx, Id dependant, std::string_view kind) {
  std::vector<std::string> results;
  tx.query(R"(SELECT o.result FROM @edge e CROSS JOIN @job j CROSS JOIN @outcome o
              WHERE e.dependant = $1 AND j.id = e.prerequisite AND j.kind = $2 AND o.id = j.id AND o.state = 3
              ORDER BY e.prerequisite)",
           {dependant, kind}, [&](Row& row) { results.emplace_back(row.text()); });
  return results;
}

std::vector<std::pair<Id, std::string>> read_gated(Transaction& tx, std::string_view kind, Id after,
                                                   int limit) {
  std::vector<std::pair<Id, std::string>> jobs;
  tx.query(R"(SELECT w.id, j.args FROM @wait w CROSS JOIN @job j
              WHERE w.gate = $1 AND w.gate <> '' AND w.id > $2 AND j.id = w.id ORDER BY w.id LIMIT $3)",
           {kind, after, limit}, [&](Row& row) {
             auto& [id, args] = jobs.emplace_back();
             row.read(id, args);
           });
  return jobs;
}

Ids find_prunable(Transaction& tx, model::PruneRule& rule, int window, Id& cursor) {
  // Ids follow the order of creation, and no job ends before it is created.
  const Instant created{Duration{tx.number(
      "SELECT created FROM @job WHERE id = (SELECT min(id) FROM @outcome WHERE id > $1)", {cursor})}};
  Ids taken;
  int seen = 0;
  if (rule.reaches(created)) {
    tx.query("SELECT id, state, finished FROM @outcome WHERE id > $1 ORDER BY id LIMIT $2", {cursor, window},
             [&](Row& row) {
               ++seen;
               row.read(cursor);
               const auto state = row.next<JobState>();
               if (rule.take(state, row.next<Instant>())) taken.push_back(cursor);
             });
  }
  if (seen < window) cursor = 0;
  return taken;
}

}  // namespace taskwell::store
