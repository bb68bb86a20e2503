#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/jobs/kind.hpp>

namespace taskwell {

class Context;
class Scheduler;

namespace command {
class Runner;
}

/// A program to run as a job. A job's arguments reach it through its environment only; docs/commands.md
/// lists the variables.
struct Command {
  /// The program and its arguments. A name without a slash is looked up in the command's own PATH.
  std::vector<std::string> argv{};
  /// Added to what it inherits. No variable whose name begins with `TASKWELL_` is inherited.
  std::map<std::string, std::string> env{};
  /// By default, this process's.
  std::filesystem::path folder{};
  /// Its standard input.
  std::string input{};
  /// The time from TERM to KILL.
  Duration grace = std::chrono::seconds{10};
  /// When false, it gets only `env` and the job's own variables.
  bool inherit_env = true;
  /// Spares what it has started in the background, when it exits without having been stopped.
  bool keep_background = false;
};

/// A command that runs `script` in `/bin/sh`.
[[nodiscard]] Command shell(std::string script);

/// Runs commands for a scheduler, each in a process group of its own, which ends with the job or with this
/// process. Thread-safe. Handlers stay in force after it is destroyed.
///
/// It needs `/bin/sh`, and a process that neither ignores SIGCHLD nor waits for children it did not start.
class Commands {
 public:
  /// Notes the environment as it is now, and declares the pool "commands" (limit 64) if nobody has.
  explicit Commands(Scheduler& jobs);

  /// Runs jobs of `kind` as `command`: always run-once, and by default in the pool "commands". Arguments
  /// beyond 100 KiB are refused.
  void handle(std::string_view kind, Command command, KindOptions<Json> options = {}) const;

  /// Runs `command` from a handler of your own, with its output and progress going to `ctx`. Gives what
  /// it wrote to `$TASKWELL_RESULT`, or else `{"exit_status": 0}`. Throws FailureWithResult when it
  /// fails, unless `ctx` was asked to stop, and Error when it cannot be started.
  Json run(Context& ctx, const Command& command, const Json& args = Json::object()) const;

 private:
  Scheduler* jobs_;
  std::shared_ptr<command::Runner> runner_;
};

}  // namespace taskwell
