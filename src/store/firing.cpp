// Firing triggers. Moving a trigger on and creating its job happen in one transaction.

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "store/moves.hpp"
#include "store/trigger_rows.hpp"

namespace taskwell::store {
namespace {

using model::OverlapStep;

constexpr std::int64_t history_kept = 50;
/// A caught-up run waits for this many before it, so that cancelling one does not let two overlap.
constexpr std::size_t runs_awaited = 10;
constexpr int triggers_at_once = 2500;

/// Collects the firings of some triggers, and writes them together.
class Firings {
 public:
  Firings(Transaction& tx, std::vector<Trigger> loaded) : triggers(std::move(loaded)), tx_(tx) {}

  void skip(Trigger& trigger, FiringOutcome outcome, Instant scheduled_at, std::int64_t count = 1) {
    entries_.push_back({&trigger, {.outcome = outcome, .scheduled_at = scheduled_at, .count = count}});
  }

  /// Several `origins` are firings that were due together: they overlap only with earlier jobs, and unless
  /// overlap is allowed they run one after another.
  void fire(Trigger& trigger, std::span<const JobOrigin> origins, Overlap usual) {
    if (origins.empty()) return;
    const Instant scheduled_at = origins.front().scheduled_at.value_or(tx_.now());
    if (trigger.unfinished >= trigger.options.max_unfinished) trigger.backlogged = true;
    if (trigger.paused || trigger.backlogged || trigger.orphaned())
      return skip(trigger, FiringOutcome::paused, scheduled_at, std::ssize(origins));
    const Overlap overlap = trigger.options.overlap.value_or(usual);
    const OverlapStep step = model::on_overlap(overlap, trigger.unfinished);
    if (step == OverlapStep::skip || key_is_busy(trigger))
      return skip(trigger, FiringOutcome::overlapped, scheduled_at, std::ssize(origins));
    Ids previous;
    if (step != OverlapStep::run) {
      flush();
      previous = unfinished_jobs(trigger);
    }
    if (step == OverlapStep::replace_previous) {
      stop_jobs(tx_, previous, Reason::replaced);
      previous = unfinished_jobs(trigger);
      trigger.unfinished = std::ssize(previous);
    }
    for (const JobOrigin& origin : origins) {
      const std::size_t earlier =
          overlap == Overlap::allow ? 0 : static_cast<std::size_t>(&origin - origins.data());
      add(trigger, origin, previous, step == OverlapStep::replace_previous && !previous.empty());
      for (std::size_t back = 1; back <= std::min(earlier, runs_awaited); ++back) {
        jobs_.back().after.emplace_back(jobs_.size() - 1 - back, Needs::any_end);
      }
    }
  }

  void add(Trigger& trigger, const JobOrigin& origin, const Ids& after, bool takes_key = false) {
    auto spec = std::make_shared<model::Spec>(
        model::Spec{.kind = trigger.kind, .options = trigger.options.job, .origin = origin});
    spec->origin.trigger = trigger.name;
    if (spec->options.name.empty()) spec->options.name = trigger.name;
    if (takes_key) spec->options.on_duplicate = OnDuplicate::replace;
    for (const Id id : after) spec->options.after.push_back(end_of(JobId{id}));
    jobs_.push_back({std::move(spec), trigger.args});
    job_entries_.push_back(entries_.size());
    entries_.push_back({&trigger, {.scheduled_at = origin.scheduled_at.value_or(tx_.now())}});
    ++trigger.unfinished;
    trigger.rest_until.reset();
  }

  /// Returns the last job's id.
  Id write() {
    flush();
    Rows history;
    Rows forgotten;
    for (const auto& [trigger, firing] : entries_) {
      history.add(trigger->name, ++trigger->firings, firing.outcome, firing.scheduled_at, firing.count,
                  firing.job);
      if (trigger->firings > history_kept) forgotten.add(trigger->name, trigger->firings - history_kept);
    }
    tx_.send(R"(INSERT INTO @firing (at, trigger_name, number, outcome, scheduled, count, job)
                SELECT $1, b.* FROM {rows name, number, outcome, scheduled, count, job})",
             history, {tx_.now()});
    tx_.send(
        "DELETE FROM @firing WHERE (trigger_name, number) IN (SELECT b.name, b.number FROM {rows name, "
        "number})",
        forgotten);
    for (Trigger& trigger : triggers) {
      if (trigger.unfinished != 0) continue;
      trigger.backlogged = false;
      if (trigger.options.after_previous && !trigger.rest_until) {
        trigger.rest_until = later(tx_.now(), *trigger.options.after_previous);
      }
    }
    save_triggers(tx_, triggers);
    return entries_.empty() ? 0 : entries_.back().second.job.value();
  }

  std::vector<Trigger> triggers;

 private:
  /// Whether an application's open transaction has enqueued a job with the trigger's unique key. Waiting
  /// for that would hold up every write of this node.
  bool key_is_busy(const Trigger& trigger) {
    if (trigger.options.job.unique_key.empty()) return false;
    const auto busy = [&](std::span<const Trigger> some) {
      Rows keys;
      for (const Trigger& one : some) {
        if (!one.options.job.unique_key.empty()) keys.add(key_name(one.options.job));
      }
      return tx_.would_wait(
          "INSERT INTO @unique_key (name) SELECT * FROM {rows name} WHERE true ON CONFLICT DO NOTHING", keys);
    };
    if (!any_key_busy_) any_key_busy_ = busy(triggers);
    if (!*any_key_busy_) return false;
    const auto [answer, is_new] = key_busy_.try_emplace(&trigger);
    if (is_new) answer->second = busy({&trigger, 1});
    return answer->second;
  }

  Ids unfinished_jobs(const Trigger& trigger) {
    return tx_.ids("SELECT id FROM @tie WHERE name = $1", {trigger_tie(trigger.name)});
  }

  void flush() {
    const Added added = add_jobs(tx_, jobs_, {.check_prerequisites = false});
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      auto& [trigger, firing] = entries_[job_entries_[index]];
      firing.job = JobId{added.ids[index]};
      if (added.created[index]) continue;
      // Another job has its unique key.
      firing.outcome = FiringOutcome::overlapped;
      --trigger->unfinished;
    }
    jobs_.clear();
    job_entries_.clear();
  }

  Transaction& tx_;
  std::optional<bool> any_key_busy_;
  std::map<const Trigger*, bool> key_busy_;
  std::vector<std::pair<Trigger*, Firing>> entries_;
  std::vector<model::NewJob> jobs_;
  std::vector<std::size_t> job_entries_;
};

Rows names_from(Transaction& tx, const char* sql, const Rows& rows, Transaction::Params params) {
  Rows names;
  tx.query(sql, rows, params, [&](Row& row) { names.add(row.next<std::string>()); });
  return names;
}

/// Calls `step` with the trigger's schedule. A schedule that fails here is left to other nodes.
template <class Step>
void with_schedule(Trigger& trigger, TriggerScope& scope, const Step& step) {
  if (trigger.schedule.empty()) return;
  const model::Position before = trigger.position;
  try {
    step(trigger.own(scope.parse(trigger.schedule)));
  } catch (...) {
    trigger.position = before;
    scope.unreadable.emplace(trigger.name, message_of(std::current_exception()));
  }
}

}  // namespace

Rows unreadable_triggers(const TriggerScope& scope) {
  Rows names;
  names.add("");
  for (const auto& [name, cause] : scope.unreadable) names.add(name);
  return names;
}

void fire_due_triggers(Transaction& tx, TriggerScope& scope) {
  const Instant now = tx.now();
  Firings firings{
      tx, load_triggers(tx, names_from(tx, R"(
    SELECT t.name FROM @triggers t WHERE t.wake <> 0 AND t.wake <= $2 AND t.name NOT IN {ids}
      AND (t.bound = 0 OR EXISTS (SELECT 1 FROM @declaration d WHERE d.name = 't' || t.name AND d.node = $1))
    ORDER BY t.wake LIMIT $3)",
                                       unreadable_triggers(scope), {scope.node, now, triggers_at_once}))};
  const Instant started{Duration{tx.number("SELECT started FROM @node WHERE id = $1", {scope.node})}};
  std::vector<JobOrigin> origins;
  for (Trigger& trigger : firings.triggers) {
    model::DueFirings due;
    with_schedule(trigger, scope, [&](const Schedule& schedule) {
      due = model::advance(trigger.position, schedule, trigger.options, now,
                           std::max(started, trigger.resumed_at));
    });
    if (due.missed > 0) firings.skip(trigger, FiringOutcome::missed, due.first_missed, due.missed);
    origins.clear();
    for (const Instant at : due.runs) {
      origins.push_back({.triggered_by = "schedule", .scheduled_at = at});
      tx.effects.trigger_lateness.push_back(now - at);
    }
    firings.fire(trigger, origins, Overlap::skip);
    if (trigger.rest_until && *trigger.rest_until <= now) {
      const JobOrigin origin{.triggered_by = "pause after previous run",
                             .scheduled_at = std::exchange(trigger.rest_until, {})};
      firings.fire(trigger, {&origin, 1}, Overlap::skip);
    }
  }
  firings.write();
}

void rewind_triggers(Transaction& tx, TriggerScope& scope) {
  const Rows names = names_from(
      tx, R"(SELECT name FROM @triggers WHERE (reached > $2 OR rest_until > $1) AND name NOT IN {ids})",
      unreadable_triggers(scope), {tx.now(), tx.now() + model::least_step_back});
  if (names.empty()) return;
  tx.exclusive();
  std::vector<Trigger> triggers = load_triggers(tx, names);
  for (Trigger& trigger : triggers) {
    with_schedule(trigger, scope,
                  [&](const Schedule& schedule) { model::rewind(trigger.position, schedule, tx.now()); });
    if (trigger.rest_until) {
      trigger.rest_until = std::min(*trigger.rest_until, later(tx.now(), *trigger.options.after_previous));
    }
  }
  save_triggers(tx, triggers);
}

void settle_triggers(Transaction& tx) {
  const std::vector<Signal> signals = std::exchange(tx.agenda.signals, {});
  std::set<std::string_view> heard;
  for (const Signal& signal : signals) heard.insert(signal.name);
  std::set<std::string> names;
  std::multimap<std::string, std::string> listeners;
  tx.send("SELECT s.signal, s.trigger_name FROM {rows name} CROSS JOIN @source s WHERE s.signal = b.name",
          Rows::of(heard), {}, [&](Row& row) {
            const std::string_view signal = row.text();
            names.insert(listeners.emplace(signal, row.text())->second);
          });
  // Only these care that one of their jobs has ended.
  tx.send("SELECT name FROM @triggers WHERE name IN {ids} AND (rests = 1 OR backlogged = 1)",
          Rows::of(tx.agenda.triggers), {}, [&](Row& row) { names.emplace(row.text()); });
  tx.wait();
  tx.agenda.triggers.clear();
  if (names.empty()) return;

  Firings firings{tx, load_triggers(tx, Rows::of(names))};
  std::map<std::string_view, Trigger*> by_name;
  for (Trigger& trigger : firings.triggers) {
    by_name.emplace(trigger.name, &trigger);
    if (trigger.unfinished == 0) trigger.backlogged = false;
  }
  for (const Signal& signal : signals) {
    for (auto [listener, end] = listeners.equal_range(signal.name); listener != end; ++listener) {
      Trigger& trigger = *by_name.at(listener->second);
      firings.fire(trigger, {&signal.origin, 1}, Overlap::allow);
    }
  }
  firings.write();
}

std::int64_t check_listeners(Transaction& tx, const std::string& signal) {
  std::int64_t listeners = 0;
  const Rows names = names_from(tx, "SELECT trigger_name FROM @source WHERE signal IN {ids}",
                                Rows::of(std::array{std::string_view{signal}}), {});
  for (const Trigger& trigger : load_triggers(tx, names)) {
    if (trigger.paused || trigger.orphaned()) continue;
    if (trigger.backlogged || trigger.unfinished >= trigger.options.max_unfinished) {
      throw Refused{fmt::format(
          "the trigger {} has reached its limit of {} unfinished jobs; emit again when they have run",
          in_quotes(trigger.name), trigger.options.max_unfinished)};
    }
    ++listeners;
  }
  return listeners;
}

Id run_trigger(Transaction& tx, std::string_view name) {
  tx.exclusive();
  Firings firings{tx, {load_trigger(tx, name)}};
  firings.add(firings.triggers.front(), {.triggered_by = "run now"}, {});
  return firings.write();
}

}  // namespace taskwell::store
