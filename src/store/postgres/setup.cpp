#include "store/postgres/setup.hpp"

#include <random>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "store/postgres/spelling.hpp"
#include "store/schema.hpp"

namespace taskwell::store::postgres {
namespace {

constexpr int oldest_server = 130000;

// What only PostgreSQL needs, made together with format 1. For `writer`, see connection.cpp.
constexpr std::string_view own_tables = R"sql(
CREATE TABLE @taskwell (format {int}, identity {int});
INSERT INTO @taskwell (identity) VALUES ({identity});
CREATE SEQUENCE @job_id;
CREATE TABLE @writer (id {id}, commits {int}, fenced BOOLEAN NOT NULL DEFAULT false,
                      used TIMESTAMPTZ NOT NULL DEFAULT now());
)sql";

// It writes the rows that `add_jobs` would, and is replaced at every migration.
constexpr std::string_view enqueue_function = R"sql(
CREATE OR REPLACE FUNCTION @enqueue(
  kind text, args jsonb DEFAULT jsonb_build_object(), name text DEFAULT NULL, pool text DEFAULT NULL,
  priority integer DEFAULT NULL, run_at timestamptz DEFAULT NULL, unique_key text DEFAULT NULL,
  owner text DEFAULT NULL, max_attempts integer DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $function$
#variable_conflict use_column
<<new_job>>
DECLARE
  created bigint := (extract(epoch FROM clock_timestamp()) * 1000000)::bigint * 1000;
  payload text := coalesce(args::text, 'null');
  key_name text := coalesce(owner, '') || chr(31) || nullif(unique_key, '');
  due bigint;
  id bigint;
  holder bigint;
  word text;
  fault text;
BEGIN
  pool := coalesce(pool, '');
  priority := coalesce(priority, 0);
  FOREACH word IN ARRAY ARRAY[kind, name, pool, unique_key, owner] LOOP
    IF octet_length(word) > 255 OR word ~ E'[\\x01-\\x1f\\x7f]' THEN
      fault := format('%s is over 255 bytes or has a control character', to_json(left(word, 80)));
    END IF;
  END LOOP;
  fault := coalesce(fault, CASE
    WHEN coalesce(kind, '') = '' THEN 'the kind is empty'
    WHEN octet_length(payload) > 1048576
      THEN format('the arguments: %s bytes is over the limit of 1048576', octet_length(payload))
    WHEN max_attempts < 1 THEN format('max_attempts is %s, and must be at least 1', max_attempts)
    WHEN run_at NOT BETWEEN '1970-01-02Z' AND '2262-01-01Z' THEN 'run_at must be between the years 1970 and 2262'
  END);
  IF pool NOT IN ('', 'jobs') THEN
    PERFORM FROM @pool p WHERE p.name = enqueue.pool;
    IF NOT FOUND THEN fault := coalesce(fault, format('no pool %s has been declared', to_json(pool))); END IF;
  END IF;
  IF fault IS NOT NULL THEN RAISE invalid_parameter_value USING MESSAGE = fault; END IF;

  due := (extract(epoch FROM run_at) * 1000000)::bigint * 1000;
  id := nextval('@job_id');
  WHILE key_name IS NOT NULL AND holder IS NULL LOOP
    INSERT INTO @unique_key (name, id) VALUES (key_name, new_job.id) ON CONFLICT DO NOTHING;
    SELECT k.id INTO holder FROM @unique_key k WHERE k.name = key_name;
  END LOOP;
  IF holder <> id THEN RETURN holder; END IF;

  INSERT INTO @job (id, created, priority, kind, pool, name, owner, unique_key, args, spec)
  VALUES (id, created, priority, kind, pool, coalesce(name, ''), coalesce(owner, ''), coalesce(unique_key, ''), payload,
          CASE WHEN num_nonnulls(due, unique_key, owner, max_attempts) = 0 THEN '' ELSE json_strip_nulls(json_build_object(
            'at', due, 'unique_key', unique_key, 'owner', owner, 'max_attempts', max_attempts))::text END);
  IF due > created THEN
    INSERT INTO @wait (id, wake, due, rank) VALUES (id, due, due, -priority::bigint);
  ELSE
    INSERT INTO @ready (first_id, last_id, rank, since, lane)
    VALUES (id, id, -priority::bigint, created, kind || chr(31) || pool || chr(31));
  END IF;
  INSERT INTO @tally AS t (shard, kind, pool, waiting, queued)
  VALUES ({shard}, enqueue.kind, enqueue.pool, (due > created IS TRUE)::int, (due > created IS NOT TRUE)::int)
  ON CONFLICT (kind, pool, shard) DO UPDATE SET waiting = t.waiting + excluded.waiting, queued = t.queued + excluded.queued;
  PERFORM pg_notify({work channel}, '');
  RETURN id;
END $function$;
)sql";

/// Rows that are updated all the time get room on their page, and tables that rows only pass through are
/// vacuumed by their number of dead rows, however many live ones they have.
std::string storage_settings() {
  std::string script;
  for (const char* table : {"claim", "tally", "writer", "node", "run"})
    script += fmt::format("ALTER TABLE @{} SET (fillfactor = 30);", table);
  for (const char* table :
       {"ready", "wait", "run", "claim", "tally", "writer", "unique_key", "tie", "expiry"}) {
    script += fmt::format(
        "ALTER TABLE @{} SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 500, "
        "autovacuum_vacuum_cost_delay = 0);",
        table);
  }
  // A throttled vacuum clears history more slowly than a busy node prunes it.
  for (const char* table : {"job", "outcome", "edge", "memo", "attempt", "log"}) {
    script += fmt::format(
        "ALTER TABLE @{} SET (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_delay = 0);",
        table);
  }
  return script;
}

struct Found {
  bool schema = false;
  std::size_t format = 0;
};

Found look(Wire& wire, Site& site) {
  Found found;
  bool occupied = false;
  bool ours = false;
  wire.send("SELECT current_database()", {}, [&](Row& row) { row.read(site.database); });
  wire.send(R"(SELECT true, EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid)
                              OR EXISTS (SELECT FROM pg_proc WHERE pronamespace = n.oid),
                      (SELECT count(*) = 2 FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
                       WHERE relnamespace = n.oid AND relname = 'taskwell' AND attname IN ('format', 'identity'))
               FROM pg_namespace n WHERE nspname = {schema})",
            {}, [&](Row& row) { row.read(found.schema, occupied, ours); });
  wire.wait();
  const std::string shown = fmt::format("the schema {} of the database {}", in_quotes(site.options.schema),
                                        in_quotes(site.database));
  if (ours) {
    wire.send("SELECT format, identity FROM @taskwell", {},
              [&](Row& row) { row.read(found.format, site.identity); });
    wire.wait();
  }
  if (occupied && found.format == 0) {
    throw InvalidArgument{shown + " is not a Taskwell store, and was left untouched. Name another schema"};
  }
  check_format(static_cast<std::int64_t>(found.format), shown);
  if (found.format == 0 && !site.options.create) throw NotFound{"there is no Taskwell store in " + shown};
  return found;
}

void migrate(Wire& wire, Site& site, const Found& found) {
  std::string script = found.schema ? "" : "CREATE SCHEMA " + site.schema() + ';';
  for (const std::string_view step : migrations().subspan(found.format)) script += step;
  if (found.format == 0) {
    std::random_device random;
    site.identity = std::uniform_int_distribution<std::int64_t>{1}(random);
    script.append(own_tables).append(storage_settings());
  }
  script.append(enqueue_function)
      .append(fmt::format("UPDATE @taskwell SET format = {};", migrations().size()));
  wire.send_plain("DO $script$ BEGIN " + spell(script, site) + " END $script$");
}

void check_server(const PGconn* connection) {
  if (PQserverVersion(connection) < oldest_server) {
    throw InvalidArgument{fmt::format("the server is PostgreSQL {}, and Taskwell needs 13 or later",
                                      PQserverVersion(connection) / 10000)};
  }
  const char* const encoding = PQparameterStatus(connection, "server_encoding");
  if (const std::string_view name = encoding == nullptr ? "UTF8" : encoding;
      name != "UTF8" && name != "SQL_ASCII") {
    throw InvalidArgument{
        fmt::format("the database has the encoding {}, which cannot hold all text; use one in UTF8", name)};
  }
}

}  // namespace

void set_up(Wire& wire, Site& site) {
  check_server(wire.get());
  if (look(wire, site).format == migrations().size()) return;
  wire.send("BEGIN ISOLATION LEVEL READ COMMITTED");
  wire.send(
      "SELECT set_config('idle_in_transaction_session_timeout', $1, true), pg_advisory_xact_lock({lock})",
      {setting_of(site.patience)});
  if (const Found found = look(wire, site); found.format < migrations().size()) migrate(wire, site, found);
  wire.send("COMMIT");
  wire.wait();
}

}  // namespace taskwell::store::postgres
