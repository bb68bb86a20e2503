#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include <taskwell/time.hpp>

#include "command/spawn.hpp"

namespace taskwell::command {

struct ProcessOptions {
  /// The time from TERM to KILL.
  Duration grace{};
  /// Leaves the rest of the group alone when the child exits without having been stopped.
  bool keep_background = false;
  std::stop_token stop{};
  /// Receives standard output and error as they come, in pieces of any size.
  std::function<void(std::string_view)> on_output{};
};

struct Exit {
  int status = 0;
  /// The signal that killed it, or 0.
  int signal = 0;
  /// It was still running when the stop came.
  bool stopped = false;
  /// It exited by itself and left processes in its group, which were ended.
  bool left_processes = false;
};

/// Runs a child until it exits, whoever still holds its output, and then ends the rest of its group. That
/// also happens when `on_output` throws. Sets the output streams of `launch`. Uses real time.
[[nodiscard]] Exit run_process(Launch launch, const ProcessOptions& options);

}  // namespace taskwell::command
