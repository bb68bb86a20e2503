#pragma once

#include <taskwell/http/json.hpp>
#include <taskwell/records/overview.hpp>

#include "http/json_writer.hpp"

// Records in their wire format, which openapi.json describes.

namespace taskwell::http {

/// The sums over all kinds.
struct Stats {
  Counts counts{};
  Totals totals{};
};

[[nodiscard]] Stats sum_of(const std::vector<KindInfo>& kinds);

/// Takes the names of prerequisites out of `waiting_for`: they may be the jobs of another end user. False
/// if there were none.
bool hide_other_jobs(JobSummary& job);

/// Null for the default id.
void write(JsonWriter& out, JobId id);
void write(JsonWriter& out, const Progress& progress);
void write(JsonWriter& out, const JobSummary& job);
void write(JsonWriter& out, const JobInfo& job);
void write(JsonWriter& out, const JobOptions& options);
void write(JsonWriter& out, const AttemptInfo& attempt);
void write(JsonWriter& out, const JobEdge& edge);
void write(JsonWriter& out, const OutputFile& file);
void write(JsonWriter& out, const Prerequisite& prerequisite);
void write(JsonWriter& out, const WorkflowStep& step);
void write(JsonWriter& out, const WorkflowInfo& workflow);
void write(JsonWriter& out, const Firing& firing);
void write(JsonWriter& out, const TriggerInfo& trigger);
void write(JsonWriter& out, const Counts& counts);
void write(JsonWriter& out, const Totals& totals);
void write(JsonWriter& out, const Stats& stats);
void write(JsonWriter& out, const KindInfo& kind);
void write(JsonWriter& out, const PoolInfo& pool);
void write(JsonWriter& out, const NodeInfo& node);
void write(JsonWriter& out, const FlagInfo& flag);

}  // namespace taskwell::http
