#pragma once

#include <set>
#include <string>

#include "command/jobs_file.hpp"
#include "command/variables.hpp"

// What a jobs file's commands learn about other jobs.

namespace taskwell::command {

/// The steps that `step` waits for, directly or not.
[[nodiscard]] std::set<std::string> steps_before(const StepDefinition& step,
                                                 const std::vector<StepDefinition>& all);

/// Gives a step the origin of its workflow, and the results of the steps named `earlier`.
void add_workflow_inputs(const Scheduler& jobs, JobId step, const std::set<std::string>& earlier,
                         Inputs& inputs);

/// The `TASKWELL_SOURCE_` variables, about the job whose end started this one.
[[nodiscard]] Variables source_variables(const Scheduler& jobs, JobId source);

}  // namespace taskwell::command
