#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <taskwell/command.hpp>

#include "command/variables.hpp"

namespace taskwell::command {

class Guard;

inline constexpr std::string_view default_pool = "commands";
inline constexpr std::size_t default_pool_limit = 64;

/// Throws InvalidArgument for a command that could not be started as it is written.
void check_command(const Command& command);

/// `options` as a kind that runs a command needs them.
[[nodiscard]] KindOptions<Json> command_options(KindOptions<Json> options);

/// Runs commands as the bodies of jobs. Thread-safe.
class Runner {
 public:
  /// A result of more than `max_result` bytes fails its job.
  explicit Runner(std::size_t max_result);

  /// See `Commands::run`.
  Json run(Context& ctx, const Command& command, const Inputs& inputs);
  /// Kills the group of every running command.
  void kill_all();

 private:
  [[nodiscard]] std::shared_ptr<Guard> working_guard();

  std::size_t max_result_;
  /// `NAME=value` for all of this process's environment that a command may see.
  std::vector<std::string> inherited_;
  std::mutex mutex_;
  std::shared_ptr<Guard> guard_;
};

}  // namespace taskwell::command
