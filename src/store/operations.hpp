#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <taskwell/records/request.hpp>
#include <taskwell/records/trigger.hpp>

#include "store/transaction.hpp"

// Every change to a store, as a batch operation inside a transaction. They read and write sets of rows, and
// leave each decision to `model`. Any may be run again after a rollback. Call `settle` before the commit.

namespace taskwell::store {

/// Works out the consequences of what the transaction did. A long cascade is left for later ones.
void settle(Transaction& tx);

// New jobs

struct AddOptions {
  /// When false, a prerequisite that does not exist cancels the job instead of refusing it.
  bool check_prerequisites = true;
  /// In the application's own transaction, which has no lock and is not settled.
  bool borrowed = false;
};

struct Added {
  /// For a duplicate, the id of the job that has its key.
  Ids ids;
  std::vector<bool> created;
};

Added add_jobs(Transaction& tx, std::span<const model::NewJob> jobs, const AddOptions& options = {});
Id add_workflow(Transaction& tx, const model::NewJob& head, std::span<const model::NewJob> steps);
/// Adds tracked work, which its node holds from the start.
model::Ref add_tracked(Transaction& tx, const model::SpecPtr& spec);
/// Calls `add`, unless the key has been used: see Idempotency.
Ids once(Transaction& tx, const Idempotency& idempotency, const std::function<Ids()>& add);

// Jobs by id. Each returns the ids that it changed.

Ids stop_jobs(Transaction& tx, const Ids& ids, Reason reason);
/// What cannot be done for one job throws when `strict`, and is passed over otherwise.
Ids retry_jobs(Transaction& tx, const Ids& ids, bool strict);
struct Removed {
  std::size_t asked_for = 0;
  /// With the steps of workflows.
  Ids all;
};
Removed remove_jobs(Transaction& tx, const Ids& ids, bool strict);
Ids run_now(Transaction& tx, const Ids& ids);

// Conditions

std::int64_t emit(Transaction& tx, const model::Event& event, bool from_outside);
void set_flag(Transaction& tx, std::string_view flag, bool raised);
/// The `ready` predicate holds for these jobs.
void open_gates(Transaction& tx, const Ids& ids);

// Triggers

/// What one node knows of triggers.
struct TriggerScope {
  Id node = 0;
  /// Throws for text that this process cannot read.
  std::function<Schedule(const std::string& text)> parse;
  /// Triggers that it leaves to other nodes, as their schedules cannot be read or computed here, with the
  /// cause.
  std::map<std::string, std::string> unreadable;
};

void define_trigger(Transaction& tx, const std::string& name, std::string_view kind, std::string_view args,
                    const TriggerOptions& options);
void pause_trigger(Transaction& tx, std::string_view name, bool paused);
Id run_trigger(Transaction& tx, std::string_view name);
bool remove_trigger(Transaction& tx, std::string_view name);
/// Removes a `while_declared` trigger unless a node other than this one declares it.
void withdraw_trigger(Transaction& tx, std::string_view name, Id node);

// Time

struct Due {
  bool acted = false;
  /// When to look again.
  std::optional<Instant> next;
};
/// Releases waiting jobs, ends expired ones and fires triggers.
Due do_what_is_due(Transaction& tx, TriggerScope& scope);
/// Mends the triggers and the relative delays that were set while the clock was ahead. `seen` says that
/// this node saw it go back; one that has just started may itself have the wrong time.
void follow_clock_back(Transaction& tx, TriggerScope& scope, bool seen);

// A node's cycle

/// What a node must know before it writes.
struct Orders {
  /// False when it has been declared dead.
  bool alive = false;
  std::map<Id, Reason> stops;
  std::vector<model::PoolSettings> pools;
};
Orders read_orders(Transaction& tx, Id node);

void apply_reports(Transaction& tx, Id node, std::span<const model::Report> reports,
                   const std::map<Id, Reason>& stops);
void record_samples(Transaction& tx, Id node, std::span<const model::Sample> samples);
void save_checkpoint(Transaction& tx, Id job, std::string_view value);
bool flag_is_set(Transaction& tx, std::string_view flag);

/// How many more jobs a node takes for one pool.
struct Room {
  int want = 0;
  /// Slots with no job.
  int free = 0;
  /// Up to this many in all, while their priority is over `above`.
  int urgent = 0;
  int above = 0;
};

struct Demand {
  /// The pool in which this node would run a job of a kind that names a pool (or none), if it can.
  std::function<std::optional<std::string>(std::string_view kind, std::string_view pool)> route;
  std::function<Room(const std::string& pool)> room;
  bool takes_suspect = false;
};

struct Claim {
  /// In the order in which they should start.
  std::vector<model::Claimed> jobs;
  /// When jobs that were locked or over a rate can be had.
  std::optional<Duration> again_in;
};
/// The first run of queued jobs in a lane.
struct LaneHead {
  std::string lane;
  Id first = 0;
  Id last = 0;
  std::int64_t rank = 0;
};
/// Apart from the claim, so that it can share a round trip.
void send_for_heads(Transaction& tx, std::vector<LaneHead>& heads);
Claim claim_jobs(Transaction& tx, const std::vector<LaneHead>& heads, const Demand& demand,
                 std::span<const model::PoolSettings> pools);
/// For a limited job that starts well after its claim: counts it against its rates now instead of then.
/// False when they do not allow it now.
bool renew_rate(Transaction& tx, const model::Claimed& job, std::span<const model::PoolSettings> pools);
/// Stores the whole set of jobs that the node holds.
void hold_jobs(Transaction& tx, Id node, Ids ids);

// Nodes and pools

struct Declarations {
  std::vector<KindInfo> kinds;
  std::vector<std::string> triggers;
  std::vector<PoolInfo> pools;
};

Id add_node(Transaction& tx, const NodeInfo& node, Duration lease);
/// Replaces what the node has declared. Node 0 only makes the kinds and pools known.
void declare(Transaction& tx, Id node, const Declarations& declarations);
struct Pulse {
  std::int64_t beats = 0;
  /// The node's own, by which others judge it.
  Duration lease{};
};
/// Renews a lease, and gives every node's pulse.
std::map<Id, Pulse> beat(Transaction& tx, Id node);
/// Removes a node, unless it has had a heartbeat other than `beats`, and treats its jobs as after a crash.
void remove_node(Transaction& tx, Id node, std::optional<std::int64_t> beats);
/// Throws NotFound for a pool that nobody has declared.
void change_pool(Transaction& tx, std::string_view name,
                 const std::function<void(model::PoolSettings&)>& change);

// Retention

/// Moves the time by which jobs age, forgets old receipts, and returns that time.
Instant keep_house(Transaction& tx, Duration elapsed);
/// Removes those of these finished jobs that nothing needs, and that ended no later than `seen_at`.
/// `with_files` becomes those that may have left files.
std::size_t prune_jobs(Transaction& tx, const Ids& ids, Instant seen_at, Ids& with_files);

}  // namespace taskwell::store
