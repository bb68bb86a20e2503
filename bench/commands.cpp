// Times the `taskwell` program from outside, with default settings and a store on disk.
// Usage: bench_commands PROGRAM SCRATCH_FOLDER [rate | start | list]

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include <taskwell/scheduler.hpp>

#include "command/files.hpp"
#include "command/linux.hpp"
#include "command/spawn.hpp"

namespace {

namespace tw = taskwell;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using tw::command::Descriptor;
using Words = std::vector<std::string>;

constexpr int runs = 5000;

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

pid_t start(const Words& argv, std::array<int, 3> streams) {
  return tw::command::spawn({.argv = argv, .env = {"PATH=/usr/bin:/bin"}, .streams = streams});
}

void run(const Words& argv, int input = -1) {
  int status = 0;
  waitpid(start(argv, {input, -1, -1}), &status, 0);
  if (status != 0) throw tw::Error{fmt::format("{} failed", fmt::join(argv, " "))};
}

/// A fresh working folder for as long as it lives.
struct Scratch {
  explicit Scratch(const fs::path& parent) : path(parent / fmt::format("commands-{}", getpid())) {
    create_directories(path);
    current_path(path);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(path, ignored);
  }
  fs::path path;
};

/// `taskwell serve jobs.toml`, ready once this is made. Its messages go to a file, as a service's would.
class Served {
 public:
  explicit Served(const std::string& program) {
    const Descriptor log{open("serve.log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
    pid_ = start({program, "serve", "jobs.toml", "--listen", "127.0.0.1:0"}, {-1, -1, log.get()});
    while (tw::command::read_file("serve.log", 1U << 20U).find("serving ") == std::string::npos) {
      if (waitpid(pid_, nullptr, WNOHANG) != 0)
        throw tw::Error{tw::command::read_file("serve.log", 1U << 20U)};
      std::this_thread::sleep_for(500us);
    }
  }
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() {
    kill(pid_, SIGTERM);
    tw::command::reap(pid_);
  }

  [[nodiscard]] double resident_megabytes() const {
    double size = 0;
    double resident = 0;
    std::ifstream{fmt::format("/proc/{}/statm", pid_)} >> size >> resident;
    return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
  }

 private:
  pid_t pid_ = 0;
};

/// From before another process enqueues the jobs until it sees every outcome committed.
double taskwell_seconds(const std::string& program, const Words& command, int concurrency) {
  std::ofstream{"jobs.toml"} << fmt::format("pools.commands = {}\njobs.work.command = {}\n", concurrency,
                                            tw::Json(command).dump());
  const Served server{program};
  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, "taskwell.db"};
  return seconds_for([&] {
    jobs.enqueue_many(tw::Kind<>{"work"}, std::vector<tw::NoArgs>(runs));
    while (jobs.counts().unfinished() > 0) std::this_thread::sleep_for(10ms);
    if (jobs.counts().succeeded != runs) throw tw::Error{"not every command succeeded"};
  });
}

double xargs_seconds(const Words& command, int concurrency) {
  std::string lines;
  for (int i = 0; i < runs; ++i) lines += "x\n";
  const Descriptor input = tw::command::memory_file(lines);
  Words argv{"xargs", "-P", std::to_string(concurrency), "-n", "1"};
  argv.insert(argv.end(), command.begin(), command.end());
  return seconds_for([&] { run(argv, input.get()); });
}

void rate(const std::string& program, const fs::path& scratch) {
  fmt::print("{} commands, a second (median of 3; target 80% of xargs -P)\n", runs);
  const std::vector<std::pair<Words, int>> cases{
      {{"true"}, 2}, {{"true"}, 4}, {{"true"}, 8}, {{"true"}, 64}, {{"sh", "-c", "echo hello"}, 8}};
  for (const auto& [command, concurrency] : cases) {
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < 3; ++round) {
      const Scratch folder{scratch};
      ours.push_back(runs / taskwell_seconds(program, command, concurrency));
      theirs.push_back(runs / xargs_seconds(command, concurrency));
    }
    fmt::print("  {:<18} {:>2} at once   taskwell {:6.0f}   xargs {:6.0f}   {:3.0f}%\n",
               fmt::to_string(fmt::join(command, " ")), concurrency, median(ours), median(theirs),
               100 * median(ours) / median(theirs));
    std::fflush(stdout);
  }
}

void start_up(const std::string& program, const fs::path& scratch) {
  fmt::print("serve (median of 5; targets: ready in 100 ms, idle under 20 MB)\n");
  for (const int count : {20, 200}) {
    std::array<std::vector<double>, 2> times;
    double memory = 0;
    for (int round = 0; round < 5; ++round) {
      const Scratch folder{scratch};
      std::string file = "defaults.on_failure = 'true'\n";
      for (int i = 0; i < count; ++i) {
        file += fmt::format("jobs.job{} = {{ command = 'true', schedule = '{} 3 1 1 *' }}\n", i, i % 60);
      }
      std::ofstream{"jobs.toml"} << file;
      for (std::vector<double>& time : times) {
        std::optional<Served> server;
        time.push_back(1000 * seconds_for([&] { server.emplace(program); }));
        if (round > 0) continue;
        std::this_thread::sleep_for(1s);
        memory = std::max(memory, server->resident_megabytes());
      }
    }
    fmt::print("  {:>3} jobs with alerts   new store {:4.0f} ms   restart {:4.0f} ms   idle {:.1f} MB\n",
               count, median(times[0]), median(times[1]), memory);
  }
}

void listing(const std::string& program, const fs::path& scratch) {
  const Scratch folder{scratch};
  {
    tw::Runtime runtime;
    tw::Scheduler jobs{runtime, "taskwell.db"};
    const tw::Kind<> done{"done"};
    jobs.enqueue(tw::Kind<>{"rare"}, {}, {.name = "needle"});
    jobs.handle(done, [](tw::Context&, tw::NoArgs) {});
    jobs.enqueue_many(done, std::vector<tw::NoArgs>(1'000'000));
    jobs.start();
    while (jobs.counts().unfinished() > 1) std::this_thread::sleep_for(50ms);
  }
  fmt::print("taskwell jobs on a million jobs (median of 9; target 50 ms)\n");
  for (Words argv : {Words{}, Words{"--state", "failed"}, Words{"--kind", "rare"}, Words{"--search", "need"},
                     Words{"--limit", "1000", "--json"}}) {
    const std::string label = fmt::format("jobs {}", fmt::join(argv, " "));
    argv.insert(argv.begin(), {program, "jobs"});
    std::vector<double> times(9);
    for (double& time : times) time = 1000 * seconds_for([&] { run(argv); });
    fmt::print("  {:<26} {:6.1f} ms\n", label, median(times));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    fmt::print(stderr, "Usage: bench_commands PROGRAM SCRATCH_FOLDER [rate | start | list]\n");
    return 2;
  }
  const std::string program = fs::absolute(argv[1]);
  const fs::path scratch = fs::absolute(argv[2]);
  const auto wanted = [&](std::string_view part) { return argc == 3 || argv[3] == part; };
  try {
    if (wanted("rate")) rate(program, scratch);
    if (wanted("start")) start_up(program, scratch);
    if (wanted("list")) listing(program, scratch);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
