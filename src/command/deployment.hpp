#pragma once

#include <memory>
#include <set>
#include <string>

#include "command/jobs_file.hpp"

namespace taskwell::command {

/// Keeps a scheduler's pools, kinds and triggers as a jobs file says. Not thread-safe, except `kill_all`.
class Deployment {
 public:
  explicit Deployment(Scheduler& jobs);

  /// Declares all that `file` has, and withdraws what only the previous one had. Running jobs go on.
  /// After an exception it can be called again.
  void apply(const JobsFile& file);
  /// Starts the jobs with `run_on_boot` that this machine has not started since it booted.
  void start_boot_jobs(const JobsFile& file);
  /// Kills every running command.
  void kill_all() const;

 private:
  struct Names {
    std::set<std::string> kinds;
    std::set<std::string> steps;
    std::set<std::string> triggers;
  };

  void declare_pools(const JobsFile& file);
  void declare_workflow(const JobDefinition& job);
  void declare_triggers(const JobDefinition& job);
  void withdraw_the_rest(const Names& kept);

  Scheduler& jobs_;
  std::shared_ptr<Runner> runner_;
  Names declared_;
};

}  // namespace taskwell::command
