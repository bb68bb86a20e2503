// What a node stores about the jobs that it holds.

#include <algorithm>

#include "model/attempts.hpp"
#include "model/stored_text.hpp"
#include "store/moves.hpp"
#include "store/put_back.hpp"

namespace taskwell::store {
namespace {

using model::Report;
using model::Verdict;

void add_log(Rows& logs, Id job, int run, const std::optional<model::LogText>& log) {
  if (log) logs.add(job, run, log->size, log->head, log->tail);
}

void write_logs(Transaction& tx, const Rows& logs) {
  tx.send(
      R"(INSERT INTO @log (id, run, size, head, tail) SELECT * FROM {rows id, run, size, head, tail} WHERE true
             ON CONFLICT (id, run) DO UPDATE SET size = excluded.size, head = excluded.head, tail = excluded.tail)",
      logs);
}

/// Adds the children and emits the events of attempts that succeeded.
void add_offspring(Transaction& tx, std::span<const Report* const> parents,
                   const std::map<Id, Reason>& stops) {
  Rows with_children;
  for (const Report* parent : parents) {
    if (!parent->details->children.empty()) with_children.add(parent->job.id);
  }
  std::map<Id, Id> workflows;
  tx.query("SELECT id, workflow FROM @job WHERE id IN {ids}", with_children, {}, [&](Row& row) {
    Id& workflow = workflows[row.next()];
    row.read(workflow);
  });
  std::vector<model::NewJob> children;
  for (const Report* parent : parents) {
    for (const model::NewJob& child : parent->details->children) {
      auto spec = std::make_shared<model::Spec>(*child.spec);
      spec->parent = parent->job.id;
      spec->workflow = workflows[parent->job.id];
      spec->options.owner = parent->job.spec->options.owner;
      children.push_back({std::move(spec), child.args, {}, child.gated});
    }
  }
  add_jobs(tx, children);
  for (const Report* parent : parents) {
    // A step may succeed without having seen that its workflow was stopped.
    if (const auto stop = stops.find(parent->job.id); stop != stops.end() && workflows[parent->job.id] != 0) {
      stop_jobs(tx, tx.ids("SELECT id FROM @job WHERE parent = $1 AND parent <> 0", {parent->job.id}),
                stop->second);
    }
    for (const model::Event& event : parent->details->events) emit(tx, event, false);
  }
}

void expand(Transaction& tx, const Report& report, JobState from) {
  auto spec = std::make_shared<model::Spec>(*report.job.spec);
  spec->role = JobRole::workflow;
  const Waiting head{.job = {report.job.id, std::move(spec)}};
  tx.send("UPDATE @job SET role = $2 WHERE id = $1", {report.job.id, JobRole::workflow});
  tx.send("DELETE FROM @run WHERE id = $1", {report.job.id});
  tx.moved(head.job, from, JobState::waiting);
  push_waiting(tx, {&head, 1});
  add_steps(tx, head.job, report.details->children, false);
}

}  // namespace

void apply_reports(Transaction& tx, Id node, std::span<const Report> reports,
                   const std::map<Id, Reason>& stops) {
  std::vector<Ending> endings;
  endings.reserve(reports.size());
  std::vector<const Report*> parents;
  PutBack put_back;
  Rows logs;
  Rows answered;
  for (const Report& report : reports) {
    const JobState from = report.recorded ? JobState::running : JobState::queued;
    const bool ran = report.attempt != 0;
    const Instant started =
        std::min(report.finished_at, std::max(report.queued_at, report.finished_at - report.ran));
    const auto stop = stops.find(report.job.id);
    if (stop != stops.end()) answered.add(report.job.id);
    if (ran) tx.count_attempt(report.job, std::max(started - report.queued_at, Duration::zero()), report.ran);
    const model::Details* const details = report.details.get();
    if (details != nullptr) add_log(logs, report.job.id, report.history.runs, details->log);

    if (report.verdict == Verdict::ended) {
      endings.push_back({report.job,
                         from,
                         report.state,
                         report.reason,
                         {},
                         report.attempt,
                         ran ? report.history.runs : 0,
                         node,
                         ran ? started : Instant{},
                         report.finished_at,
                         report.result,
                         details});
      if (details != nullptr && report.state == JobState::succeeded) parents.push_back(&report);
      continue;
    }
    if (report.verdict == Verdict::again) {
      put_back.remember(report.job.id, report.history,
                        {report.attempt, node, started, report.finished_at, report.state, report.reason,
                         details == nullptr ? std::string{} : details->error});
    }
    if (stop != stops.end()) {
      endings.push_back(stopped(report.job, from, stop->second, report.history));
    } else if (report.verdict == Verdict::expanded) {
      expand(tx, report, from);
    } else {
      put_back.add(report.job, from, report.history, report.pause, report.verdict == Verdict::not_ready);
    }
  }
  write_logs(tx, logs);
  tx.send("DELETE FROM @stop WHERE id IN {ids}", answered);
  put_back.write(tx);
  if (!parents.empty()) add_offspring(tx, parents, stops);
  end_jobs(tx, endings);
}

void record_samples(Transaction& tx, Id node, std::span<const model::Sample> samples) {
  Rows runs;
  Rows logs;
  for (const model::Sample& sample : samples) {
    if (sample.first) tx.moved(sample.job, JobState::queued, JobState::running);
    tx.hint(Hint::changed);
    if (tx.keep_changes && sample.progress.heartbeat != Instant{}) {
      tx.effects.changes.push_back(
          {JobId{sample.job.id}, sample.job.spec->kind, JobState::running, sample.progress});
    }
    runs.add(sample.job.id, sample.history.used + 1, sample.started_at, sample.on_crash, sample.pool,
             model::write_progress(sample.progress), sample.value);
    add_log(logs, sample.job.id, sample.history.runs + 1, sample.log);
  }
  tx.send(R"(INSERT INTO @run (node, id, attempt, started, on_crash, pool, progress, value)
             SELECT $1, b.* FROM {rows id, attempt, started, on_crash, pool, progress, value} WHERE true
             ON CONFLICT (id) DO UPDATE SET on_crash = excluded.on_crash, progress = excluded.progress, value = excluded.value)",
          runs, {node});
  write_logs(tx, logs);
}

void save_checkpoint(Transaction& tx, Id job, std::string_view value) {
  tx.send(R"(INSERT INTO @memo (id, checkpoint) VALUES ($1, $2)
             ON CONFLICT (id) DO UPDATE SET checkpoint = excluded.checkpoint, crashes = 0, strikes = 0)",
          {job, value});
}

}  // namespace taskwell::store
