#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <taskwell/records/job_info.hpp>

// The records that pass between the scheduler and the store. Payloads are JSON text.

namespace taskwell::model {

using Id = std::int64_t;
using Ids = std::vector<Id>;

inline constexpr std::string_view default_pool = "jobs";
inline constexpr int default_pool_limit = 32;

/// What a job was enqueued with, apart from its arguments. Jobs of one batch share it.
struct Spec {
  std::string kind;
  JobRole role = JobRole::job;
  JobOptions options;
  JobOrigin origin;
  Id workflow = 0;
  Id parent = 0;
};
using SpecPtr = std::shared_ptr<const Spec>;

/// Enough of a stored job to move it between states. Its spec lacks the name, `after`, the workflow and
/// the parent.
struct Ref {
  Id id = 0;
  SpecPtr spec;
};

struct NewJob {
  SpecPtr spec;
  std::string args;
  /// Prerequisites in the same batch, by position.
  std::vector<std::pair<std::size_t, Needs>> after;
  /// It waits until its kind's `ready` predicate has been seen to hold.
  bool gated = false;
};

struct Event {
  std::string name;
  std::string payload;
};

/// What a job carries from one run to the next. A run is one start of its handler; only a run that
/// fails uses up an attempt.
struct History {
  int runs = 0;
  /// Attempts used, and how many of them since it was last retried by hand.
  int used = 0;
  int failures = 0;
  /// Deaths of a node that held it, and those among them in which it ran as the only suspect.
  int crashes = 0;
  int strikes = 0;
};

struct Claimed {
  Ref job;
  std::string args;
  Instant queued_at;
  Instant claimed_at;
  History history;
  /// The pool that it runs in.
  std::string pool;
  /// It counts against a cluster limit, so its start must be committed with the claim.
  bool limited = false;
  bool suspect = false;
  std::string checkpoint;
  Event event;
};

/// The beginning and the end of an attempt's log.
struct LogText {
  std::string head;
  std::string tail;
  /// Bytes logged in all.
  std::int64_t size = 0;
};

/// What a crash does to a started job.
enum class OnCrash { run_again, run_again_as_suspect, use_attempt, fail };

/// The state of a running job.
struct Sample {
  Ref job;
  /// Its start has not been stored yet.
  bool first = false;
  History history;
  std::string pool;
  OnCrash on_crash = OnCrash::run_again;
  Instant started_at;
  Progress progress;
  std::string value;
  std::optional<LogText> log;
};

/// The parts of an outcome that most short jobs lack.
struct Details {
  std::string error;
  std::optional<Progress> progress;
  std::string value;
  std::optional<LogText> log;
  std::vector<NewJob> children;
  std::vector<Event> events;
  /// Paths are relative to the folder for files.
  std::vector<OutputFile> files;
};

enum class Verdict {
  ended,      ///< The job is over.
  again,      ///< It ran, and runs again after `pause`.
  expanded,   ///< It becomes a workflow; `children` are its steps.
  unstarted,  ///< It goes back as it came.
  not_ready,  ///< Its kind's predicate does not hold.
};

/// A node gives up its claim on a job.
struct Report {
  Ref job;
  Verdict verdict = Verdict::ended;
  /// Of the attempt, and when the job has ended, of the job.
  JobState state = JobState::succeeded;
  Reason reason = Reason::none;
  /// With this run counted.
  History history;
  int attempt = 0;
  /// Its start has been stored.
  bool recorded = false;
  Instant queued_at;
  Duration ran{};
  Duration pause{};
  /// When it ended, by the store's clock.
  Instant finished_at;
  std::string result;
  std::unique_ptr<Details> details;
};

/// Stored settings of a pool.
struct PoolSettings {
  std::string name;
  bool paused = false;
  /// 0 leaves each node its own limit.
  int limit = 0;
  ClusterLimits cluster;
};

/// True when `pool` is `ancestor` or lies inside it.
[[nodiscard]] inline bool within(std::string_view pool, std::string_view ancestor) {
  return pool.starts_with(ancestor) && (pool.size() == ancestor.size() || pool[ancestor.size()] == '.');
}

}  // namespace taskwell::model
