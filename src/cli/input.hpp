#pragma once

#include <string>
#include <string_view>

#include <taskwell/records/state.hpp>
#include <taskwell/text.hpp>

#include "command/jobs_file.hpp"

// What the user gives on the command line. All of it throws InvalidArgument.

namespace taskwell::cli {

/// The contents of a file, or of standard input for `-`.
[[nodiscard]] std::string read_input(const std::string& path);
[[nodiscard]] command::JobsFile load_jobs_file(const std::string& path);
[[nodiscard]] JobId parse_id(std::string_view text);

/// Gives what `read` does, and names `option` in its error.
template <class Read>
auto read_option(std::string_view option, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw InvalidArgument{std::string{option} + ": " + error.what()};
  }
}

[[nodiscard]] Duration duration_option(std::string_view option, std::string_view text);

}  // namespace taskwell::cli
