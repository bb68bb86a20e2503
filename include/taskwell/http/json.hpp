#pragma once

#include <string>

#include <taskwell/records/job_info.hpp>
#include <taskwell/records/trigger.hpp>

// Records as the JSON text that the HTTP API gives.

namespace taskwell::http {

[[nodiscard]] std::string to_json(const JobSummary& job);
[[nodiscard]] std::string to_json(const JobInfo& job);
[[nodiscard]] std::string to_json(const JobPage& page);
[[nodiscard]] std::string to_json(const TriggerInfo& trigger);

}  // namespace taskwell::http
