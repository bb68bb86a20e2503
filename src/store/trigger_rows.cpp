// Defining, pausing and removing triggers.

#include "store/trigger_rows.hpp"

#include <taskwell/text.hpp>

#include "model/stored_text.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

void write_sources(Transaction& tx, const std::string& name, const TriggerOptions& options) {
  std::set<std::string> signals;
  const auto listen = [&](const std::vector<std::string>& kinds, JobState state) {
    for (const std::string& kind : kinds) signals.insert(signal_name(to_string(state), kind));
  };
  for (const std::string& event : options.on_event) signals.insert(signal_name("event", event));
  listen(options.on_success, JobState::succeeded);
  listen(options.on_failure, JobState::failed);
  for (const JobState state : {JobState::succeeded, JobState::failed, JobState::cancelled})
    listen(options.on_end, state);
  tx.send("DELETE FROM @source WHERE trigger_name = $1", {name});
  tx.send("INSERT INTO @source (signal, trigger_name) SELECT b.signal, $1 FROM {rows signal}",
          Rows::of(signals), {name});
}

}  // namespace

std::vector<Trigger> load_triggers(Transaction& tx, const Rows& names) {
  std::vector<Trigger> triggers;
  triggers.reserve(names.size());
  // Triggers that are due together mostly have the same options.
  std::map<std::string, TriggerOptions> known;
  tx.query(
      R"(SELECT t.name, t.kind, t.args, t.schedule, t.paused, t.backlogged, t.defined, t.reached, t.next_at,
                     t.resumed, t.rest_until, t.firings,
                     (SELECT count(*) FROM @tie WHERE name = 't' || t.name),
                     t.bound = 1 AND EXISTS (SELECT 1 FROM @declaration d WHERE d.name = 't' || t.name),
                     t.lived, t.options
              FROM {rows name} CROSS JOIN @triggers t WHERE t.name = b.name)",
      names, {}, [&](Row& row) {
        Trigger& trigger = triggers.emplace_back();
        model::Position& at = trigger.position;
        row.read(trigger.name, trigger.kind, trigger.args, trigger.schedule, trigger.paused,
                 trigger.backlogged, trigger.defined_at, at.reached, at.next, trigger.resumed_at,
                 trigger.rest_until, trigger.firings, trigger.unfinished, trigger.declared);
        at.lived = model::read_intervals(row.text());
        const auto [options, is_new] = known.try_emplace(row.next<std::string>());
        if (is_new) options->second = model::read_trigger_options(options->first);
        trigger.options = options->second;
      });
  return triggers;
}

Trigger load_trigger(Transaction& tx, std::string_view name) {
  std::vector<Trigger> found = load_triggers(tx, Rows::of(std::array{name}));
  if (!found.empty()) return std::move(found.front());
  std::vector<std::string> names;
  tx.query("SELECT name FROM @triggers LIMIT 1000", {}, [&](Row& row) { names.emplace_back(row.text()); });
  throw NotFound{"there is no trigger " + in_quotes(name) + did_you_mean(name, names)};
}

void save_triggers(Transaction& tx, std::span<const Trigger> triggers) {
  Rows rows;
  for (const Trigger& trigger : triggers) {
    const model::Position& at = trigger.position;
    Instant wake = std::min(at.next.value_or(Instant::max()), trigger.rest_until.value_or(Instant::max()));
    if (wake == Instant::max() || trigger.paused || trigger.backlogged) wake = {};
    rows.add(trigger.name, wake, trigger.paused, trigger.backlogged, at.reached, at.next,
             model::write_intervals(at.lived), trigger.resumed_at, trigger.rest_until, trigger.firings);
    tx.hint(Hint::work);
  }
  tx.send(
      R"(UPDATE @triggers AS t SET wake = b.wake, paused = b.paused, backlogged = b.backlogged, reached = b.reached,
               next_at = b.next_at, lived = b.lived, resumed = b.resumed,
               rest_until = b.rest_until, firings = b.firings
             FROM {rows name, wake, paused, backlogged, reached, next_at, lived, resumed, rest_until, firings}
             WHERE t.name = b.name)",
      rows);
}

void define_trigger(Transaction& tx, const std::string& name, std::string_view kind, std::string_view args,
                    const TriggerOptions& options) {
  tx.exclusive();
  std::vector<Trigger> found = load_triggers(tx, Rows::of(std::array{std::string_view{name}}));
  const bool is_new = found.empty();
  Trigger& trigger =
      is_new ? found.emplace_back(Trigger{.name = name, .defined_at = tx.now()}) : found.front();
  const std::string schedule = options.schedule ? options.schedule->text() : std::string{};
  const std::string text = model::write_trigger_options(options);
  if (!is_new && trigger.kind == kind && trigger.args == args && trigger.schedule == schedule &&
      model::write_trigger_options(trigger.options) == text) {
    return;
  }
  if (trigger.schedule != schedule) {
    trigger.defined_at = tx.now();
    trigger.position = options.schedule ? model::first_position(trigger.own(*options.schedule), tx.now())
                                        : model::Position{};
  }
  if (!options.after_previous) {
    trigger.rest_until.reset();
  } else if (!trigger.options.after_previous) {
    trigger.rest_until = tx.now();
  } else if (trigger.rest_until) {
    const Instant ended = *trigger.rest_until == Instant::max()
                              ? tx.now()
                              : *trigger.rest_until - *trigger.options.after_previous;
    trigger.rest_until = later(ended, *options.after_previous);
  }
  if (options.max_unfinished > trigger.options.max_unfinished) trigger.backlogged = false;
  tx.send(R"(INSERT INTO @triggers (name, kind, args, schedule, options, bound, rests, defined)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (name) DO UPDATE
             SET kind = $2, args = $3, schedule = $4, options = $5, bound = $6, rests = $7, defined = $8)",
          {name, kind, args, schedule, text, options.while_declared, options.after_previous.has_value(),
           trigger.defined_at});
  write_sources(tx, name, options);
  save_triggers(tx, found);
}

void pause_trigger(Transaction& tx, std::string_view name, bool paused) {
  tx.exclusive();
  Trigger trigger = load_trigger(tx, name);
  if (trigger.paused && !paused) trigger.resumed_at = tx.now();
  trigger.paused = paused;
  if (!paused) trigger.backlogged = false;
  save_triggers(tx, {&trigger, 1});
}

bool remove_trigger(Transaction& tx, std::string_view name) {
  tx.exclusive();
  tx.hint(Hint::changed);
  tx.send("DELETE FROM @source WHERE trigger_name = $1", {name});
  tx.send("DELETE FROM @firing WHERE trigger_name = $1", {name});
  return tx.number("DELETE FROM @triggers WHERE name = $1 RETURNING 1", {name}) != 0;
}

void withdraw_trigger(Transaction& tx, std::string_view name, Id node) {
  tx.exclusive();
  tx.send("DELETE FROM @declaration WHERE name = $1 AND node = $2", {trigger_tie(name), node});
  const std::vector<Trigger> found = load_triggers(tx, Rows::of(std::array{name}));
  if (!found.empty() && found.front().orphaned()) remove_trigger(tx, name);
}

}  // namespace taskwell::store
