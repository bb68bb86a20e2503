#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/command.hpp>
#include <taskwell/records/request.hpp>
#include <taskwell/records/trigger.hpp>

#include "command/account.hpp"
#include "command/problems.hpp"

namespace taskwell::command {

/// A command of a jobs file, with all that it inherits. Each is a kind.
struct CommandKind {
  /// `JOB`, `JOB.STEP` or `JOB.on_failure`.
  std::string name{};
  Command command{};
  std::string pool{};
  int priority = 0;
  std::optional<Duration> timeout{};
  int max_attempts = 1;
  Backoff backoff{};
};

struct StepDefinition {
  std::string name{};
  int line = 0;
  CommandKind kind{};
  std::vector<StepPrerequisite> after{};
};

struct JobDefinition {
  std::string name{};
  int line = 0;
  std::string description{};
  /// Empty when any user may run it.
  std::string user{};
  /// For a workflow, its command is empty.
  CommandKind kind{};
  std::vector<StepDefinition> steps{};
  /// The declared arguments with their defaults. Without any, all are accepted.
  Json args = Json::object();
  /// Empty when it has no source of firings.
  std::optional<TriggerOptions> trigger{};
  bool run_on_boot = false;
  std::optional<CommandKind> on_failure{};
};

struct JobsFile {
  /// As messages name it.
  std::string name{};
  std::map<std::string, std::size_t> pools{};
  /// In the file's order.
  std::vector<JobDefinition> jobs{};
};

/// Relative paths in `text` are relative to the folder of `path`. Throws InvalidFile with every problem.
[[nodiscard]] JobsFile parse_jobs_file(std::string_view text, const std::filesystem::path& path,
                                       const Account& account);

/// One problem for each job whose `user` is not `account`.
[[nodiscard]] std::vector<Problem> jobs_of_other_users(const JobsFile& file, const Account& account);

/// `given` completed from `declared`. Throws InvalidArgument for a name that is not declared, and for a
/// value of another type than its default, unless that is null.
[[nodiscard]] Json with_defaults(const Json& declared, const Json& given);

}  // namespace taskwell::command
