#include "command/linux.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include <taskwell/text.hpp>

namespace taskwell::command {
namespace {

namespace fs = std::filesystem;

/// The fields of /proc/PID/stat that follow the name, beginning with the state. None when it is unreadable.
std::vector<std::string> status_fields(const fs::path& process) {
  std::string line;
  std::getline(std::ifstream{process / "stat"}, line, '\0');
  std::istringstream fields{line.substr(line.rfind(')') + 1)};
  return {std::istream_iterator<std::string>{fields}, {}};
}

constexpr std::size_t state_field = 0;
constexpr std::size_t start_time_field = 19;

}  // namespace

Descriptor exit_notice(pid_t child) {
  return Descriptor{static_cast<int>(syscall(SYS_pidfd_open, child, 0))};
}

Descriptor memory_file(std::string_view text) {
  Descriptor file = opened(memfd_create("taskwell", MFD_CLOEXEC), "make a file in memory");
  write_all(file.get(), text, "a file in memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

void keep_only_standard_streams() noexcept {
  if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
  // Before Linux 5.11.
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 4096L);
  for (int number = STDERR_FILENO + 1; number < limit; ++number) fcntl(number, F_SETFD, FD_CLOEXEC);
}

bool group_is_alive(pid_t group) {
  if (kill(-group, 0) != 0) return false;
  std::error_code error;
  // A /proc that is missing, or is another PID namespace's, cannot tell the dead from the living.
  if (fs::read_symlink("/proc/self", error) != std::to_string(getpid())) return true;
  return std::any_of(fs::directory_iterator{"/proc", error}, {}, [group](const fs::directory_entry& entry) {
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process == 0 || getpgid(process) != group) return false;
    const std::vector<std::string> fields = status_fields(entry.path());
    return !fields.empty() && fields[state_field] != "Z";
  });
}

std::string boot_identity() {
  std::string identity{trim(read_file("/proc/sys/kernel/random/boot_id", 100))};
  const std::vector<std::string> init = status_fields("/proc/1");
  if (init.size() > start_time_field) identity += "-" + init[start_time_field];
  return identity;
}

std::string signal_name(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name != nullptr ? name : std::to_string(signal);
}

}  // namespace taskwell::command
