#include "store/put_back.hpp"

#include "model/attempts.hpp"
#include "model/limits.hpp"

namespace taskwell::store {

void forget_old_runs(Transaction& tx, const Rows& runs) {
  tx.send("DELETE FROM @attempt WHERE (id, run) IN (SELECT b.id, b.run FROM {rows id, run})", runs);
  tx.send("DELETE FROM @log WHERE (id, run) IN (SELECT b.id, b.run FROM {rows id, run})", runs);
}

void PutBack::remember(Id job, const model::History& history, const AttemptInfo& run) {
  attempts_.add(job, history.runs, run.number, run.node, run.started_at, run.finished_at, run.state,
                run.reason, std::string{run.error});
  if (history.runs > model::max_runs_kept) forgotten_.add(job, history.runs - model::max_runs_kept);
  remember(job, history, run.state == JobState::failed ? run.error : std::string{});
}

void PutBack::remember(Id job, const model::History& history, std::string error) {
  memos_.add(job, history.runs, history.used, history.failures, history.crashes, history.strikes,
             std::move(error));
}

void PutBack::add(const model::Ref& job, JobState from, const model::History& history, Duration pause,
                  bool gated) {
  entries_.push_back({{job, model::is_suspect(history)}, from, pause, gated});
}

void PutBack::write(Transaction& tx) {
  tx.send(R"(INSERT INTO @attempt (id, run, attempt, node, started, finished, state, reason, error)
             SELECT * FROM {rows id, run, attempt, node, started, finished, state, reason, error})",
          attempts_);
  forget_old_runs(tx, forgotten_);
  tx.send(R"(INSERT INTO @memo (id, runs, used, failures, crashes, strikes, error)
             SELECT * FROM {rows id, runs, used, failures, crashes, strikes, error} WHERE true
             ON CONFLICT (id) DO UPDATE SET runs = excluded.runs, used = excluded.used, failures = excluded.failures,
               crashes = excluded.crashes, strikes = excluded.strikes, error = excluded.error)",
          memos_);
  Rows running;
  std::vector<Queued> queued;
  std::vector<Waiting> waiting;
  std::vector<model::Ref> unslotted;
  for (const Entry& entry : entries_) {
    const model::Ref& job = entry.queued.job;
    if (entry.from == JobState::running) running.add(job.id);
    const bool paused = entry.pause > Duration::zero();
    // A job with a flag goes by way of a review, which looks at the flag.
    const bool waits = paused || entry.gated || !job.spec->options.flag.empty();
    tx.moved(job, entry.from, waits ? JobState::waiting : JobState::queued);
    if (!waits) {
      queued.push_back(entry.queued);
      continue;
    }
    unslotted.push_back(job);
    waiting.push_back({.job = job,
                       .due = paused ? std::optional{later(tx.now(), entry.pause)} : std::nullopt,
                       .relative = paused,
                       .gated = entry.gated,
                       .dormant = paused || entry.gated});
  }
  tx.send("DELETE FROM @run WHERE id IN {ids}", running);
  free_slots(tx, unslotted);
  push_ready(tx, std::move(queued));
  push_waiting(tx, waiting);
}

}  // namespace taskwell::store
