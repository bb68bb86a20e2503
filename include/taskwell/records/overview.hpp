#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <taskwell/records/job_info.hpp>

// Snapshots of a store as a whole.

namespace taskwell {

/// Stored jobs in each state.
struct Counts {
  std::int64_t waiting = 0;
  std::int64_t queued = 0;
  std::int64_t running = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;

  [[nodiscard]] std::int64_t& operator[](JobState state);
  [[nodiscard]] std::int64_t operator[](JobState state) const;
  [[nodiscard]] std::int64_t unfinished() const { return waiting + queued + running; }
  friend bool operator==(const Counts&, const Counts&) = default;
};

/// Sums since the store was made, over all nodes. They never fall, so two samples give rates.
struct Totals {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  /// Finished attempts, and the time that they spent queued and running.
  std::int64_t attempts = 0;
  double wait_seconds = 0;
  double run_seconds = 0;
};

/// A kind that a node has declared, or that has jobs.
struct KindInfo {
  std::string name{};
  std::string description{};
  /// JSON: example arguments, or empty.
  std::string example{};
  std::string pool{};
  int priority = 0;
  /// Some node has had a handler for it, or has it now. False for the types of tracked work.
  bool declared = false;
  /// The live nodes that handle it.
  int nodes = 0;
  Counts counts{};
  Totals totals{};
};

struct PoolInfo {
  std::string name{};
  /// On each node.
  int limit = 0;
  bool paused = false;
  ClusterLimits cluster{};
  /// Jobs on all nodes, with those of the pools inside it.
  std::int64_t running = 0;
  std::int64_t queued = 0;
};

struct NodeInfo {
  std::int64_t id = 0;
  std::string host{};
  std::int64_t pid = 0;
  /// `SchedulerOptions::version`.
  std::string version{};
  std::vector<std::string> kinds{};
  Instant started_at{};
  Instant heartbeat_at{};
  std::int64_t running = 0;
  /// Running jobs and those about to start.
  std::int64_t claimed = 0;
  /// It is the node that was asked.
  bool self = false;
};

struct FlagInfo {
  std::string name{};
  bool set = false;
};

struct WorkflowStep {
  JobSummary job{};
  /// Its prerequisites among the steps listed, and the step that added it if it is a child.
  std::vector<Prerequisite> after{};
};

struct WorkflowInfo {
  /// The workflow's own job. Its state here is `running` from the first step's start to the last one's end.
  JobSummary job{};
  Counts counts{};
  /// The first 1,000.
  std::vector<WorkflowStep> steps{};
};

struct Histogram {
  /// Upper bounds in seconds.
  static constexpr std::array bounds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 3600.0};
  /// Values in each bucket alone; the last is for those above every bound.
  std::array<std::int64_t, bounds.size() + 1> counts{};
  double sum = 0;

  void add(Duration value);
};

/// What this node has measured since it was made.
struct NodeMetrics {
  Histogram queue_wait{};
  Histogram run_time{};
  Histogram trigger_lateness{};
};

struct Health {
  /// Empty when the store and every loop work.
  std::vector<std::string> problems{};
  [[nodiscard]] bool ok() const { return problems.empty(); }
};

}  // namespace taskwell
