#pragma once

#include <taskwell/records/job_info.hpp>

#include "http/call.hpp"

// The routes that make jobs.

namespace taskwell::http {

Answer post_jobs(Call& call);
Answer post_workflow(Call& call);

/// Answers 202 with a job that has just been stored, after any wait that the request prefers.
Answer accepted(Call& call, JobId id);

/// A job as this caller may see it. Throws NotFound for one that is not theirs.
[[nodiscard]] JobInfo visible_job(const Call& call, JobId id);
[[nodiscard]] NotFound no_such_job(std::string_view id);

}  // namespace taskwell::http
