#pragma once

#include <filesystem>
#include <string>

namespace taskwell::command {

/// The user that this process runs as.
struct Account {
  /// The number, for a user that has no name.
  std::string name;
  std::string id;
  /// `$HOME`, or else the one on record.
  std::filesystem::path home;

  [[nodiscard]] static Account current();
};

}  // namespace taskwell::command
