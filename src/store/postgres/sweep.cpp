#include "store/postgres/sweep.hpp"

namespace taskwell::store::postgres {

void sweep(Wire& wire, const Site& site) {
  wire.send(R"(
    WITH gone AS (
      DELETE FROM @tally WHERE ctid IN (
        SELECT ctid FROM @tally WHERE shard <> 0 AND shard NOT IN (SELECT pid FROM pg_stat_get_activity(NULL)) {skip locked})
      RETURNING *)
    INSERT INTO @tally AS t (kind, pool, waiting, queued, running, succeeded, failed, cancelled,
                             all_succeeded, all_failed, all_cancelled, attempts, waited, ran)
    SELECT kind, pool, sum(waiting), sum(queued), sum(running), sum(succeeded), sum(failed), sum(cancelled),
           sum(all_succeeded), sum(all_failed), sum(all_cancelled), sum(attempts), sum(waited), sum(ran)
    FROM gone GROUP BY kind, pool ORDER BY kind, pool
    ON CONFLICT (kind, pool, shard) DO UPDATE SET
      waiting = t.waiting + excluded.waiting, queued = t.queued + excluded.queued,
      running = t.running + excluded.running, succeeded = t.succeeded + excluded.succeeded,
      failed = t.failed + excluded.failed, cancelled = t.cancelled + excluded.cancelled,
      all_succeeded = t.all_succeeded + excluded.all_succeeded, all_failed = t.all_failed + excluded.all_failed,
      all_cancelled = t.all_cancelled + excluded.all_cancelled, attempts = t.attempts + excluded.attempts,
      waited = t.waited + excluded.waited, ran = t.ran + excluded.ran)");
  wire.send(
      "DELETE FROM @writer WHERE id IN (SELECT id FROM @writer WHERE used < now() - interval '1 day' {skip "
      "locked})");
  std::string tables;
  wire.send(R"(SELECT relname FROM pg_class
               WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = {schema})
                 AND relname IN ('ready', 'wait', 'run', 'stop', 'claim', 'tally', 'writer', 'unique_key', 'tie', 'expiry')
                 AND pg_stat_get_dead_tuples(oid) > 1000 + pg_stat_get_live_tuples(oid) / 20)",
            {}, [&](Row& row) {
              tables.append(tables.empty() ? "" : ", ").append(site.schema()).append(".").append(row.text());
            });
  wire.wait();
  if (tables.empty()) return;
  wire.timeout = std::chrono::minutes{1};
  // Truncating would lock everyone out.
  wire.send_plain("VACUUM (SKIP_LOCKED, TRUNCATE false) " + tables);
  wire.wait();
}

}  // namespace taskwell::store::postgres
