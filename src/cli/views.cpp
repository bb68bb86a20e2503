#include "cli/views.hpp"

#include <algorithm>
#include <array>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <taskwell/text.hpp>

#include "cli/terminal.hpp"

namespace taskwell::cli {
namespace {

using namespace std::chrono_literals;

Cell state_cell(JobState state) {
  constexpr std::array styles{Style::yellow, Style::yellow, Style::blue,
                              Style::green,  Style::red,    Style::dim};
  return {std::string{to_string(state)}, styles.at(static_cast<std::size_t>(state))};
}

std::string local_time(const std::optional<Instant>& instant) {
  if (!instant) return {};
  return fmt::format("{:%F %T}", fmt::localtime(std::chrono::system_clock::to_time_t(*instant)));
}

std::string time_taken(const std::optional<Instant>& start, const std::optional<Instant>& end) {
  if (!start) return {};
  const Duration span = std::max<Duration>(end.value_or(std::chrono::system_clock::now()) - *start, 0s);
  const Duration step = span < 1s ? 1ms : 1s;
  return format_duration(std::max(step, span - span % step));
}

std::string progress_text(const Progress& progress) {
  std::string text;
  if (progress.percent) {
    text = fmt::format("{}%", static_cast<int>(*progress.percent));
  } else if (progress.done > 0) {
    text = std::to_string(progress.done);
  }
  return std::string{trim(text + ' ' + progress.last_item)};
}

/// What there is to know about a job besides its state.
std::string detail_of(const JobSummary& job) {
  if (job.state == JobState::running) return job.stopping ? "stopping" : progress_text(job.progress);
  if (!has_ended(job.state)) return fmt::to_string(fmt::join(job.waiting_for, "; "));
  if (!job.error.empty() || job.reason == Reason::none) return job.error;
  std::string reason{to_string(job.reason)};
  std::ranges::replace(reason, '_', ' ');
  return reason;
}

std::string shortened(const std::string& text) {
  const std::string_view start = first_bytes(text, 70);
  return start.size() < text.size() ? std::string{start} + "..." : text;
}

std::string title_of(const JobSummary& job) {
  const bool says_nothing_new =
      job.name.empty() || job.name == job.kind || job.kind.ends_with('.' + job.name);
  return says_nothing_new ? job.kind : job.kind + ": " + job.name;
}

std::string ids_of(const std::vector<JobEdge>& edges) {
  std::vector<std::string> ids;
  ids.reserve(edges.size());
  for (const JobEdge& edge : edges) ids.push_back(edge.id.str());
  return fmt::to_string(fmt::join(ids, ", "));
}

}  // namespace

void print_jobs(const std::vector<JobSummary>& jobs) {
  Table table{{"ID", "JOB", "STATE", "CREATED", "TOOK", "DETAIL"}};
  for (const JobSummary& job : jobs) {
    table.add({job.id.str(), shortened(title_of(job)), state_cell(job.state), local_time(job.created_at),
               time_taken(job.started_at, job.finished_at), shortened(detail_of(job))});
  }
  table.print();
}

void print_job(const JobInfo& job) {
  Table table;
  const auto row = [&table](std::string label, Cell value) {
    if (!value.text.empty()) table.add({{std::move(label), Style::bold}, std::move(value)});
  };
  row("Id", job.id.str());
  row("Kind", job.kind);
  row("Name", job.name);
  row("State", state_cell(job.state));
  if (job.reason != Reason::none) row("Reason", std::string{to_string(job.reason)});
  row("Error", job.error);
  for (const std::string& obstacle : job.waiting_for) row("Waiting for", obstacle);
  row("Progress", progress_text(job.progress));
  row("Pool", job.pool);
  if (job.priority != 0) row("Priority", std::to_string(job.priority));
  row("Started by", job.origin.triggered_by);
  if (job.workflow) row("Workflow", job.workflow.str());
  row("After", ids_of(job.prerequisites));
  row("Before", ids_of(job.dependants));
  row("Created", local_time(job.created_at));
  row("Due", local_time(job.due_at));
  row("Started", local_time(job.started_at));
  row("Finished", local_time(job.finished_at));
  row("Arguments", job.args);
  row("Result", job.result);
  for (const AttemptInfo& attempt : job.attempts) {
    row(fmt::format("Attempt {}", attempt.number),
        fmt::format("{}, {}, node {}{}{}", to_string(attempt.state),
                    time_taken(attempt.started_at, attempt.finished_at), attempt.node,
                    attempt.error.empty() ? "" : ": ", shortened(attempt.error)));
  }
  for (const OutputFile& file : job.files) row("File", file.path.string());
  table.print();
}

void print_triggers(const std::vector<TriggerInfo>& triggers) {
  Table table{{"TRIGGER", "NEXT RUN", "LAST RUN", "OUTCOME", "FIRES"}};
  for (const TriggerInfo& trigger : triggers) {
    Cell next{trigger.held_by, Style::yellow};
    if (trigger.held_by.empty())
      next = trigger.next_runs.empty() ? "-" : local_time(trigger.next_runs.front());
    Cell last = "-";
    Cell outcome = "-";
    if (!trigger.recent.empty()) {
      const Firing& firing = trigger.recent.front();
      last = local_time(firing.at);
      outcome = firing.state ? state_cell(*firing.state) : std::string{to_string(firing.outcome)};
    }
    table.add({trigger.name, next, last, outcome, trigger.description});
  }
  table.print();
}

std::string status_line(const JobSummary& job) {
  std::string line = fmt::format("job {} ({}) {}{}", job.id.str(), title_of(job),
                                 has_ended(job.state) ? "" : "is ", to_string(job.state));
  if (has_ended(job.state) && job.started_at) line += " after " + time_taken(job.started_at, job.finished_at);
  const std::string detail = detail_of(job);
  return detail.empty() ? line : line + ": " + detail;
}

}  // namespace taskwell::cli
