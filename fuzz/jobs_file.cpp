// Any text is a jobs file, or is refused with its problems.

#include <cstdint>

#include "command/jobs_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace command = taskwell::command;
  try {
    (void)command::parse_jobs_file({reinterpret_cast<const char*>(data), size}, "/jobs.toml", {.home = "/"});
  } catch (const command::InvalidFile& file) {
    if (file.lines().empty()) __builtin_trap();
  }
  return 0;
}
