// Nodes, what they declare, and what becomes of their jobs when they die.

#include <deque>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "model/attempts.hpp"
#include "model/stored_text.hpp"
#include "store/moves.hpp"
#include "store/put_back.hpp"

namespace taskwell::store {
namespace {

model::PoolSettings read_settings(Row& row) {
  model::PoolSettings pool;
  row.read(pool.name, pool.paused, pool.limit, pool.cluster.concurrency, pool.cluster.rate,
           pool.cluster.period);
  return pool;
}

void recover(Transaction& tx, Id node, const Ids& held) {
  std::vector<Ending> endings;
  std::deque<model::Details> last_seen;
  PutBack put_back;
  RefReader read_ref;
  const Instant now = tx.now();
  const Rows ids = Rows::of(held);
  tx.query(R"(SELECT {ref}, {history}, s.reason, r.started, r.on_crash, r.progress, r.value
              FROM {rows id} CROSS JOIN @job j LEFT JOIN @memo m ON m.id = j.id LEFT JOIN @run r ON r.id = j.id
                LEFT JOIN @stop s ON s.id = j.id
              WHERE j.id = b.id)",
           ids, {}, [&](Row& row) {
             const model::Ref job = read_ref(row);
             const model::History before = read_history(row);
             const auto stop = row.next<Reason>();
             const auto started = row.next<std::optional<Instant>>();
             const auto on_crash = row.next<model::OnCrash>();
             const auto [history, failure] =
                 model::after_crash(before, job.spec->role, started ? std::optional{on_crash} : std::nullopt);
             const JobState from = started ? JobState::running : JobState::queued;
             const std::string error =
                 fmt::format("node {} died while it {} this job", node, started ? "ran" : "held");
             if (failure != Reason::none) {
               model::Details& details = last_seen.emplace_back();
               details.progress = model::read_progress(row.text());
               row.read(details.value);
               endings.push_back(
                   {job,
                    from,
                    JobState::failed,
                    failure,
                    failure == Reason::parked
                        ? fmt::format("parked: its process died {} times while it ran as the only suspect",
                                      history.strikes)
                        : error,
                    before.used + 1,
                    started ? history.runs : 0,
                    node,
                    started.value_or(Instant{}),
                    now,
                    {},
                    &details});
               // A retry by hand must know that it is a suspect.
               put_back.remember(job.id, history);
               return;
             }
             if (started) {
               const JobState state = history.used > before.used ? JobState::failed : JobState::cancelled;
               put_back.remember(job.id, history,
                                 {before.used + 1, node, *started, now, state, Reason::interrupted, error});
             } else {
               put_back.remember(job.id, history);
             }
             if (stop != Reason::none) {
               endings.push_back(stopped(job, from, stop, history));
             } else {
               put_back.add(job, from, history);
             }
           });
  tx.send("DELETE FROM @stop WHERE id IN {ids}", ids);
  put_back.write(tx);
  end_jobs(tx, endings);
}

}  // namespace

Id add_node(Transaction& tx, const NodeInfo& node, Duration lease) {
  const Id id = tx.number("UPDATE @setting SET value = value + 1 WHERE name = 'last_node' RETURNING value");
  tx.send(
      "INSERT INTO @node (id, pid, started, beat_at, host, version, lease) VALUES ($1, $2, $3, $3, $4, $5, "
      "$6)",
      {id, node.pid, tx.now(), node.host, node.version, lease});
  tx.send("INSERT INTO @claim (node) VALUES ($1)", {id});
  tx.hint(Hint::changed);
  return id;
}

void declare(Transaction& tx, Id node, const Declarations& declarations) {
  tx.exclusive();
  tx.hint(Hint::changed);
  Rows kinds;
  Rows pools;
  Rows names;
  for (const KindInfo& kind : declarations.kinds) {
    kinds.add(kind.name, kind.priority, kind.pool, kind.description, kind.example);
    names.add(kind_declaration(kind.name));
  }
  for (const std::string& trigger : declarations.triggers) names.add(trigger_tie(trigger));
  for (const PoolInfo& pool : declarations.pools) pools.add(pool.name, pool.limit);
  tx.send(
      R"(INSERT INTO @kind (name, priority, pool, description, example)
             SELECT * FROM {rows name, priority, pool, description, example}
             WHERE true ON CONFLICT (name) DO UPDATE
             SET priority = excluded.priority, pool = excluded.pool,
               description = excluded.description, example = excluded.example)",
      kinds);
  tx.send(R"(INSERT INTO @pool (name, declared) SELECT * FROM {rows name, declared} WHERE true
             ON CONFLICT (name) DO UPDATE SET declared = excluded.declared)",
          pools);
  if (node == 0) return;
  tx.send("DELETE FROM @declaration WHERE node = $1", {node});
  tx.send("INSERT INTO @declaration (name, node) SELECT b.name, $1 FROM {rows name}", names, {node});
}

std::map<Id, Pulse> beat(Transaction& tx, Id node) {
  tx.send("UPDATE @node SET beats = beats + 1, beat_at = $2 WHERE id = $1", {node, tx.now()});
  std::map<Id, Pulse> pulses;
  tx.query("SELECT id, beats, lease FROM @node", {}, [&](Row& row) {
    Pulse& pulse = pulses[row.next()];
    row.read(pulse.beats, pulse.lease);
  });
  return pulses;
}

void remove_node(Transaction& tx, Id node, std::optional<std::int64_t> beats) {
  tx.exclusive();
  if (tx.ids("DELETE FROM @node WHERE id = $1 AND $2 IN (beats, -1) RETURNING id", {node, beats.value_or(-1)})
          .empty())
    return;
  Ids held;
  tx.send("DELETE FROM @declaration WHERE node = $1", {node});
  tx.query("DELETE FROM @claim WHERE node = $1 RETURNING ids", {node},
           [&](Row& row) { held = model::read_ids(row.text()); });
  recover(tx, node, held);
  tx.hint(Hint::work);
}

Orders read_orders(Transaction& tx, Id node) {
  Orders orders;
  tx.send("SELECT 1 FROM @claim WHERE node = $1", {node}, [&](Row&) { orders.alive = true; });
  tx.send("SELECT id, reason FROM @stop", {}, [&](Row& row) {
    Reason& reason = orders.stops[row.next()];
    row.read(reason);
  });
  tx.query("SELECT name, paused, resized, concurrency, rate, period FROM @pool WHERE tuned <> 0", {},
           [&](Row& row) { orders.pools.push_back(read_settings(row)); });
  return orders;
}

void change_pool(Transaction& tx, std::string_view name,
                 const std::function<void(model::PoolSettings&)>& change) {
  tx.exclusive();
  std::optional<model::PoolSettings> pool;
  std::vector<std::string> others;
  tx.query("SELECT name, paused, resized, concurrency, rate, period FROM @pool", {}, [&](Row& row) {
    model::PoolSettings found = read_settings(row);
    others.push_back(found.name);
    if (found.name == name) pool = std::move(found);
  });
  if (!pool) throw NotFound{"no pool " + in_quotes(name) + " has been declared" + did_you_mean(name, others)};
  change(*pool);
  const ClusterLimits& cluster = pool->cluster;
  tx.send(
      "UPDATE @pool SET paused = $2, resized = $3, concurrency = $4, rate = $5, period = $6, tuned = $7 "
      "WHERE name = $1",
      {name, pool->paused, pool->limit, cluster.concurrency, cluster.rate, cluster.period,
       pool->paused || pool->limit != 0 || cluster.concurrency != 0 || cluster.rate != 0});
  tx.effects.new_orders = true;
  tx.hint(Hint::work);
}

}  // namespace taskwell::store
