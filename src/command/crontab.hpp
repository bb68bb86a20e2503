#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "command/problems.hpp"

namespace taskwell::command {

/// One job of a crontab, as cron understands it.
struct CronEntry {
  int line = 0;
  /// The comment lines right above it, without their `#`.
  std::vector<std::string> comments{};
  /// Five fields or a shorthand such as `@reboot`.
  std::string schedule{};
  /// False for a date that never comes, such as 31 February.
  bool fires = true;
  /// `CRON_TZ`, or empty.
  std::string zone{};
  /// Empty in a user's own crontab.
  std::string user{};
  std::string command{};
  /// What follows the first `%`.
  std::string input{};
  /// Those set above it.
  std::shared_ptr<const std::map<std::string, std::string>> variables{};
};

struct Crontab {
  std::vector<CronEntry> entries{};
  /// What carries over, but not exactly.
  std::vector<Problem> notes{};
  /// Lines that do not carry over.
  std::vector<Problem> errors{};
};

/// With `system`, entries have a user after their schedule. Throws InvalidFile only for a file that is not
/// text or is past a limit: 10,000 entries, or 200 variables of 32 KiB in all.
[[nodiscard]] Crontab parse_crontab(std::string_view text, std::string_view file, bool system);

struct ImportOptions {
  /// The zone of the cron daemon.
  std::string zone{};
  /// Begins every job's name.
  std::string prefix{};
};

/// A jobs file whose jobs run when and as cron ran them.
[[nodiscard]] std::string write_jobs_file(const Crontab& crontab, const ImportOptions& options);

}  // namespace taskwell::command
