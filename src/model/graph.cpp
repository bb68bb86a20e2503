#include "model/graph.hpp"

#include <algorithm>
#include <unordered_map>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "model/limits.hpp"

namespace taskwell::model {
namespace {

[[noreturn]] void refuse_cycle(const std::vector<NewJob>& jobs, const std::vector<std::size_t>& cycle) {
  constexpr std::size_t shown = 20;
  std::string path;
  for (std::size_t index = 0; index < std::min(cycle.size(), shown); ++index) {
    path += jobs[cycle[index]].spec->options.name + " -> ";
  }
  if (cycle.size() > shown) path += "... -> ";
  throw InvalidArgument{"the workflow has a cycle, in which each step waits for the next: " + path +
                        jobs[cycle.front()].spec->options.name};
}

/// A depth-first walk with its own stack, as a chain may be very long.
void check_acyclic(const std::vector<NewJob>& jobs) {
  enum class Mark : char { unseen, on_path, done };
  std::vector<Mark> marks(jobs.size());
  std::vector<std::size_t> edges_taken(jobs.size());
  std::vector<std::size_t> path;
  for (std::size_t start = 0; start < jobs.size(); ++start) {
    if (marks[start] == Mark::unseen) path.push_back(start);
    while (!path.empty()) {
      const std::size_t at = path.back();
      marks[at] = Mark::on_path;
      if (edges_taken[at] == jobs[at].after.size()) {
        marks[at] = Mark::done;
        path.pop_back();
        continue;
      }
      const std::size_t next = jobs[at].after[edges_taken[at]++].first;
      if (marks[next] == Mark::on_path)
        refuse_cycle(jobs, {std::find(path.begin(), path.end(), next), path.end()});
      if (marks[next] == Mark::unseen) path.push_back(next);
    }
  }
}

}  // namespace

EdgeStatus edge_status(Needs needs, JobState state, Reason reason) {
  if (needs == Needs::any_end) return EdgeStatus::met;
  if (state == JobState::cancelled)
    return reason == Reason::not_needed ? EdgeStatus::not_needed : EdgeStatus::broken;
  if (needs == Needs::failure) return state == JobState::failed ? EdgeStatus::met : EdgeStatus::not_needed;
  return state == JobState::succeeded ? EdgeStatus::met : EdgeStatus::broken;
}

Needs both_needs(Needs a, Needs b) {
  if (a == Needs::any_end) return b;
  if (b == Needs::any_end || a == b) return a;
  throw InvalidArgument{"a job cannot wait for both the success and the failure of one prerequisite"};
}

WaitStep review(const Conditions& conditions, Instant now) {
  if (conditions.edges > EdgeStatus::open) return WaitStep::cancel;
  const bool held = conditions.edges == EdgeStatus::open || conditions.due > now || conditions.awaits_event ||
                    conditions.flag_unset || conditions.gated;
  return held ? WaitStep::stay : WaitStep::go;
}

std::pair<JobState, Reason> workflow_end(const StepEnds& steps, bool overdue) {
  if (overdue && steps.contains({JobState::failed, Reason::deadline}))
    return {JobState::failed, Reason::deadline};
  for (const auto& [end, count] : steps) {
    if (end.first == JobState::failed) return {JobState::failed, Reason::step_failed};
  }
  for (const Reason reason : {Reason::replaced, Reason::stop_requested, Reason::prerequisite}) {
    if (steps.contains({JobState::cancelled, reason})) return {JobState::cancelled, reason};
  }
  return {JobState::succeeded, Reason::none};
}

std::vector<NewJob> plan_workflow(const std::vector<detail::Step>& steps) {
  if (steps.size() > max_steps) {
    throw LimitExceeded{"a workflow of " + std::to_string(steps.size()) + " steps is over the limit of " +
                        std::to_string(max_steps)};
  }
  std::unordered_map<std::string_view, std::size_t> places;
  places.reserve(steps.size());
  for (const detail::Step& step : steps) {
    check_name("a step's name", step.options.name);
    if (!places.emplace(step.options.name, places.size()).second) {
      throw InvalidArgument{"the workflow has two steps named " + in_quotes(step.options.name)};
    }
    if (!step.options.unique_key.empty()) {
      throw InvalidArgument{"the step " + in_quotes(step.options.name) +
                            " has a unique key; give it to the workflow"};
    }
  }
  std::vector<NewJob> jobs;
  jobs.reserve(steps.size());
  for (const detail::Step& step : steps) {
    NewJob& job = jobs.emplace_back();
    job.spec = std::make_shared<Spec>(Spec{.kind = step.kind, .options = step.options});
    job.args = step.args;
    for (const StepPrerequisite& before : step.after) {
      const auto found = places.find(before.step);
      if (found == places.end()) {
        std::vector<std::string> names;
        names.reserve(steps.size());
        for (const detail::Step& other : steps) names.push_back(other.options.name);
        throw InvalidArgument{"the step " + in_quotes(step.options.name) + " waits for " +
                              in_quotes(before.step) + ", which is not in the workflow" +
                              did_you_mean(before.step, names)};
      }
      job.after.emplace_back(found->second, before.needs);
    }
    merge_needs(job.after);
  }
  check_acyclic(jobs);
  return jobs;
}

}  // namespace taskwell::model
