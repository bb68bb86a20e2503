#include "store/schema.hpp"

#include <array>

#include <fmt/core.h>

#include <taskwell/error.hpp>

namespace taskwell::store {
namespace {

// A job's row is written once. Its state is where else its id is found: in `outcome` it has ended, in
// `wait` it is waiting, in `run` it is running, and otherwise it is queued, in `ready` or in a `claim`.
// A short job therefore costs two appended rows and a share of a few others.
constexpr std::string_view format_1 = R"sql(
CREATE TABLE @job (
  id {id}, created {int}, priority {int}, role {int}, workflow {int}, parent {int},
  kind {text}, pool {text}, name {text}, owner {text}, unique_key {text}, trigger_name {text},
  spec {text}, args {text});
CREATE INDEX {index}job_kind ON @job (kind, id);
CREATE INDEX {index}job_name ON @job (name, id) WHERE name <> '';
CREATE INDEX {index}job_owner ON @job (owner, id) WHERE owner <> '';
CREATE INDEX {index}job_key ON @job (unique_key, owner, id) WHERE unique_key <> '';
CREATE INDEX {index}job_trigger ON @job (trigger_name, id) WHERE trigger_name <> '';
CREATE INDEX {index}job_workflow ON @job (workflow, id) WHERE workflow <> 0;
CREATE INDEX {index}job_parent ON @job (parent, id) WHERE parent <> 0;

CREATE TABLE @outcome (
  id {id}, state {int}, reason {int}, attempt {int}, run {int}, node {int}, started {int}, finished {int},
  children {int}, progress {text}, error {text}, files {text}, value {text}, result {text});
CREATE INDEX {index}outcome_unhappy ON @outcome (state, id) WHERE state <> 3;

-- Runs of consecutive queued ids that nobody has claimed. `rank` is minus the priority.
CREATE TABLE @ready (last_id {id}, first_id {int}, rank {int}, since {int}, lane {text});
CREATE INDEX {index}ready_order ON @ready (lane, rank, last_id) WHERE lane <> '';

-- All the ids that a node holds. A node without a row here can write nothing.
CREATE TABLE @claim (node {id}, ids {text});

CREATE TABLE @run (
  id {id}, node {int}, attempt {int}, started {int}, on_crash {int}, pool {text}, progress {text}, value {text});

-- Requests to stop claimed jobs.
CREATE TABLE @stop (id {id}, reason {int});

-- `wake` is when to look at the job again. `since` is when a relative delay was set. `slot` is the
-- concurrency key, once nothing else holds the job back.
CREATE TABLE @wait (
  id {id}, wake {int}, due {int}, since {int}, rank {int}, fresh {int},
  event {text}, fire_on {text}, flag {text}, gate {text}, slot {text});
CREATE INDEX {index}wait_wake ON @wait (wake) WHERE wake <> 0;
CREATE INDEX {index}wait_since ON @wait (since) WHERE since <> 0;
CREATE INDEX {index}wait_event ON @wait (event) WHERE event <> '';
CREATE INDEX {index}wait_fire_on ON @wait (fire_on) WHERE fire_on <> '';
CREATE INDEX {index}wait_flag ON @wait (flag) WHERE flag <> '';
CREATE INDEX {index}wait_gate ON @wait (gate, id) WHERE gate <> '';
CREATE INDEX {index}wait_slot ON @wait (slot, rank, id) WHERE slot <> '';

CREATE TABLE @expiry (id {id}, at {int});
CREATE INDEX {index}expiry_at ON @expiry (at);

CREATE TABLE @edge (
  prerequisite {int}, dependant {int}, needs {int}, status {int},
  PRIMARY KEY (prerequisite, dependant)) {clustered};
CREATE INDEX {index}edge_dependant ON @edge (dependant, status, prerequisite);

-- What a job carries between runs, and its runs before the last. `heard` says that its event has come.
-- A payload that would fill many rows is kept once, and named by `shared_payload`.
CREATE TABLE @memo (
  id {id}, runs {int}, used {int}, failures {int}, crashes {int}, strikes {int}, heard {int},
  shared_payload {int}, error {text}, event {text}, payload {text}, checkpoint {text});
CREATE INDEX {index}memo_payload ON @memo (shared_payload) WHERE shared_payload <> 0;
CREATE TABLE @payload (id {id}, body {text});
CREATE TABLE @attempt (
  id {int}, run {int}, attempt {int}, node {int}, started {int}, finished {int}, state {int}, reason {int},
  error {text}, PRIMARY KEY (id, run));
CREATE TABLE @log (id {int}, run {int}, size {int}, head {text}, tail {text}, PRIMARY KEY (id, run));

-- These last while their job is unfinished: its unique key, and its ties to a trigger, a flag or a
-- concurrency slot.
CREATE TABLE @unique_key (name {text} PRIMARY KEY, id {int}) {clustered};
CREATE INDEX {index}unique_key_id ON @unique_key (id);
CREATE TABLE @tie (name {text}, id {int}, PRIMARY KEY (name, id)) {clustered};
CREATE INDEX {index}tie_id ON @tie (id);

-- Jobs in each state, and totals that only grow. The sum over all shards is the value.
CREATE TABLE @tally (
  kind {text}, pool {text}, shard {int},
  waiting {int}, queued {int}, running {int}, succeeded {int}, failed {int}, cancelled {int},
  all_succeeded {int}, all_failed {int}, all_cancelled {int}, attempts {int},
  waited DOUBLE PRECISION NOT NULL DEFAULT 0, ran DOUBLE PRECISION NOT NULL DEFAULT 0,
  PRIMARY KEY (kind, pool, shard)) {clustered};

CREATE TABLE @triggers (
  name {text} PRIMARY KEY, wake {int}, paused {int}, backlogged {int}, bound {int}, rests {int}, defined {int},
  reached {int}, next_at {int}, rest_until {int}, resumed {int}, firings {int},
  lived {text}, kind {text}, schedule {text}, options {text}, args {text});
CREATE INDEX {index}triggers_wake ON @triggers (wake) WHERE wake <> 0;
CREATE TABLE @source (signal {text}, trigger_name {text}, PRIMARY KEY (signal, trigger_name)) {clustered};
CREATE INDEX {index}source_trigger ON @source (trigger_name);
CREATE TABLE @firing (
  trigger_name {text}, number {int}, outcome {int}, scheduled {int}, at {int}, count {int}, job {int},
  PRIMARY KEY (trigger_name, number)) {clustered};

CREATE TABLE @flag (name {text} PRIMARY KEY, raised {int}) {clustered};

CREATE TABLE @node (
  id {id}, pid {int}, started {int}, lease {int}, beats {int}, beat_at {int}, host {text}, version {text});
-- The kinds that a live node handles and the triggers that it declares.
CREATE TABLE @declaration (name {text}, node {int}, PRIMARY KEY (name, node)) {clustered};
CREATE TABLE @kind (name {text} PRIMARY KEY, priority {int}, pool {text}, description {text}, example {text});
CREATE TABLE @pool (
  name {text} PRIMARY KEY, declared {int}, tuned {int}, paused {int}, resized {int},
  concurrency {int}, rate {int}, period {int}) {clustered};
CREATE INDEX {index}pool_tuned ON @pool (tuned) WHERE tuned <> 0;
CREATE TABLE @rate_use (pool {text}, at {int}, count {int}, PRIMARY KEY (pool, at)) {clustered};

CREATE TABLE @receipt (name {text} PRIMARY KEY, created {int}, fingerprint {text}, ids {text});
CREATE INDEX {index}receipt_created ON @receipt (created);

CREATE TABLE @setting (name {text} PRIMARY KEY, value {int}) {clustered};
INSERT INTO @setting (name) VALUES ('last_removed'), ('last_node'), ('trusted_time'), ('doubted_since');
)sql";

constexpr std::array steps{format_1};

}  // namespace

std::span<const std::string_view> migrations() { return steps; }

void check_format(std::int64_t format, const std::string& where) {
  if (format > static_cast<std::int64_t>(steps.size())) {
    throw InvalidArgument{fmt::format(
        "{} was written by a newer version of Taskwell: it has format {}, and this version reads up to {}. "
        "It was left untouched; upgrade Taskwell to open it",
        where, format, steps.size())};
  }
}

}  // namespace taskwell::store
