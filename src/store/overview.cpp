// The store as a whole: counts, kinds, pools, nodes, flags and triggers.

#include <algorithm>

#include <fmt/core.h>

#include "store/moves.hpp"
#include "store/trigger_rows.hpp"

namespace taskwell::store {
namespace {

constexpr std::size_t next_runs_shown = 5;
constexpr int firings_shown = 20;

void add(Counts& sum, const Counts& part) {
  for (const JobState state : job_states) sum[state] += part[state];
}

void add(Totals& sum, const Totals& part) {
  sum.succeeded += part.succeeded;
  sum.failed += part.failed;
  sum.cancelled += part.cancelled;
  sum.attempts += part.attempts;
  sum.wait_seconds += part.wait_seconds;
  sum.run_seconds += part.run_seconds;
}

template <class T>
std::vector<T> values_of(std::map<std::string, T> map) {
  std::vector<T> values;
  values.reserve(map.size());
  for (auto& [name, value] : map) {
    value.name = name;
    values.push_back(std::move(value));
  }
  return values;
}

std::vector<std::string> names(Transaction& tx, const char* sql, Transaction::Params params = {}) {
  std::vector<std::string> found;
  tx.query(sql, params, [&](Row& row) { found.emplace_back(row.text()); });
  return found;
}

std::string held_by(const Trigger& trigger) {
  if (trigger.paused) return "it is paused";
  if (trigger.backlogged || trigger.unfinished >= trigger.options.max_unfinished) {
    return fmt::format("it reached its limit of {} unfinished jobs, and is paused until they have run",
                       trigger.options.max_unfinished);
  }
  return trigger.orphaned() ? "no live node declares it" : "";
}

TriggerInfo describe(Trigger trigger, const ScheduleParser& parse, Instant now) {
  TriggerInfo info{.name = trigger.name,
                   .kind = trigger.kind,
                   .args = std::move(trigger.args),
                   .options = trigger.options,
                   .schedule = trigger.schedule,
                   .held_by = held_by(trigger),
                   .unfinished = trigger.unfinished};
  info.paused = trigger.paused || trigger.backlogged || trigger.unfinished >= trigger.options.max_unfinished;
  std::string description = trigger.schedule;
  if (trigger.position.next) info.next_runs.push_back(*trigger.position.next);
  if (trigger.rest_until) info.next_runs.push_back(*trigger.rest_until);
  try {
    if (!trigger.schedule.empty()) {
      info.options.schedule = parse(trigger.schedule);
      description = info.options.schedule->describe();
      const Schedule schedule = trigger.own(*info.options.schedule);
      for (auto at = trigger.position.next; at && info.next_runs.size() < next_runs_shown;) {
        at = schedule.next(std::max(*at, now));
        if (at) info.next_runs.push_back(*at);
      }
    }
  } catch (const std::exception&) {
    // A custom schedule of another program: its text and its stored next run are all that is known.
    info.options.schedule.reset();
  }
  std::sort(info.next_runs.begin(), info.next_runs.end());
  info.description = model::describe_sources(trigger.options, description);
  return info;
}

}  // namespace

std::vector<Tally> read_tallies(Transaction& tx) {
  std::vector<Tally> tallies;
  tx.query(R"(SELECT t.kind, CASE WHEN t.pool <> '' THEN t.pool ELSE coalesce(k.pool, $1) END,
                     t.waiting, t.queued, t.running, t.succeeded, t.failed, t.cancelled,
                     t.all_succeeded, t.all_failed, t.all_cancelled, t.attempts,
                     CAST(t.waited / 100 AS BIGINT), CAST(t.ran / 100 AS BIGINT)
              FROM (SELECT kind, pool, CAST(sum(waiting) AS BIGINT) AS waiting, CAST(sum(queued) AS BIGINT) AS queued,
                      CAST(sum(running) AS BIGINT) AS running, CAST(sum(succeeded) AS BIGINT) AS succeeded,
                      CAST(sum(failed) AS BIGINT) AS failed, CAST(sum(cancelled) AS BIGINT) AS cancelled,
                      CAST(sum(all_succeeded) AS BIGINT) AS all_succeeded, CAST(sum(all_failed) AS BIGINT) AS all_failed,
                      CAST(sum(all_cancelled) AS BIGINT) AS all_cancelled, CAST(sum(attempts) AS BIGINT) AS attempts,
                      sum(waited) AS waited, sum(ran) AS ran
                    FROM @tally GROUP BY kind, pool) AS t
                LEFT JOIN @kind k ON k.name = t.kind)",
           {model::default_pool}, [&](Row& row) {
             auto& [kind, pool, counts, totals] = tallies.emplace_back();
             row.read(kind, pool);
             for (const JobState state : job_states) row.read(counts[state]);
             row.read(totals.succeeded, totals.failed, totals.cancelled, totals.attempts);
             totals.wait_seconds = row.next<double>() / 1e4;
             totals.run_seconds = row.next<double>() / 1e4;
           });
  return tallies;
}

Counts read_counts(Transaction& tx) {
  Counts counts;
  for (const Tally& tally : read_tallies(tx)) add(counts, tally.counts);
  return counts;
}

std::vector<KindInfo> read_kinds(Transaction& tx) {
  std::map<std::string, KindInfo> kinds;
  tx.send(
      R"(SELECT k.name, k.priority, k.pool, k.description, k.example,
                (SELECT count(*) FROM @declaration d WHERE d.name = 'k' || k.name)
             FROM @kind k)",
      {}, [&](Row& row) {
        KindInfo& kind = kinds[row.next<std::string>()];
        kind.declared = true;
        row.read(kind.priority, kind.pool, kind.description, kind.example, kind.nodes);
      });
  for (const Tally& tally : read_tallies(tx)) {
    add(kinds[tally.kind].counts, tally.counts);
    add(kinds[tally.kind].totals, tally.totals);
  }
  return values_of(std::move(kinds));
}

std::vector<PoolInfo> read_pools(Transaction& tx) {
  std::map<std::string, PoolInfo> pools;
  tx.send(
      "SELECT name, CASE WHEN resized = 0 THEN declared ELSE resized END, paused, concurrency, rate, period "
      "FROM @pool",
      {}, [&](Row& row) {
        PoolInfo& pool = pools[row.next<std::string>()];
        row.read(pool.limit, pool.paused, pool.cluster.concurrency, pool.cluster.rate);
        if (pool.cluster.rate > 0) row.read(pool.cluster.period);
      });
  for (const Tally& tally : read_tallies(tx)) {
    for (std::size_t dot = 0; dot != std::string::npos;) {
      dot = tally.pool.find('.', dot + 1);
      const auto pool = pools.find(tally.pool.substr(0, dot));
      if (pool == pools.end()) continue;
      pool->second.running += tally.counts.running;
      pool->second.queued += tally.counts.queued;
    }
  }
  return values_of(std::move(pools));
}

std::vector<NodeInfo> read_nodes(Transaction& tx) {
  std::vector<NodeInfo> nodes;
  tx.send(
      R"(SELECT n.id, n.host, n.pid, n.version, n.started, n.beat_at, (SELECT count(*) FROM @run r WHERE r.node = n.id), c.ids
             FROM @node n LEFT JOIN @claim c ON c.node = n.id ORDER BY n.id)",
      {}, [&](Row& row) {
        NodeInfo& node = nodes.emplace_back();
        row.read(node.id, node.host, node.pid, node.version, node.started_at, node.heartbeat_at,
                 node.running);
        node.claimed = std::ssize(model::read_ids(row.text()));
      });
  tx.query("SELECT node, name FROM @declaration WHERE name >= 'k' AND name < 'l' ORDER BY name", {},
           [&](Row& row) {
             const Id id = row.next();
             const auto node = std::find_if(nodes.begin(), nodes.end(),
                                            [id](const NodeInfo& other) { return other.id == id; });
             if (node != nodes.end()) node->kinds.emplace_back(row.text().substr(1));
           });
  return nodes;
}

std::vector<FlagInfo> read_flags(Transaction& tx) {
  std::vector<FlagInfo> flags;
  tx.query("SELECT name, raised FROM @flag ORDER BY name", {}, [&](Row& row) {
    FlagInfo& flag = flags.emplace_back();
    row.read(flag.name, flag.set);
  });
  return flags;
}

std::map<std::string, int, std::less<>> declared_kinds(Transaction& tx) {
  std::map<std::string, int, std::less<>> kinds;
  tx.query("SELECT name, priority FROM @kind", {},
           [&](Row& row) { row.read(kinds[row.next<std::string>()]); });
  return kinds;
}

std::vector<std::string> declared_pools(Transaction& tx) { return names(tx, "SELECT name FROM @pool"); }

std::vector<std::string> gated_kinds(Transaction& tx) {
  return names(tx, R"(WITH RECURSIVE gates (name) AS (
                        SELECT (SELECT min(gate) FROM @wait WHERE gate <> '')
                        UNION ALL
                        SELECT (SELECT min(gate) FROM @wait WHERE gate <> '' AND gate > gates.name)
                        FROM gates WHERE name IS NOT NULL)
                      SELECT name FROM gates WHERE name IS NOT NULL)");
}

std::vector<std::string> list_triggers(Transaction& tx, const TriggerFilter& filter) {
  if (!filter.late) {
    return names(tx, "SELECT name FROM @triggers WHERE name > $1 ORDER BY name LIMIT $2",
                 {filter.after, filter.limit});
  }
  return names(tx, R"(WITH late AS MATERIALIZED (SELECT name FROM @triggers WHERE wake <> 0 AND wake < $3)
                      SELECT name FROM late WHERE name > $1 ORDER BY name LIMIT $2)",
               {filter.after, filter.limit, tx.now() - std::chrono::minutes{1}});
}

std::vector<TriggerInfo> read_triggers(Transaction& tx, const std::vector<std::string>& names,
                                       const ScheduleParser& parse) {
  std::vector<TriggerInfo> infos;
  for (Trigger& trigger : load_triggers(tx, Rows::of(names)))
    infos.push_back(describe(std::move(trigger), parse, tx.now()));
  std::sort(infos.begin(), infos.end(),
            [](const TriggerInfo& a, const TriggerInfo& b) { return a.name < b.name; });
  for (TriggerInfo& info : infos) {
    tx.send(R"(SELECT f.outcome, f.scheduled, f.at, f.count, f.job,
                      coalesce((SELECT o.state FROM @outcome o WHERE o.id = f.job), (SELECT 0 FROM @wait w WHERE w.id = f.job),
                               (SELECT 2 FROM @run r WHERE r.id = f.job), (SELECT 1 FROM @job j WHERE j.id = f.job), -1)
               FROM @firing f WHERE f.trigger_name = $1 ORDER BY f.number DESC LIMIT $2)",
            {info.name, firings_shown}, [&info](Row& row) {
              Firing& firing = info.recent.emplace_back();
              row.read(firing.outcome, firing.scheduled_at, firing.at, firing.count, firing.job);
              const std::int64_t state = row.next();
              if (state >= 0 && firing.outcome == FiringOutcome::ran)
                firing.state = static_cast<JobState>(state);
            });
  }
  tx.wait();
  return infos;
}

}  // namespace taskwell::store
