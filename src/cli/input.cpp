#include "cli/input.hpp"

#include <unistd.h>

#include "command/files.hpp"

namespace taskwell::cli {

std::string read_input(const std::string& path) {
  try {
    if (path == "-") return command::read_all(STDIN_FILENO, command::largest_file, "standard input");
    return command::read_file(path, command::largest_file);
  } catch (const Error& error) {
    throw InvalidArgument{error.what()};
  }
}

command::JobsFile load_jobs_file(const std::string& path) {
  return command::parse_jobs_file(read_input(path), path, command::Account::current());
}

JobId parse_id(std::string_view text) {
  if (const std::optional<JobId> id = JobId::parse(trim(text))) return *id;
  throw InvalidArgument{in_quotes(text) + " is not a job's id; taskwell jobs lists them"};
}

Duration duration_option(std::string_view option, std::string_view text) {
  return read_option(option, [text] { return parse_duration(text); });
}

}  // namespace taskwell::cli
