#pragma once

#include <taskwell/scheduler.hpp>

namespace taskwell::cli {

/// Returns when a job has ended. Meanwhile, standard error shows its progress and what holds it back.
void wait_with_progress(Scheduler& jobs, JobId id);

}  // namespace taskwell::cli
