// Whatever is imported from a crontab is a valid jobs file with the same commands.

#include "command/crontab.hpp"

#include <cstdint>

#include "command/jobs_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace command = taskwell::command;
  command::Crontab crontab;
  try {
    crontab = command::parse_crontab({reinterpret_cast<const char*>(data), size}, "crontab", size % 2 == 0);
  } catch (const command::InvalidFile&) {
    return 0;
  }
  const command::JobsFile file =
      command::parse_jobs_file(write_jobs_file(crontab, {.zone = "UTC"}), "/jobs.toml", {.home = "/"});
  if (file.jobs.size() != crontab.entries.size()) __builtin_trap();
  for (std::size_t i = 0; i < file.jobs.size(); ++i) {
    const taskwell::Command& read = file.jobs[i].kind.command;
    const command::CronEntry& entry = crontab.entries[i];
    if (read.argv.back() != entry.command || read.input != entry.input) __builtin_trap();
  }
  return 0;
}
