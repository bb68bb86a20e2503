#pragma once

#include <string>
#include <vector>

#include <taskwell/records/job_info.hpp>
#include <taskwell/records/trigger.hpp>

// Jobs and triggers for people.

namespace taskwell::cli {

void print_jobs(const std::vector<JobSummary>& jobs);
void print_job(const JobInfo& job);
void print_triggers(const std::vector<TriggerInfo>& triggers);

/// One line, such as `job 12 (backup) failed after 3s: exit status 1`.
[[nodiscard]] std::string status_line(const JobSummary& job);

}  // namespace taskwell::cli
