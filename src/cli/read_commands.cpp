#include <unistd.h>

#include <map>
#include <thread>

#include <taskwell/http/json.hpp>

#include "cli/input.hpp"
#include "cli/store.hpp"
#include "cli/terminal.hpp"
#include "cli/views.hpp"

namespace taskwell::cli {
namespace {

std::vector<JobSummary> steps_of(const Scheduler& jobs, const JobSummary& job) {
  std::vector<JobSummary> steps;
  if (job.role != JobRole::workflow) return steps;
  for (WorkflowStep& step : jobs.workflow(job.id).steps) steps.push_back(std::move(step.job));
  return steps;
}

/// Prints what is new in the logs of a job and its steps.
class LogPrinter {
 public:
  LogPrinter(const Scheduler& jobs, bool json, bool raw) : jobs_(jobs), json_(json), raw_(raw) {}

  void print_news(const JobSummary& job) {
    print_news_of_one(job, "");
    for (const JobSummary& step : steps_of(jobs_, job)) {
      if (step.attempt > 0) print_news_of_one(step, "==> " + step.name + " (job " + step.id.str() + ") <==");
    }
  }

 private:
  void print_news_of_one(const JobSummary& job, const std::string& heading) {
    const auto [place, first_look] = cursors_.try_emplace(job.id);
    const std::string text = jobs_.log(job.id, place->second);
    if (json_ && (first_look || !text.empty())) {
      print_json(
          Json{{"id", job.id.str()}, {"log", text}}.dump(-1, ' ', false, Json::error_handler_t::replace));
    } else if (!text.empty()) {
      if (std::exchange(last_, job.id) != job.id && !heading.empty()) print_line(heading);
      (raw_ ? print_raw : print_text)(text);
    }
  }

  const Scheduler& jobs_;
  bool json_;
  bool raw_;
  std::map<JobId, LogCursor> cursors_;
  JobId last_;
};

}  // namespace

int list_jobs(const Common& common, const ListOptions& options) {
  JobFilter filter{
      .kind = options.kind, .pool = options.pool, .search = options.search, .limit = options.limit};
  if (!options.state.empty()) filter.state = parse_job_state(options.state);
  if (!options.cursor.empty()) filter.cursor = parse_id(options.cursor);
  const Store store{common};
  JobPage found;
  // A search that no index serves comes in short pages.
  do {
    JobPage page = store.jobs.list(filter);
    filter.limit -= static_cast<int>(page.jobs.size());
    filter.cursor = page.next.value_or(JobId{});
    std::ranges::move(page.jobs, std::back_inserter(found.jobs));
    found.next = page.next;
  } while (found.next && filter.limit > 0);
  if (common.json) {
    print_json(http::to_json(found));
    return exit_done;
  }
  print_jobs(found.jobs);
  if (found.next) tell("for older jobs, add --cursor " + found.next->str());
  return exit_done;
}

int list_triggers(const Common& common) {
  const Store store{common};
  std::vector<TriggerInfo> all;
  for (auto page = store.jobs.triggers(); !page.empty();
       page = store.jobs.triggers({.after = all.back().name})) {
    std::ranges::move(page, std::back_inserter(all));
  }
  if (!common.json) {
    print_triggers(all);
    return exit_done;
  }
  std::string list;
  for (const TriggerInfo& trigger : all) list += (list.empty() ? "" : ",") + http::to_json(trigger);
  print_json(R"({"triggers":[)" + list + "]}");
  return exit_done;
}

int show(const Common& common, const std::string& id) {
  const JobId wanted = parse_id(id);
  const Store store{common};
  const JobInfo job = store.jobs.get(wanted);
  if (common.json) {
    print_json(http::to_json(job));
    return exit_done;
  }
  print_job(job);
  if (const std::vector<JobSummary> steps = steps_of(store.jobs, job); !steps.empty()) {
    print_line("");
    print_jobs(steps);
  }
  return exit_done;
}

int logs(const Common& common, const LogOptions& options) {
  const JobId id = parse_id(options.id);
  const Store store{common};
  LogPrinter printer{store.jobs, common.json, options.raw && isatty(STDOUT_FILENO) == 0};
  while (true) {
    // The state is read first, so that the last lines of a job that has ended are not missed.
    const JobInfo job = store.jobs.get(id);
    printer.print_news(job);
    if (!options.follow || has_ended(job.state)) return exit_done;
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
}

}  // namespace taskwell::cli
