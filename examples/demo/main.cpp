// A service with background jobs and a dashboard. It uses only Taskwell's public API.

#include <getopt.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "demo.hpp"

using namespace std::chrono_literals;

namespace {

constexpr const char* usage = R"(Usage: taskwell-demo [OPTION...]
  --db PATH_OR_URL     a SQLite file or a postgres:// URL (default: $TASKWELL_DB, or taskwell.db)
  --listen HOST:PORT   where the dashboard is served (default: 127.0.0.1:8080)
  --bare               start no triggers and no sample jobs

On a loopback address the demo needs no token, unless TASKWELL_TOKEN gives one.
TASKWELL_READ_TOKEN gives a second token, which can only look.
)";

std::string environment(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

struct Settings {
  std::string db = environment("TASKWELL_DB", "taskwell.db");
  std::string listen = "127.0.0.1:8080";
  bool bare = false;
  bool help = false;
};

Settings read_settings(int argc, char** argv) {
  const std::array<option, 5> options{{{"db", required_argument, nullptr, 'd'},
                                       {"listen", required_argument, nullptr, 'l'},
                                       {"bare", no_argument, nullptr, 'b'},
                                       {"help", no_argument, nullptr, 'h'}}};
  Settings settings;
  for (int found = 0; (found = getopt_long(argc, argv, "h", options.data(), nullptr)) != -1;) {
    if (found == 'd') settings.db = optarg;
    if (found == 'l') settings.listen = optarg;
    if (found == 'b') settings.bare = true;
    if (found == 'h') settings.help = true;
    if (found == '?') throw tw::InvalidArgument{"see --help"};
  }
  if (optind < argc) throw tw::InvalidArgument{"unexpected " + tw::in_quotes(argv[optind]) + "; see --help"};
  return settings;
}

/// Holds back SIGINT and SIGTERM for `sigwait`. Threads inherit this, so it comes before any is started.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

/// A task in memory: it is listed while it runs, and never stored.
void refresh_cache(tw::Context& ctx) {
  ctx.set_total(20);
  while (ctx.done() < 20 && ctx.sleep_for(200ms)) ctx.advance(1, "shard " + std::to_string(ctx.done() + 1));
}

void run(const Settings& settings) {
  const sigset_t stop_signals = block_stop_signals();

  tw::Runtime runtime;
  const tw::Pool cpu = runtime.pool("cpu", {.limit = 2});
  const tw::Pool io = runtime.pool("io", {.limit = 16});
  const tw::Pool files = runtime.pool("io.files", {.limit = 4});  // counts against "io" too

  tw::Scheduler jobs{runtime, settings.db};
  handle_primes(jobs, cpu);
  handle_count_files(jobs, files, std::filesystem::current_path());
  handle_tour(jobs);

  tw::Server server{jobs,
                    {.listen = settings.listen,
                     .access = {.read_only_token = environment("TASKWELL_READ_TOKEN"), .open = true},
                     .raise_file_limit = true}};
  jobs.start();

  std::optional<tw::Recurring> cache;
  if (!settings.bare) {
    start_tour(jobs);
    cache = runtime.every(io, tw::every(5s), refresh_cache, {.name = "refresh-cache"});
  }
  std::cout << "Taskwell's demo is at " << server.link() << '\n' << std::flush;

  int received = 0;
  sigwait(&stop_signals, &received);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // a second signal ends the process at once

  // Running jobs are put back, and start again with the next run of the demo.
  server.stop();
  const tw::StopReport report = jobs.shutdown({.deadline = 10s, .drain = 0s});
  for (const tw::JobChange& job : report.stragglers) {
    std::cerr << "job " << job.id.str() << " (" << job.kind << ") did not stop in time\n";
  }
  // The destructors would wait for those jobs, or for the store.
  if (!report.stragglers.empty() || !report.saved) std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Settings settings = read_settings(argc, argv);
    if (settings.help) {
      std::cout << usage;
    } else {
      run(settings);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "taskwell-demo: " << error.what() << '\n';
    return dynamic_cast<const tw::InvalidArgument*>(&error) != nullptr ? 2 : 1;
  }
}
