#include "command/guard.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>

#include <taskwell/error.hpp>

#include "command/linux.hpp"
#include "command/spawn.hpp"

namespace taskwell::command {
namespace {

/// A line of the table: a process id, which has at most seven digits, or spaces. It is written as one word.
using Row = std::array<char, sizeof(std::uint64_t)>;
constexpr Row empty_row{' ', ' ', ' ', ' ', ' ', ' ', ' ', '\n'};
constexpr std::size_t table_size = Guard::capacity * sizeof(Row);

std::atomic_ref<std::uint64_t> word_at(char* table, std::size_t row) {
  return std::atomic_ref{reinterpret_cast<std::uint64_t*>(table)[row]};
}

/// A shell is a small program that every system has; a fork of this process would pin all its memory.
/// Its standard input is the pipe, and its standard error the table.
constexpr const char* helper_script = R"(trap '' HUP INT QUIT TERM
exec 3<&2 2>/dev/null
read -r nothing
while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&3
rm -rf -- "$1")";

}  // namespace

Guard::Guard() {
  std::string blank;
  for (std::size_t row = 0; row < capacity; ++row) blank.append(empty_row.data(), empty_row.size());
  const Descriptor table = memory_file(blank);
  void* const memory = mmap(nullptr, table_size, PROT_READ | PROT_WRITE, MAP_SHARED, table.get(), 0);
  if (memory == MAP_FAILED) throw_system_error("map the table of commands", errno);
  table_ = {static_cast<char*>(memory), [](char* start) { munmap(start, table_size); }};

  Pipe lifeline;
  std::string folder = absolute(std::filesystem::temp_directory_path()) / "taskwell-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw_system_error("make the temporary folder " + folder, errno);
  folder_ = folder;
  helper_ = spawn({.argv = {"/bin/sh", "-c", helper_script, "guard", folder},
                   .env = {"PATH=/usr/bin:/bin"},
                   .folder = "/",
                   .streams = {lifeline.reader.get(), -1, table.get()}});
  lifeline_ = std::move(lifeline.writer);
}

Guard::~Guard() {
  // No command is left. Closing the pipe would not do: a fork of this process may hold it too.
  kill(helper_, SIGKILL);
  reap(helper_);
  std::error_code ignored;
  remove_all(folder_, ignored);
}

bool Guard::works() const {
  siginfo_t exit{};
  struct stat folder{};
  return waitid(P_PID, static_cast<id_t>(helper_), &exit, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         exit.si_pid == 0 && lstat(folder_.c_str(), &folder) == 0 && folder.st_uid == geteuid();
}

void Guard::kill_all() const {
  for (std::size_t index = 0; index < capacity; ++index) {
    const auto row = std::bit_cast<Row>(word_at(table_.get(), index).load());
    pid_t group = 0;
    std::from_chars(row.begin(), row.end(), group);
    if (group > 1) kill(-group, SIGKILL);
  }
}

GroupRecord::GroupRecord(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {
  const std::scoped_lock lock{guard_->mutex_};
  serial_ = ++guard_->records_made_;
  if (!guard_->free_rows_.empty()) {
    row_ = guard_->free_rows_.back();
    guard_->free_rows_.pop_back();
  } else if (guard_->rows_used_ < Guard::capacity) {
    row_ = guard_->rows_used_++;
  } else {
    throw Refused{"at most " + std::to_string(Guard::capacity) + " commands can run at once"};
  }
}

GroupRecord::~GroupRecord() {
  set(0);
  const std::scoped_lock lock{guard_->mutex_};
  guard_->free_rows_.push_back(row_);
}

void GroupRecord::set(pid_t group) noexcept {
  Row row = empty_row;
  if (group != 0) std::to_chars(row.begin(), row.end() - 1, group);
  word_at(guard_->table_.get(), row_).store(std::bit_cast<std::uint64_t>(row));
}

std::filesystem::path GroupRecord::file(std::string_view suffix) const {
  return guard_->folder_ / (std::to_string(serial_) + std::string{suffix});
}

}  // namespace taskwell::command
