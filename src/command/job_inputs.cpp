#include "command/job_inputs.hpp"

#include <algorithm>

#include <taskwell/scheduler.hpp>

namespace taskwell::command {
namespace {

constexpr std::size_t last_output_bytes = 4096;

/// The last whole lines of a job's log, or the end of its one long line.
std::string last_output(const Scheduler& jobs, JobId id) {
  std::string log = jobs.log(id);
  if (log.size() <= last_output_bytes) return log;
  const std::size_t cut = log.size() - last_output_bytes;
  const std::size_t line_end = log.find('\n', cut);
  return log.substr(line_end < log.size() - 1 ? line_end + 1 : first_bytes(log, cut).size());
}

}  // namespace

std::set<std::string> steps_before(const StepDefinition& step, const std::vector<StepDefinition>& all) {
  std::set<std::string> found;
  std::vector<const StepDefinition*> unexplored{&step};
  while (!unexplored.empty()) {
    const StepDefinition& next = *unexplored.back();
    unexplored.pop_back();
    for (const StepPrerequisite& prerequisite : next.after) {
      if (!found.insert(prerequisite.step).second) continue;
      unexplored.push_back(&*std::ranges::find(all, prerequisite.step, &StepDefinition::name));
    }
  }
  return found;
}

void add_workflow_inputs(const Scheduler& jobs, JobId step, const std::set<std::string>& earlier,
                         Inputs& inputs) {
  const JobId workflow = jobs.get(step).workflow;
  if (!workflow) return;
  inputs.origin = jobs.get(workflow).origin;
  if (earlier.empty()) return;
  for (const WorkflowStep& other : jobs.workflow(workflow).steps) {
    if (!earlier.contains(other.job.name)) continue;
    const std::string result = jobs.get(other.job.id).result;
    if (!result.empty()) inputs.results[other.job.name] = detail::read_json(result);
  }
}

Variables source_variables(const Scheduler& jobs, JobId source) {
  Variables variables{{"TASKWELL_SOURCE_ID", source.str()}};
  const std::optional<JobInfo> job = jobs.find(source);
  if (!job) return variables;
  std::string error = job->error;
  JobId speaker = source;
  if (job->role == JobRole::workflow) {
    // A workflow has no output of its own; its first failed step tells what went wrong.
    for (const WorkflowStep& step : jobs.workflow(source).steps) {
      if (step.job.state != JobState::failed) continue;
      error = "step " + step.job.name + ": " + step.job.error;
      speaker = step.job.id;
      break;
    }
  }
  std::string output = last_output(jobs, speaker);
  std::erase(output, '\0');
  variables.insert({{"TASKWELL_SOURCE_NAME", job->kind},
                    {"TASKWELL_SOURCE_STATUS", std::string{to_string(job->state)}},
                    {"TASKWELL_SOURCE_ERROR", printable(error)},
                    {"TASKWELL_SOURCE_OUTPUT", output}});
  if (job->result.size() <= longest_value) variables["TASKWELL_SOURCE_RESULT"] = job->result;
  return variables;
}

}  // namespace taskwell::command
