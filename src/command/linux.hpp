#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "command/files.hpp"

// All that commands need and only Linux has.

namespace taskwell::command {

/// Becomes readable when the child exits. Empty where the kernel or a sandbox does not offer that.
[[nodiscard]] Descriptor exit_notice(pid_t child);

/// A nameless file in memory that holds `text`, positioned at its start.
[[nodiscard]] Descriptor memory_file(std::string_view text);

/// Lets no descriptor but the standard streams survive an exec. Async-signal-safe.
void keep_only_standard_streams() noexcept;

/// Whether the group has a process that has not exited. One that merely awaits reaping has.
[[nodiscard]] bool group_is_alive(pid_t group);

/// Differs after each boot of the machine and each start of the container.
[[nodiscard]] std::string boot_identity();

/// "TERM" for SIGTERM.
[[nodiscard]] std::string signal_name(int signal);

}  // namespace taskwell::command
