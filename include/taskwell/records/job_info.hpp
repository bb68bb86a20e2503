#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <taskwell/progress.hpp>
#include <taskwell/records/options.hpp>

// Snapshots of stored jobs. All text in them is valid UTF-8. Members marked JSON hold JSON text, and are
// empty when there is no value.

namespace taskwell {

/// What started a job.
struct JobOrigin {
  /// For people: "schedule", "event order-paid", "job 12 failed", "run now", or `JobOptions::triggered_by`.
  std::string triggered_by{};
  std::string trigger{};
  /// The planned time of the trigger's firing.
  std::optional<Instant> scheduled_at{};
  /// The job whose end fired the trigger.
  JobId source{};
  std::string event{};
  /// JSON: the event's payload.
  std::string payload{};
};

/// A job without its payloads.
struct JobSummary {
  JobId id{};
  JobRole role = JobRole::job;
  /// For tracked work, its type.
  std::string kind{};
  std::string name{};
  JobState state = JobState::queued;
  Reason reason = Reason::none;
  /// Of the job, or while it waits for a retry, of its last attempt. At most 8 KiB.
  std::string error{};
  /// In plain words, everything that holds back a waiting or queued job.
  std::vector<std::string> waiting_for{};
  /// For a workflow, its steps rolled up.
  Progress progress{};
  /// The number of the current or last attempt; 0 before the first.
  int attempt = 0;
  /// A running job has been asked to stop.
  bool stopping = false;
  std::string pool{};
  int priority = 0;
  std::string owner{};
  std::string unique_key{};
  /// Its payload is filled only in a JobInfo.
  JobOrigin origin{};
  JobId workflow{};
  JobId parent{};
  /// The node of the current or last attempt, or 0.
  std::int64_t node = 0;
  Instant created_at{};
  /// When a waiting job's time comes.
  std::optional<Instant> due_at{};
  std::optional<Instant> started_at{};
  std::optional<Instant> finished_at{};
};

struct AttemptInfo {
  int number = 0;
  std::int64_t node = 0;
  Instant started_at{};
  std::optional<Instant> finished_at{};
  /// Running, succeeded, failed or cancelled. One that was put back is cancelled, with the reason.
  JobState state = JobState::running;
  Reason reason = Reason::none;
  std::string error{};
};

/// The other end of a dependency.
struct JobEdge {
  JobId id{};
  Needs needs = Needs::success;
  /// Empty when that job is gone.
  std::string kind{};
  std::string name{};
  std::optional<JobState> state{};
};

struct OutputFile {
  std::string name{};
  std::int64_t size = 0;
  std::filesystem::path path{};
};

/// A whole job. The lists hold their last 100 entries.
struct JobInfo : JobSummary {
  /// JSON.
  std::string args{};
  /// JSON. A job that was stopped or failed may have a partial one.
  std::string result{};
  /// JSON: the latest value given to `Context::report`.
  std::string progress_value{};
  /// As enqueued, without `after`.
  JobOptions options{};
  std::vector<AttemptInfo> attempts{};
  std::vector<JobEdge> prerequisites{};
  std::vector<JobEdge> dependants{};
  std::vector<OutputFile> files{};
};

struct JobPage {
  /// Newest first.
  std::vector<JobSummary> jobs{};
  /// The cursor of the next page. A search that no index serves can give a short or empty page and a cursor.
  std::optional<JobId> next{};
};

/// A reader's place in a job's log.
struct LogCursor {
  int attempt = 0;
  std::int64_t offset = 0;
};

/// A committed change to one job.
struct JobChange {
  JobId id{};
  std::string kind{};
  JobState state = JobState::queued;
  /// Set when the change is a sample of a running job's progress.
  std::optional<Progress> progress{};
};

}  // namespace taskwell
