#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace taskwell::command {

class GroupRecord;

struct Launch {
  /// The first is the program; without a slash, it is looked up in the PATH of `env`.
  std::vector<std::string> argv{};
  /// Each is `NAME=value`.
  std::vector<const char*> env{};
  std::filesystem::path folder{};
  /// Standard input, output and error; -1 for /dev/null.
  std::array<int, 3> streams{-1, -1, -1};
  /// Where the child notes its group before the program starts.
  GroupRecord* record = nullptr;
};

/// Starts a child in a session of its own, with default signal handling and no other descriptors than its
/// three streams. The caller reaps it. Throws Error when the folder or the program is unusable.
[[nodiscard]] pid_t spawn(Launch launch);

/// Waits for a child to exit, and discards its status.
void reap(pid_t child) noexcept;

}  // namespace taskwell::command
