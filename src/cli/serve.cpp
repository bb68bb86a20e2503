#include <unistd.h>

#include <cstdlib>
#include <thread>

#include <fmt/format.h>

#include <taskwell/scheduler.hpp>
#include <taskwell/server.hpp>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "cli/token.hpp"
#include "cli/views.hpp"
#include "command/deployment.hpp"
#include "command/guard.hpp"

namespace taskwell::cli {
namespace {

using namespace std::chrono_literals;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

command::JobsFile load_own_jobs(const std::string& path) {
  command::JobsFile file = load_jobs_file(path);
  const std::vector<command::Problem> foreign = jobs_of_other_users(file, command::Account::current());
  if (!foreign.empty()) throw command::InvalidFile{path, foreign};
  return file;
}

std::string jobs_in(const command::JobsFile& file) {
  return fmt::format("{} job{} from {}", file.jobs.size(), file.jobs.size() == 1 ? "" : "s", file.name);
}

/// A running `taskwell serve`.
class Service {
 public:
  Service(const Common& common, const ServeOptions& options, const command::JobsFile& file)
      : options_(options),
        drain_(duration_option("--drain", options.drain)),
        jobs_(runtime_, common.db, {.lease = duration_option("--lease", options.lease)}) {
    deploy(file);
    const std::string own_token = variable("TASKWELL_TOKEN").empty() ? token_for(common.db) : "";
    server_.emplace(jobs_, ServerOptions{.listen = options.listen,
                                         .access = {.token = own_token,
                                                    .read_only_token = variable("TASKWELL_READ_TOKEN"),
                                                    .hosts = options.hosts},
                                         .raise_file_limit = true});
    journal_ = jobs_.observe([this](const JobChange& change) { log_end(change); });
    jobs_.start();
    deployment_.start_boot_jobs(file);
    tell("serving " + jobs_in(file) + " at " + server_->url() +
         (own_token.empty() ? "" : "?token=" + own_token));
  }

  /// Returns after a clean stop. After any other it ends the process, since a destructor could hang.
  void obey(const ServerSignals& signals) {
    while (signals.next() == SIGHUP) reload();
    tell("stopping; running jobs have " + format_duration(drain_) +
         " to end, and a second signal stops at once");
    const std::jthread impatience{[&](const std::stop_token& over) {
      if (signals.await_stop(over)) jobs_.shutdown({.deadline = 250ms, .drain = 0s});
    }};
    // The scheduler drains for half its deadline at most. The page stays up meanwhile.
    const StopReport report =
        jobs_.shutdown({.deadline = drain_ + std::max(drain_, grace_ + 3s), .drain = drain_});
    if (report.stragglers.empty() && report.saved) return;
    deployment_.kill_all();
    for (const JobChange& job : report.stragglers) tell("killed job " + job.id.str() + " (" + job.kind + ")");
    if (!report.saved) tell("the store did not take the last outcomes; those jobs count as interrupted");
    server_->stop();
    _exit(exit_failed);
  }

 private:
  void deploy(const command::JobsFile& file) {
    deployment_.apply(file);
    for (const command::JobDefinition& job : file.jobs) {
      grace_ = std::max(grace_, job.kind.command.grace);
      for (const command::StepDefinition& step : job.steps)
        grace_ = std::max(grace_, step.kind.command.grace);
    }
  }

  void reload() {
    std::optional<command::JobsFile> file;
    try {
      if (options_.file == "-") throw Error{"standard input cannot be read again"};
      file = load_own_jobs(options_.file);
      deploy(*file);
      tell("reloaded " + jobs_in(*file));
      return;
    } catch (const command::InvalidFile& invalid) {
      tell_lines(invalid.lines());
    } catch (const std::exception& error) {
      tell(error.what());
    }
    tell(file ? "reloaded in part only; send SIGHUP again" : "not reloaded; the old jobs stay in force");
  }

  void log_end(const JobChange& change) const {
    if (change.state == JobState::succeeded) {
      if (!options_.quiet) tell("job " + change.id.str() + " (" + change.kind + ") succeeded");
    } else if (has_ended(change.state)) {
      for (const JobSummary& job : jobs_.summaries({change.id})) tell(status_line(job));
    }
  }

  const ServeOptions& options_;
  Duration drain_;
  /// The longest of any command.
  Duration grace_{};
  Runtime runtime_{{.max_threads = command::Guard::capacity + 64}};
  Scheduler jobs_;
  command::Deployment deployment_{jobs_};
  std::optional<Server> server_;
  Subscription journal_;
};

}  // namespace

int serve(const Common& common, const ServeOptions& options) {
  const command::JobsFile file = load_own_jobs(options.file);
  const ServerSignals signals;
  Service service{common, options, file};
  service.obey(signals);
  // All is saved. Closing a SQLite store folds its journal into the one file, but is not worth a hang.
  std::thread{[] {
    std::this_thread::sleep_for(1s);
    _exit(exit_done);
  }}.detach();
  return exit_done;
}

}  // namespace taskwell::cli
