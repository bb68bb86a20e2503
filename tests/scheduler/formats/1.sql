SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
DROP INDEX IF EXISTS format_1.wait_wake;
DROP INDEX IF EXISTS format_1.wait_slot;
DROP INDEX IF EXISTS format_1.wait_since;
DROP INDEX IF EXISTS format_1.wait_gate;
DROP INDEX IF EXISTS format_1.wait_flag;
DROP INDEX IF EXISTS format_1.wait_fire_on;
DROP INDEX IF EXISTS format_1.wait_event;
DROP INDEX IF EXISTS format_1.unique_key_id;
DROP INDEX IF EXISTS format_1.triggers_wake;
DROP INDEX IF EXISTS format_1.tie_id;
DROP INDEX IF EXISTS format_1.source_trigger;
DROP INDEX IF EXISTS format_1.receipt_created;
DROP INDEX IF EXISTS format_1.ready_order;
DROP INDEX IF EXISTS format_1.pool_tuned;
DROP INDEX IF EXISTS format_1.outcome_unhappy;
DROP INDEX IF EXISTS format_1.memo_payload;
DROP INDEX IF EXISTS format_1.job_workflow;
DROP INDEX IF EXISTS format_1.job_trigger;
DROP INDEX IF EXISTS format_1.job_parent;
DROP INDEX IF EXISTS format_1.job_owner;
DROP INDEX IF EXISTS format_1.job_name;
DROP INDEX IF EXISTS format_1.job_kind;
DROP INDEX IF EXISTS format_1.job_key;
DROP INDEX IF EXISTS format_1.expiry_at;
DROP INDEX IF EXISTS format_1.edge_dependant;
ALTER TABLE IF EXISTS ONLY format_1.writer DROP CONSTRAINT IF EXISTS writer_pkey;
ALTER TABLE IF EXISTS ONLY format_1.wait DROP CONSTRAINT IF EXISTS wait_pkey;
ALTER TABLE IF EXISTS ONLY format_1.unique_key DROP CONSTRAINT IF EXISTS unique_key_pkey;
ALTER TABLE IF EXISTS ONLY format_1.triggers DROP CONSTRAINT IF EXISTS triggers_pkey;
ALTER TABLE IF EXISTS ONLY format_1.tie DROP CONSTRAINT IF EXISTS tie_pkey;
ALTER TABLE IF EXISTS ONLY format_1.tally DROP CONSTRAINT IF EXISTS tally_pkey;
ALTER TABLE IF EXISTS ONLY format_1.stop DROP CONSTRAINT IF EXISTS stop_pkey;
ALTER TABLE IF EXISTS ONLY format_1.source DROP CONSTRAINT IF EXISTS source_pkey;
ALTER TABLE IF EXISTS ONLY format_1.setting DROP CONSTRAINT IF EXISTS setting_pkey;
ALTER TABLE IF EXISTS ONLY format_1.run DROP CONSTRAINT IF EXISTS run_pkey;
ALTER TABLE IF EXISTS ONLY format_1.receipt DROP CONSTRAINT IF EXISTS receipt_pkey;
ALTER TABLE IF EXISTS ONLY format_1.ready DROP CONSTRAINT IF EXISTS ready_pkey;
ALTER TABLE IF EXISTS ONLY format_1.rate_use DROP CONSTRAINT IF EXISTS rate_use_pkey;
ALTER TABLE IF EXISTS ONLY format_1.pool DROP CONSTRAINT IF EXISTS pool_pkey;
ALTER TABLE IF EXISTS ONLY format_1.payload DROP CONSTRAINT IF EXISTS payload_pkey;
ALTER TABLE IF EXISTS ONLY format_1.outcome DROP CONSTRAINT IF EXISTS outcome_pkey;
ALTER TABLE IF EXISTS ONLY format_1.node DROP CONSTRAINT IF EXISTS node_pkey;
ALTER TABLE IF EXISTS ONLY format_1.memo DROP CONSTRAINT IF EXISTS memo_pkey;
ALTER TABLE IF EXISTS ONLY format_1.log DROP CONSTRAINT IF EXISTS log_pkey;
ALTER TABLE IF EXISTS ONLY format_1.kind DROP CONSTRAINT IF EXISTS kind_pkey;
ALTER TABLE IF EXISTS ONLY format_1.job DROP CONSTRAINT IF EXISTS job_pkey;
ALTER TABLE IF EXISTS ONLY format_1.flag DROP CONSTRAINT IF EXISTS flag_pkey;
ALTER TABLE IF EXISTS ONLY format_1.firing DROP CONSTRAINT IF EXISTS firing_pkey;
ALTER TABLE IF EXISTS ONLY format_1.expiry DROP CONSTRAINT IF EXISTS expiry_pkey;
ALTER TABLE IF EXISTS ONLY format_1.edge DROP CONSTRAINT IF EXISTS edge_pkey;
ALTER TABLE IF EXISTS ONLY format_1.declaration DROP CONSTRAINT IF EXISTS declaration_pkey;
ALTER TABLE IF EXISTS ONLY format_1.claim DROP CONSTRAINT IF EXISTS claim_pkey;
ALTER TABLE IF EXISTS ONLY format_1.attempt DROP CONSTRAINT IF EXISTS attempt_pkey;
DROP TABLE IF EXISTS format_1.writer;
DROP TABLE IF EXISTS format_1.wait;
DROP TABLE IF EXISTS format_1.unique_key;
DROP TABLE IF EXISTS format_1.triggers;
DROP TABLE IF EXISTS format_1.tie;
DROP TABLE IF EXISTS format_1.taskwell;
DROP TABLE IF EXISTS format_1.tally;
DROP TABLE IF EXISTS format_1.stop;
DROP TABLE IF EXISTS format_1.source;
DROP TABLE IF EXISTS format_1.setting;
DROP TABLE IF EXISTS format_1.run;
DROP TABLE IF EXISTS format_1.receipt;
DROP TABLE IF EXISTS format_1.ready;
DROP TABLE IF EXISTS format_1.rate_use;
DROP TABLE IF EXISTS format_1.pool;
DROP TABLE IF EXISTS format_1.payload;
DROP TABLE IF EXISTS format_1.outcome;
DROP TABLE IF EXISTS format_1.node;
DROP TABLE IF EXISTS format_1.memo;
DROP TABLE IF EXISTS format_1.log;
DROP TABLE IF EXISTS format_1.kind;
DROP SEQUENCE IF EXISTS format_1.job_id;
DROP TABLE IF EXISTS format_1.job;
DROP TABLE IF EXISTS format_1.flag;
DROP TABLE IF EXISTS format_1.firing;
DROP TABLE IF EXISTS format_1.expiry;
DROP TABLE IF EXISTS format_1.edge;
DROP TABLE IF EXISTS format_1.declaration;
DROP TABLE IF EXISTS format_1.claim;
DROP TABLE IF EXISTS format_1.attempt;
DROP FUNCTION IF EXISTS format_1.enqueue(kind text, args jsonb, name text, pool text, priority integer, run_at timestamp with time zone, unique_key text, owner text, max_attempts integer);
DROP SCHEMA IF EXISTS format_1;
CREATE SCHEMA format_1;
CREATE FUNCTION format_1.enqueue(kind text, args jsonb DEFAULT jsonb_build_object(), name text DEFAULT NULL::text, pool text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, unique_key text DEFAULT NULL::text, owner text DEFAULT NULL::text, max_attempts integer DEFAULT NULL::integer) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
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
    PERFORM FROM "format_1".pool p WHERE p.name = enqueue.pool;
    IF NOT FOUND THEN fault := coalesce(fault, format('no pool %s has been declared', to_json(pool))); END IF;
  END IF;
  IF fault IS NOT NULL THEN RAISE invalid_parameter_value USING MESSAGE = fault; END IF;
  due := (extract(epoch FROM run_at) * 1000000)::bigint * 1000;
  id := nextval('"format_1".job_id');
  WHILE key_name IS NOT NULL AND holder IS NULL LOOP
    INSERT INTO "format_1".unique_key (name, id) VALUES (key_name, new_job.id) ON CONFLICT DO NOTHING;
    SELECT k.id INTO holder FROM "format_1".unique_key k WHERE k.name = key_name;
  END LOOP;
  IF holder <> id THEN RETURN holder; END IF;
  INSERT INTO "format_1".job (id, created, priority, kind, pool, name, owner, unique_key, args, spec)
  VALUES (id, created, priority, kind, pool, coalesce(name, ''), coalesce(owner, ''), coalesce(unique_key, ''), payload,
          CASE WHEN num_nonnulls(due, unique_key, owner, max_attempts) = 0 THEN '' ELSE json_strip_nulls(json_build_object(
            'at', due, 'unique_key', unique_key, 'owner', owner, 'max_attempts', max_attempts))::text END);
  IF due > created THEN
    INSERT INTO "format_1".wait (id, wake, due, rank) VALUES (id, due, due, -priority::bigint);
  ELSE
    INSERT INTO "format_1".ready (first_id, last_id, rank, since, lane)
    VALUES (id, id, -priority::bigint, created, kind || chr(31) || pool || chr(31));
  END IF;
  INSERT INTO "format_1".tally AS t (shard, kind, pool, waiting, queued)
  VALUES (pg_backend_pid(), enqueue.kind, enqueue.pool, (due > created IS TRUE)::int, (due > created IS NOT TRUE)::int)
  ON CONFLICT (kind, pool, shard) DO UPDATE SET waiting = t.waiting + excluded.waiting, queued = t.queued + excluded.queued;
  PERFORM pg_notify('taskwell_8883857208581236850_work', '');
  RETURN id;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE format_1.attempt (
    id bigint DEFAULT 0 NOT NULL,
    run bigint DEFAULT 0 NOT NULL,
    attempt bigint DEFAULT 0 NOT NULL,
    node bigint DEFAULT 0 NOT NULL,
    started bigint DEFAULT 0 NOT NULL,
    finished bigint DEFAULT 0 NOT NULL,
    state bigint DEFAULT 0 NOT NULL,
    reason bigint DEFAULT 0 NOT NULL,
    error text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.claim (
    node bigint NOT NULL,
    ids text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='30', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.declaration (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    node bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.edge (
    prerequisite bigint DEFAULT 0 NOT NULL,
    dependant bigint DEFAULT 0 NOT NULL,
    needs bigint DEFAULT 0 NOT NULL,
    status bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.expiry (
    id bigint NOT NULL,
    at bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.firing (
    trigger_name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    number bigint DEFAULT 0 NOT NULL,
    outcome bigint DEFAULT 0 NOT NULL,
    scheduled bigint DEFAULT 0 NOT NULL,
    at bigint DEFAULT 0 NOT NULL,
    count bigint DEFAULT 0 NOT NULL,
    job bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.flag (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    raised bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.job (
    id bigint NOT NULL,
    created bigint DEFAULT 0 NOT NULL,
    priority bigint DEFAULT 0 NOT NULL,
    role bigint DEFAULT 0 NOT NULL,
    workflow bigint DEFAULT 0 NOT NULL,
    parent bigint DEFAULT 0 NOT NULL,
    kind text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    pool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    owner text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    unique_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    trigger_name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    spec text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    args text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE SEQUENCE format_1.job_id
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE format_1.kind (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    priority bigint DEFAULT 0 NOT NULL,
    pool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    description text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    example text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE format_1.log (
    id bigint DEFAULT 0 NOT NULL,
    run bigint DEFAULT 0 NOT NULL,
    size bigint DEFAULT 0 NOT NULL,
    head text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    tail text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.memo (
    id bigint NOT NULL,
    runs bigint DEFAULT 0 NOT NULL,
    used bigint DEFAULT 0 NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    crashes bigint DEFAULT 0 NOT NULL,
    strikes bigint DEFAULT 0 NOT NULL,
    heard bigint DEFAULT 0 NOT NULL,
    shared_payload bigint DEFAULT 0 NOT NULL,
    error text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    event text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    payload text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    checkpoint text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.node (
    id bigint NOT NULL,
    pid bigint DEFAULT 0 NOT NULL,
    started bigint DEFAULT 0 NOT NULL,
    lease bigint DEFAULT 0 NOT NULL,
    beats bigint DEFAULT 0 NOT NULL,
    beat_at bigint DEFAULT 0 NOT NULL,
    host text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    version text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='30');
CREATE TABLE format_1.outcome (
    id bigint NOT NULL,
    state bigint DEFAULT 0 NOT NULL,
    reason bigint DEFAULT 0 NOT NULL,
    attempt bigint DEFAULT 0 NOT NULL,
    run bigint DEFAULT 0 NOT NULL,
    node bigint DEFAULT 0 NOT NULL,
    started bigint DEFAULT 0 NOT NULL,
    finished bigint DEFAULT 0 NOT NULL,
    children bigint DEFAULT 0 NOT NULL,
    progress text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    error text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    files text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    value text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    result text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.payload (
    id bigint NOT NULL,
    body text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE format_1.pool (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    declared bigint DEFAULT 0 NOT NULL,
    tuned bigint DEFAULT 0 NOT NULL,
    paused bigint DEFAULT 0 NOT NULL,
    resized bigint DEFAULT 0 NOT NULL,
    concurrency bigint DEFAULT 0 NOT NULL,
    rate bigint DEFAULT 0 NOT NULL,
    period bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.rate_use (
    pool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    at bigint DEFAULT 0 NOT NULL,
    count bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.ready (
    last_id bigint NOT NULL,
    first_id bigint DEFAULT 0 NOT NULL,
    rank bigint DEFAULT 0 NOT NULL,
    since bigint DEFAULT 0 NOT NULL,
    lane text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.receipt (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    created bigint DEFAULT 0 NOT NULL,
    fingerprint text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    ids text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE format_1.run (
    id bigint NOT NULL,
    node bigint DEFAULT 0 NOT NULL,
    attempt bigint DEFAULT 0 NOT NULL,
    started bigint DEFAULT 0 NOT NULL,
    on_crash bigint DEFAULT 0 NOT NULL,
    pool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    progress text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    value text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='30', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.setting (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    value bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.source (
    signal text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    trigger_name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE format_1.stop (
    id bigint NOT NULL,
    reason bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.tally (
    kind text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    pool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    shard bigint DEFAULT 0 NOT NULL,
    waiting bigint DEFAULT 0 NOT NULL,
    queued bigint DEFAULT 0 NOT NULL,
    running bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL,
    all_succeeded bigint DEFAULT 0 NOT NULL,
    all_failed bigint DEFAULT 0 NOT NULL,
    all_cancelled bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    waited double precision DEFAULT 0 NOT NULL,
    ran double precision DEFAULT 0 NOT NULL
)
WITH (fillfactor='30', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.taskwell (
    format bigint DEFAULT 0 NOT NULL,
    identity bigint DEFAULT 0 NOT NULL
);
CREATE TABLE format_1.tie (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    id bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.triggers (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    wake bigint DEFAULT 0 NOT NULL,
    paused bigint DEFAULT 0 NOT NULL,
    backlogged bigint DEFAULT 0 NOT NULL,
    bound bigint DEFAULT 0 NOT NULL,
    rests bigint DEFAULT 0 NOT NULL,
    defined bigint DEFAULT 0 NOT NULL,
    reached bigint DEFAULT 0 NOT NULL,
    next_at bigint DEFAULT 0 NOT NULL,
    rest_until bigint DEFAULT 0 NOT NULL,
    resumed bigint DEFAULT 0 NOT NULL,
    firings bigint DEFAULT 0 NOT NULL,
    lived text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    kind text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    schedule text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    options text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    args text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE format_1.unique_key (
    name text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    id bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.wait (
    id bigint NOT NULL,
    wake bigint DEFAULT 0 NOT NULL,
    due bigint DEFAULT 0 NOT NULL,
    since bigint DEFAULT 0 NOT NULL,
    rank bigint DEFAULT 0 NOT NULL,
    fresh bigint DEFAULT 0 NOT NULL,
    event text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    fire_on text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    flag text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    gate text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    slot text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
CREATE TABLE format_1.writer (
    id bigint NOT NULL,
    commits bigint DEFAULT 0 NOT NULL,
    fenced boolean DEFAULT false NOT NULL,
    used timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='30', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0');
COPY format_1.attempt (id, run, attempt, node, started, finished, state, reason, error) FROM stdin;
5	1	1	1	1893456000000000000	1893456000000000000	4	1	not yet
\.
COPY format_1.claim (node, ids) FROM stdin;
1	4
\.
COPY format_1.declaration (name, node) FROM stdin;
kecho	1
kfail	1
kflaky	1
klong	1
kreader	1
ksleep	1
\.
COPY format_1.edge (prerequisite, dependant, needs, status) FROM stdin;
4	7	0	1
1	7	0	0
20	21	0	1
20	18	2	1
21	18	2	1
19	18	2	0
19	20	0	0
\.
COPY format_1.expiry (id, at) FROM stdin;
10	1893628800000000000
\.
COPY format_1.firing (trigger_name, number, outcome, scheduled, at, count, job) FROM stdin;
\.
COPY format_1.flag (name, raised) FROM stdin;
open	0
\.
COPY format_1.job (id, created, priority, role, workflow, parent, kind, pool, name, owner, unique_key, trigger_name, spec, args) FROM stdin;
1	1893456000000000000	0	0	0	0	echo		done	ann	order-1		{"owner":"ann","unique_key":"order-1"}	{"text":"żółć"}
2	1893456000000000000	0	0	0	0	fail							null
3	1893456000000000000	0	0	0	0	echo						{"delay":3600000000000}	null
4	1893456000000000000	0	0	0	0	long							null
5	1893456000000000000	0	0	0	0	flaky						{"backoff":{"cap":3600000000000,"factor":2.0,"first":1800000000000,"jitter":0.2},"max_attempts":2}	null
7	1893456000000000000	0	0	0	0	reader							null
9	1893456000000000000	0	0	0	0	echo				order-2		{"at":1893463200000000000,"unique_key":"order-2"}	7
10	1893456000000000000	0	0	0	0	echo						{"deadline":1893628800000000000,"event":"go"}	8
12	1893456000000000000	0	0	0	0	echo						{"concurrency_key":"one","flag":"open"}	9
13	1893456000000000000	5	0	0	0	unknown							10
18	1893456000000000000	0	1	0	0	workflow		flow					{}
19	1893456000000000000	0	0	18	0	echo		first					12
20	1893456000000000000	0	0	18	0	echo		second				{"delay":3600000000000}	13
21	1893456000000000000	0	0	18	0	reader		third					null
23	1893456000000000000	0	0	0	0	echo							15
\.
COPY format_1.kind (name, priority, pool, description, example) FROM stdin;
echo	0	jobs		null
fail	0	jobs		null
flaky	0	jobs		null
long	0	jobs		null
reader	0	jobs		null
sleep	0	jobs		null
\.
COPY format_1.log (id, run, size, head, tail) FROM stdin;
4	1	18	halfway, naïvely\n	
\.
COPY format_1.memo (id, runs, used, failures, crashes, strikes, heard, shared_payload, error, event, payload, checkpoint) FROM stdin;
5	1	1	1	0	0	0	0	not yet			
4	0	0	0	0	0	0	0				4
\.
COPY format_1.node (id, pid, started, lease, beats, beat_at, host, version) FROM stdin;
1	17593	1893456000000000000	15000000000	1	1893456000000000000	vm	0.1.0
\.
COPY format_1.outcome (id, state, reason, attempt, run, node, started, finished, children, progress, error, files, value, result) FROM stdin;
1	3	0	1	1	1	1893456000000000000	1893456000000000000	0					{"text":"żółć"}
2	4	1	1	1	1	1893456000000000000	1893456000000000000	0		boom			
3	5	4	0	0	0	0	1893456000000000000	0					
19	3	0	1	1	1	1893456000000000000	1893456000000000000	0					12
23	3	0	1	1	1	1893456000000000000	1893456000000000000	0					15
\.
COPY format_1.payload (id, body) FROM stdin;
\.
COPY format_1.pool (name, declared, tuned, paused, resized, concurrency, rate, period) FROM stdin;
default	2	0	0	0	0	0	0
jobs	32	1	0	0	20	0	1000000000
\.
COPY format_1.rate_use (pool, at, count) FROM stdin;
\.
COPY format_1.ready (last_id, first_id, rank, since, lane) FROM stdin;
13	13	-5	1893456000000000000	unknown
\.
COPY format_1.receipt (name, created, fingerprint, ids) FROM stdin;
request	1893456000000000000	same	23
\.
COPY format_1.run (id, node, attempt, started, on_crash, pool, progress, value) FROM stdin;
4	1	1	1893456000000000000	0	jobs	{"done":4,"heartbeat":1893456000000000000,"last_item":"row 4","percent":40.0,"total":10}	
\.
COPY format_1.setting (name, value) FROM stdin;
last_removed	0
last_node	1
trusted_time	1893456000000000000
doubted_since	0
\.
COPY format_1.source (signal, trigger_name) FROM stdin;
event:go	listener
\.
COPY format_1.stop (id, reason) FROM stdin;
\.
COPY format_1.tally (kind, pool, shard, waiting, queued, running, succeeded, failed, cancelled, all_succeeded, all_failed, all_cancelled, attempts, waited, ran) FROM stdin;
echo		17607	4	0	0	3	0	1	3	0	1	3	0	53
fail		17607	0	0	0	0	1	0	0	1	0	1	0	98
flaky		17607	1	0	0	0	0	0	0	0	0	1	0	53
long		17607	0	0	1	0	0	0	0	0	0	0	0	0
unknown		17607	0	1	0	0	0	0	0	0	0	0	0	0
reader		17607	2	0	0	0	0	0	0	0	0	0	0	0
workflow		17607	1	0	0	0	0	0	0	0	0	0	0	0
\.
COPY format_1.taskwell (format, identity) FROM stdin;
1	8883857208581236850
\.
COPY format_1.tie (name, id) FROM stdin;
fopen	12
\.
COPY format_1.triggers (name, wake, paused, backlogged, bound, rests, defined, reached, next_at, rest_until, resumed, firings, lived, kind, schedule, options, args) FROM stdin;
nightly	1893463200000000000	0	0	0	0	1893456000000000000	1893456000000000000	1893463200000000000	0	0	0		echo	0 3 * * * in Europe/Warsaw		16
listener	0	1	0	0	0	1893456000000000000	0	0	0	0	0		echo		{"on_event":["go"]}	17
\.
COPY format_1.unique_key (name, id) FROM stdin;
order-2	9
\.
COPY format_1.wait (id, wake, due, since, rank, fresh, event, fire_on, flag, gate, slot) FROM stdin;
5	1893457712227488235	1893457712227488235	1893456000000000000	0	0					
7	0	0	0	0	0					
9	1893463200000000000	1893463200000000000	0	0	0					
10	0	0	0	0	0	go				
12	0	0	0	0	0			open		
18	0	0	0	0	0					
20	1893459600000000000	1893459600000000000	1893456000000000000	0	0					
21	0	0	0	0	0					
\.
COPY format_1.writer (id, commits, fenced, used) FROM stdin;
1678614718456598231	1	f	2027-01-04 13:41:14.502672+00
7578998470419685882	27	f	2027-01-04 13:41:14.524805+00
\.
SELECT pg_catalog.setval('format_1.job_id', 23, true);
ALTER TABLE ONLY format_1.attempt
    ADD CONSTRAINT attempt_pkey PRIMARY KEY (id, run);
ALTER TABLE ONLY format_1.claim
    ADD CONSTRAINT claim_pkey PRIMARY KEY (node);
ALTER TABLE ONLY format_1.declaration
    ADD CONSTRAINT declaration_pkey PRIMARY KEY (name, node);
ALTER TABLE ONLY format_1.edge
    ADD CONSTRAINT edge_pkey PRIMARY KEY (prerequisite, dependant);
ALTER TABLE ONLY format_1.expiry
    ADD CONSTRAINT expiry_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.firing
    ADD CONSTRAINT firing_pkey PRIMARY KEY (trigger_name, number);
ALTER TABLE ONLY format_1.flag
    ADD CONSTRAINT flag_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.kind
    ADD CONSTRAINT kind_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (id, run);
ALTER TABLE ONLY format_1.memo
    ADD CONSTRAINT memo_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.node
    ADD CONSTRAINT node_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.outcome
    ADD CONSTRAINT outcome_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.payload
    ADD CONSTRAINT payload_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.pool
    ADD CONSTRAINT pool_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.rate_use
    ADD CONSTRAINT rate_use_pkey PRIMARY KEY (pool, at);
ALTER TABLE ONLY format_1.ready
    ADD CONSTRAINT ready_pkey PRIMARY KEY (last_id);
ALTER TABLE ONLY format_1.receipt
    ADD CONSTRAINT receipt_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.setting
    ADD CONSTRAINT setting_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.source
    ADD CONSTRAINT source_pkey PRIMARY KEY (signal, trigger_name);
ALTER TABLE ONLY format_1.stop
    ADD CONSTRAINT stop_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (kind, pool, shard);
ALTER TABLE ONLY format_1.tie
    ADD CONSTRAINT tie_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY format_1.triggers
    ADD CONSTRAINT triggers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.unique_key
    ADD CONSTRAINT unique_key_pkey PRIMARY KEY (name);
ALTER TABLE ONLY format_1.wait
    ADD CONSTRAINT wait_pkey PRIMARY KEY (id);
ALTER TABLE ONLY format_1.writer
    ADD CONSTRAINT writer_pkey PRIMARY KEY (id);
CREATE INDEX edge_dependant ON format_1.edge USING btree (dependant, status, prerequisite);
CREATE INDEX expiry_at ON format_1.expiry USING btree (at);
CREATE INDEX job_key ON format_1.job USING btree (unique_key, owner, id) WHERE (unique_key <> ''::text);
CREATE INDEX job_kind ON format_1.job USING btree (kind, id);
CREATE INDEX job_name ON format_1.job USING btree (name, id) WHERE (name <> ''::text);
CREATE INDEX job_owner ON format_1.job USING btree (owner, id) WHERE (owner <> ''::text);
CREATE INDEX job_parent ON format_1.job USING btree (parent, id) WHERE (parent <> 0);
CREATE INDEX job_trigger ON format_1.job USING btree (trigger_name, id) WHERE (trigger_name <> ''::text);
CREATE INDEX job_workflow ON format_1.job USING btree (workflow, id) WHERE (workflow <> 0);
CREATE INDEX memo_payload ON format_1.memo USING btree (shared_payload) WHERE (shared_payload <> 0);
CREATE INDEX outcome_unhappy ON format_1.outcome USING btree (state, id) WHERE (state <> 3);
CREATE INDEX pool_tuned ON format_1.pool USING btree (tuned) WHERE (tuned <> 0);
CREATE INDEX ready_order ON format_1.ready USING btree (lane, rank, last_id) WHERE (lane <> ''::text);
CREATE INDEX receipt_created ON format_1.receipt USING btree (created);
CREATE INDEX source_trigger ON format_1.source USING btree (trigger_name);
CREATE INDEX tie_id ON format_1.tie USING btree (id);
CREATE INDEX triggers_wake ON format_1.triggers USING btree (wake) WHERE (wake <> 0);
CREATE INDEX unique_key_id ON format_1.unique_key USING btree (id);
CREATE INDEX wait_event ON format_1.wait USING btree (event) WHERE (event <> ''::text);
CREATE INDEX wait_fire_on ON format_1.wait USING btree (fire_on) WHERE (fire_on <> ''::text);
CREATE INDEX wait_flag ON format_1.wait USING btree (flag) WHERE (flag <> ''::text);
CREATE INDEX wait_gate ON format_1.wait USING btree (gate, id) WHERE (gate <> ''::text);
CREATE INDEX wait_since ON format_1.wait USING btree (since) WHERE (since <> 0);
CREATE INDEX wait_slot ON format_1.wait USING btree (slot, rank, id) WHERE (slot <> ''::text);
CREATE INDEX wait_wake ON format_1.wait USING btree (wake) WHERE (wake <> 0);
