#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "command/jobs_file.hpp"
#include "command/toml.hpp"

// The keys of a jobs file: where each may stand, and what it means.

namespace taskwell::command {

/// A command as it is written: a script for the shell, or a program and its arguments.
struct CommandText {
  std::vector<std::string> words{};
  bool is_script = false;
};

/// What holds in one table. It begins as a copy of the settings around it.
struct Settings {
  /// All but its name and its `argv`.
  CommandKind kind{};
  std::vector<std::string> shell{"/bin/sh"};
  std::optional<CommandText> command{};
  std::optional<CommandText> on_failure{};
  /// Empty for the machine's; nothing after one that was refused.
  std::optional<std::string> zone{""};
  std::string user{};
  std::string description{};
  Json args = Json::object();
  TriggerOptions trigger{};
  bool run_on_boot = false;
  std::vector<StepPrerequisite> after{};
};

/// What keys are read against.
struct Surroundings {
  std::filesystem::path folder;
  Account account;
  std::set<std::string> pools{};
  std::set<std::string> jobs{};
  /// Those of the workflow that is being read.
  std::set<std::string> steps{};
  std::vector<Problem> problems{};

  /// Past a hundred, more problems would help nobody.
  [[nodiscard]] bool has_enough_problems() const { return problems.size() >= 100; }
};

enum Place : unsigned { at_top = 1, in_defaults = 2, in_job = 4, in_step = 8 };

/// Applies the keys of `table`, whose heading is `title`, and notes what is wrong with them. Tables of
/// tables, such as `steps`, are left to the caller.
void read_settings(const TomlValue& table, Place place, const std::string& title, Settings& settings,
                   Surroundings& around);

/// Whether it is 1 to 100 bytes, without control characters or blanks at its ends.
[[nodiscard]] bool is_name(const std::string& name);

/// Throws InvalidArgument unless `value` is an integer in the range.
[[nodiscard]] int whole_number(const TomlValue& value, int least, int most);

}  // namespace taskwell::command
