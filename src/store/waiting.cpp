// Waiting jobs. Whatever may have changed a job's conditions puts it up for review, and only a review
// lets it go on or cancels it.

#include <algorithm>
#include <deque>

#include <fmt/core.h>

#include "model/attempts.hpp"
#include "model/graph.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

using model::EdgeStatus;
using model::WaitStep;

constexpr std::size_t review_batch = 5000;

struct Waiter {
  model::Ref job;
  model::History history;
  model::Conditions conditions;
  std::optional<Instant> wake;
  Fresh fresh = Fresh::no;
  bool in_line = false;
  Id culprit = 0;
  JobState culprit_state = JobState::waiting;
};

std::vector<Waiter> load_waiters(Transaction& tx, const Rows& ids) {
  std::vector<Waiter> waiters;
  RefReader read_ref;
  tx.query(R"(SELECT {ref}, {history}, w.wake, w.fresh, w.slot <> '', w.due, w.event <> '', w.gate <> '',
                     w.flag <> '' AND NOT EXISTS (SELECT 1 FROM @flag f WHERE f.name = w.flag AND f.raised = 1),
                     (SELECT max(status) FROM @edge WHERE dependant = w.id),
                     (SELECT prerequisite FROM @edge WHERE dependant = w.id AND status > 1 ORDER BY status DESC LIMIT 1),
                     (SELECT state FROM @outcome WHERE id =
                       (SELECT prerequisite FROM @edge WHERE dependant = w.id AND status > 1 ORDER BY status DESC LIMIT 1))
              FROM {rows id} CROSS JOIN @wait w CROSS JOIN @job j LEFT JOIN @memo m ON m.id = j.id
              WHERE w.id = b.id AND j.id = w.id)",
           ids, {}, [&](Row& row) {
             Waiter& waiter = waiters.emplace_back();
             waiter.job = read_ref(row);
             waiter.history = read_history(row);
             model::Conditions& conditions = waiter.conditions;
             row.read(waiter.wake, waiter.fresh, waiter.in_line, conditions.due, conditions.awaits_event,
                      conditions.gated, conditions.flag_unset, conditions.edges, waiter.culprit,
                      waiter.culprit_state);
           });
  return waiters;
}

/// How many slots are taken, for each of the concurrency keys of `waiters`.
std::map<std::string, std::int64_t> slots_in_use(Transaction& tx, const std::vector<Waiter>& waiters) {
  std::map<std::string, std::int64_t> used;
  for (const Waiter& waiter : waiters) {
    if (!waiter.job.spec->options.concurrency_key.empty()) used[slot_tie(waiter.job.spec->options)];
  }
  Rows names;
  for (const auto& [name, count] : used) names.add(name);
  tx.query("SELECT b.name, (SELECT count(*) FROM @tie t WHERE t.name = b.name) FROM {rows name}", names, {},
           [&](Row& row) {
             std::int64_t& count = used.at(row.next<std::string>());
             row.read(count);
           });
  return used;
}

Ending cancelled_by_prerequisite(const Waiter& waiter) {
  const bool broken = waiter.conditions.edges == EdgeStatus::broken;
  Ending end = stopped(waiter.job, JobState::waiting, broken ? Reason::prerequisite : Reason::not_needed,
                       waiter.history);
  const JobState state = waiter.culprit_state;
  const char* const fate = state == JobState::failed      ? "failed"
                           : state == JobState::cancelled ? "was cancelled"
                                                          : "is gone";
  end.error = broken ? fmt::format("its prerequisite, job {}, {}", waiter.culprit, fate)
                     : fmt::format("it was not needed after job {}", waiter.culprit);
  return end;
}

bool has_unfinished_steps(Transaction& tx, Id workflow) {
  return tx.number(R"(SELECT 1 FROM @edge e CROSS JOIN @job j
                      WHERE e.dependant = $1 AND e.status = 1 AND j.id = e.prerequisite AND j.workflow + 0 = $1 LIMIT 1)",
                   {workflow}) != 0;
}

Ending workflow_ending(Transaction& tx, const Waiter& head, model::Details& details) {
  model::StepEnds ends;
  std::int64_t steps = 0;
  std::optional<Instant> started;
  tx.send(R"(SELECT o.state, o.reason, count(*),
               min(nullif(coalesce(CASE WHEN o.run > 1 THEN (SELECT min(a.started) FROM @attempt a WHERE a.id = j.id) END, o.started), 0))
             FROM @job j CROSS JOIN @outcome o
             WHERE j.workflow = $1 AND j.workflow <> 0 AND o.id = j.id GROUP BY o.state, o.reason)",
          {head.job.id}, [&](Row& row) {
            const auto state = row.next<JobState>();
            std::int64_t& count = ends[{state, row.next<Reason>()}];
            steps += count = row.next();
            if (const auto first = row.next<std::optional<Instant>>())
              started = std::min(started.value_or(*first), *first);
          });
  tx.wait();
  const auto [state, reason] =
      model::workflow_end(ends, head.job.spec->options.deadline.value_or(Instant::max()) <= tx.now());
  if (state == JobState::failed) {
    tx.query(R"(SELECT j.id, j.name, o.error FROM @job j CROSS JOIN @outcome o
                WHERE j.workflow = $1 AND j.workflow <> 0 AND o.id = j.id AND o.state = 4 ORDER BY j.id LIMIT 1)",
             {head.job.id}, [&](Row& row) {
               const Id id = row.next();
               const std::string_view name = row.text();
               details.error = fmt::format(R"(step "{}" (job {}) failed: {})", name, id, row.text());
             });
  }
  details.progress = Progress{.done = steps, .total = steps, .percent = 100};
  return {.job = head.job,
          .from = JobState::waiting,
          .state = state,
          .reason = reason,
          .attempt = head.history.used + 1,
          .started = started.value_or(Instant{}),
          .details = &details};
}

void review(Transaction& tx, const Ids& ids) {
  const Rows rows = Rows::of(ids);
  std::vector<Waiter> waiters = load_waiters(tx, rows);
  Ids unchecked;
  for (const Waiter& waiter : waiters) {
    if (waiter.fresh != Fresh::no) unchecked.push_back(waiter.job.id);
  }
  if (!unchecked.empty()) {
    resolve_edges_to(tx, unchecked);
    waiters = load_waiters(tx, rows);
  }
  auto used = slots_in_use(tx, waiters);
  if (!used.empty()) {
    std::stable_sort(waiters.begin(), waiters.end(), [](const Waiter& a, const Waiter& b) {
      return a.job.spec->options.priority > b.job.spec->options.priority;
    });
  }

  std::vector<Ending> endings;
  std::deque<model::Details> details;
  std::vector<Queued> queued;
  Rows released;
  Rows slots;
  Rows updates;
  for (const Waiter& waiter : waiters) {
    const JobOptions& options = waiter.job.spec->options;
    const bool is_workflow = waiter.job.spec->role == JobRole::workflow;
    WaitStep step = model::review(waiter.conditions, tx.now());
    if (step == WaitStep::cancel && is_workflow && has_unfinished_steps(tx, waiter.job.id))
      step = WaitStep::stay;
    std::string slot =
        step == WaitStep::go && !options.concurrency_key.empty() ? slot_tie(options) : std::string{};
    if (step != WaitStep::stay && is_workflow) {
      const Ending end = workflow_ending(tx, waiter, details.emplace_back());
      const bool ruled_out = step == WaitStep::cancel && end.started == Instant{};
      endings.push_back(ruled_out ? cancelled_by_prerequisite(waiter) : end);
    } else if (step == WaitStep::cancel) {
      endings.push_back(cancelled_by_prerequisite(waiter));
    } else if (step == WaitStep::go && (slot.empty() || used[slot] < options.concurrency_limit)) {
      if (!slot.empty()) {
        ++used[slot];
        slots.add(std::move(slot), waiter.job.id);
      }
      released.add(waiter.job.id);
      queued.push_back({waiter.job, model::is_suspect(waiter.history)});
      tx.moved(waiter.job, JobState::waiting, JobState::queued);
    } else {
      // It may have been woken for a slot that it cannot use now: the next in line gets the turn.
      if (waiter.in_line && slot.empty()) ++tx.agenda.slots[slot_tie(options)];
      const auto wake = waiter.conditions.due > tx.now() ? waiter.conditions.due : std::nullopt;
      if (wake != waiter.wake || waiter.fresh != Fresh::no || waiter.in_line == slot.empty()) {
        updates.add(waiter.job.id, wake, std::move(slot));
      }
    }
  }
  tx.send(
      "UPDATE @wait AS w SET wake = b.wake, slot = b.slot, fresh = 0 FROM {rows id, wake, slot} WHERE w.id = "
      "b.id",
      updates);
  tx.send("DELETE FROM @wait WHERE id IN {ids}", released);
  tx.send("INSERT INTO @tie (name, id) SELECT * FROM {rows name, id}", slots);
  push_ready(tx, std::move(queued));
  end_jobs(tx, endings);
}

void wake_next_in_line(Transaction& tx) {
  tx.exclusive();
  for (const auto& [slot, count] : std::exchange(tx.agenda.slots, {})) {
    tx.send("SELECT id FROM @wait WHERE slot = $1 AND slot <> '' ORDER BY rank, id LIMIT $2", {slot, count},
            [&](Row& row) { tx.agenda.review.push_back(row.next()); });
  }
  tx.wait();
}

}  // namespace

void push_waiting(Transaction& tx, std::span<const Waiting> jobs, bool borrowed) {
  Rows rows;
  for (const Waiting& waiting : jobs) {
    const model::Spec& spec = *waiting.job.spec;
    const auto only_if = [](bool wanted, std::string_view text) {
      return wanted ? text : std::string_view{};
    };
    if (!waiting.dormant && !borrowed) tx.agenda.review.push_back(waiting.job.id);
    rows.add(waiting.job.id, !waiting.dormant && borrowed ? at_once : waiting.due, waiting.due,
             waiting.relative ? tx.now() : Instant{}, -std::int64_t{spec.options.priority}, waiting.fresh,
             only_if(waiting.first_time && !waiting.heard, spec.options.event),
             only_if(waiting.first_time, spec.options.fire_on),
             only_if(spec.role != JobRole::workflow, spec.options.flag), only_if(waiting.gated, spec.kind));
    tx.hint(Hint::work);
    tx.effects.gated = tx.effects.gated || (waiting.gated && waiting.first_time);
  }
  tx.send(R"(INSERT INTO @wait (id, wake, due, since, rank, fresh, event, fire_on, flag, gate)
             SELECT * FROM {rows id, wake, due, since, rank, fresh, event, fire_on, flag, gate})",
          rows);
}

void settle(Transaction& tx) {
  Agenda& agenda = tx.agenda;
  const SteadyTime enough = std::chrono::steady_clock::now() + std::chrono::milliseconds{50};
  for (int round = 0;; ++round) {
    while (!agenda.signals.empty() || !agenda.triggers.empty()) {
      tx.exclusive();
      settle_triggers(tx);
    }
    if (!agenda.slots.empty()) wake_next_in_line(tx);
    if (agenda.review.empty()) return;
    tx.exclusive();
    sort_and_dedupe(agenda.review);
    // A cascade of a million links must not hold the store: past a point, its rest becomes due at once.
    if (round >= 32 && std::chrono::steady_clock::now() > enough) break;
    const auto end =
        agenda.review.begin() + static_cast<std::ptrdiff_t>(std::min(agenda.review.size(), review_batch));
    const Ids ids(agenda.review.begin(), end);
    agenda.review.erase(agenda.review.begin(), end);
    review(tx, ids);
  }
  tx.send("UPDATE @wait SET wake = 1 WHERE id IN {ids}", Rows::of(std::exchange(agenda.review, {})));
  tx.hint(Hint::work);
}

Due do_what_is_due(Transaction& tx, TriggerScope& scope) {
  for (bool first = true;; first = false) {
    std::optional<Instant> wake;
    std::optional<Instant> expiry;
    std::optional<Instant> trigger;
    tx.query(R"(SELECT (SELECT min(wake) FROM @wait WHERE wake <> 0), (SELECT min(at) FROM @expiry),
                       (SELECT t.wake FROM @triggers t WHERE t.wake <> 0 AND t.name NOT IN {ids}
                          AND (t.bound = 0 OR EXISTS (SELECT 1 FROM @declaration d WHERE d.name = 't' || t.name AND d.node = $1))
                        ORDER BY t.wake LIMIT 1))",
             unreadable_triggers(scope), {scope.node}, [&](Row& row) { row.read(wake, expiry, trigger); });
    std::optional<Instant> next;
    for (const auto& time : {wake, expiry, trigger}) {
      if (time) next = std::min(next.value_or(*time), *time);
    }
    tx.effects.overdue = expiry && *expiry <= tx.now();
    if (!first || !next || *next > tx.now()) return {!first, next};

    tx.exclusive();
    if (expiry && *expiry <= tx.now()) {
      stop_jobs(
          tx,
          tx.ids(
              "DELETE FROM @expiry WHERE id IN (SELECT id FROM @expiry WHERE at <= $1 LIMIT $2) RETURNING id",
              {tx.now(), review_batch}),
          Reason::deadline);
    }
    if (wake && *wake <= tx.now()) {
      tx.query("SELECT id FROM @wait WHERE wake <> 0 AND wake <= $1 ORDER BY wake LIMIT $2",
               {tx.now(), review_batch}, [&](Row& row) { tx.agenda.review.push_back(row.next()); });
    }
    if (trigger && *trigger <= tx.now()) fire_due_triggers(tx, scope);
    settle(tx);
  }
}

}  // namespace taskwell::store
