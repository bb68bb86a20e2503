#include <fmt/format.h>

#include <taskwell/instant.hpp>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/terminal.hpp"
#include "command/crontab.hpp"
#include "command/files.hpp"

namespace taskwell::cli {
namespace {

using command::JobDefinition;

constexpr std::string_view starter_file = R"toml(# Check this file with:  taskwell check jobs.toml
# Run it with:           taskwell serve jobs.toml
# Relative paths are relative to this file. `man taskwell` lists every key.

# zone = "Europe/Berlin"       # for all schedules; by default this machine's

[pools]                        # how many commands may run at once
reports = 2

[defaults]                     # for every job
timeout = "1h"
# on_failure = 'mail -s "$TASKWELL_SOURCE_NAME: $TASKWELL_SOURCE_ERROR" root'

[jobs.hello]
command = 'echo "Hello, $TASKWELL_ARG_NAME"'   # a string runs in sh; an array is executed as it is
schedule = "* * * * *"                         # or "every 90s", or "systemd: Mon..Fri 22:00"
args = { name = "world" }                      # taskwell enqueue hello name=you

[jobs.count]                   # no schedule: start it from the dashboard, or with taskwell enqueue
command = 'for i in 1 2 3 4 5; do sleep 1; echo "::progress $i/5 item $i"; done'
pool = "reports"
max_attempts = 3

[jobs.pipeline]                # a workflow
run_on_success = "count"       # also run_on_failure, run_on_event and run_on_boot
steps.extract = { command = '''echo '{"rows": 12}' > "$TASKWELL_RESULT"''' }
steps.load = { command = 'echo "loading $TASKWELL_RESULT_EXTRACT_ROWS rows"', after = ["extract"] }
)toml";

std::vector<Instant> firings(const Schedule& schedule, Instant after, int count) {
  const Schedule started = schedule.starting(after);
  std::vector<Instant> instants;
  while (std::ssize(instants) < count) {
    const std::optional<Instant> instant = started.next(instants.empty() ? after : instants.back());
    if (!instant) break;
    instants.push_back(*instant);
  }
  return instants;
}

Json as_json(const std::vector<Instant>& instants) {
  Json texts = Json::array();
  for (const Instant instant : instants) texts.push_back(format_instant(instant));
  return texts;
}

const Schedule* schedule_of(const JobDefinition& job) {
  return job.trigger && job.trigger->schedule ? &*job.trigger->schedule : nullptr;
}

std::vector<Instant> next_runs(const JobDefinition& job) {
  const Schedule* const schedule = schedule_of(job);
  if (schedule == nullptr) return {};
  return firings(schedule->seeded(job.name), std::chrono::system_clock::now(), 5);
}

/// When a job runs, in plain words.
std::string occasions(const JobDefinition& job) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::string_view occasion, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(fmt::format("{} {}", occasion, fmt::join(names, " or ")));
  };
  if (const Schedule* schedule = schedule_of(job)) parts.push_back(schedule->describe());
  if (job.run_on_boot) parts.emplace_back("Once per boot");
  if (job.trigger) {
    add("On the event", job.trigger->on_event);
    add("On the success of", job.trigger->on_success);
    add("On the failure of", job.trigger->on_failure);
    add("At the end of", job.trigger->on_end);
  }
  return parts.empty() ? "On request" : fmt::to_string(fmt::join(parts, "; "));
}

Json as_json(const JobDefinition& job) {
  const Schedule* const schedule = schedule_of(job);
  Json steps = Json::array();
  for (const command::StepDefinition& step : job.steps) steps.push_back(step.name);
  return {{"name", job.name},
          {"runs", occasions(job)},
          {"schedule", schedule != nullptr ? Json(schedule->text()) : Json()},
          {"zone", schedule != nullptr ? Json(schedule->zone()) : Json()},
          {"next_runs", as_json(next_runs(job))},
          {"user", job.user.empty() ? Json() : Json(job.user)},
          {"args", job.args},
          {"steps", steps}};
}

void tell_problems(std::string_view file, const std::vector<command::Problem>& problems,
                   const std::string& label) {
  for (const auto& [line, message] : problems) tell_lines({command::Problem{line, label + message}.in(file)});
}

}  // namespace

int next(const Common& common, const NextOptions& options) {
  const Schedule schedule =
      parse_schedule(fmt::to_string(fmt::join(options.words, " ")), {.zone = options.zone});
  const std::string zone = schedule.zone();
  const Instant after = options.after.empty()
                            ? std::chrono::system_clock::now()
                            : read_option("--after", [&] { return parse_instant(options.after, zone); });
  const std::vector<Instant> instants = firings(schedule, after, options.count);
  if (common.json) {
    print_json(as_json(instants).dump());
    return exit_done;
  }
  std::string lines = schedule.describe() + '\n';
  for (const Instant instant : instants) lines += "  " + format_local(instant, zone) + '\n';
  if (std::ssize(instants) < options.count) lines += instants.empty() ? "It has ended.\n" : "Then it ends.\n";
  print_text(lines);
  return exit_done;
}

int check(const Common& common, const std::string& path) {
  const command::JobsFile file = load_jobs_file(path);
  tell_problems(path, jobs_of_other_users(file, command::Account::current()),
                "note: serve would refuse this: ");
  if (file.jobs.empty()) tell(path + " has no jobs");
  if (common.json) {
    Json jobs = Json::array();
    for (const JobDefinition& job : file.jobs) jobs.push_back(as_json(job));
    print_json(Json{{"jobs", jobs}, {"pools", file.pools}}.dump());
    return exit_done;
  }
  Table table{{"JOB", "NEXT RUN", "RUNS"}};
  for (const JobDefinition& job : file.jobs) {
    const std::vector<Instant> runs = next_runs(job);
    const char* const no_run = schedule_of(job) != nullptr ? "never again" : "-";
    table.add({job.name, runs.empty() ? no_run : format_local(runs.front(), schedule_of(job)->zone()),
               occasions(job)});
  }
  table.print();
  return exit_done;
}

int import_crontab(const ImportOptions& options) {
  const std::string zone = options.zone.empty() ? local_zone() : options.zone;
  read_option("--zone", [&] { return format_local(Instant{}, zone); });
  const std::string name = options.file == "-" ? "crontab" : options.file;
  command::Crontab crontab = command::parse_crontab(read_input(options.file), name, options.system);
  std::erase_if(crontab.entries, [&](const command::CronEntry& entry) {
    const bool unwanted = !options.user.empty() && entry.user != options.user;
    if (unwanted)
      crontab.notes.push_back({entry.line, "left out: it is for the user " + in_quotes(entry.user)});
    return unwanted;
  });
  if (std::ranges::adjacent_find(crontab.entries, std::not_equal_to{}, &command::CronEntry::user) !=
      crontab.entries.end()) {
    crontab.notes.push_back({0, "a server runs one user's jobs; make a file for each with --user NAME"});
  }
  if (crontab.entries.empty() && crontab.errors.empty())
    crontab.notes.push_back({0, "there are no jobs in it"});
  print_raw(write_jobs_file(crontab, {.zone = zone, .prefix = options.prefix}));
  tell_problems(name, crontab.notes, "note: ");
  tell_problems(name, crontab.errors, "");
  return crontab.errors.empty() ? exit_done : exit_bad_input;
}

int init(const std::string& path) {
  if (path == "-") {
    print_raw(starter_file);
  } else {
    command::write_new_file(path, starter_file, 0666);
    tell("wrote " + path + "; run it with: taskwell serve " + path);
  }
  return exit_done;
}

}  // namespace taskwell::cli
