#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "command/files.hpp"

namespace taskwell::command {

/// A helper process that kills every running command's group, and removes their files, when this process
/// dies in any way. Thread-safe.
///
/// The helper sleeps on a pipe whose other end only this process holds, and then reads a table in shared
/// memory. Children enter themselves there before they exec, while they still hold the pipe too, so none
/// is missed, and a command costs the helper nothing.
class Guard {
 public:
  /// The most commands that run at once.
  static constexpr std::size_t capacity = 4096;

  Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  /// False once someone has killed the helper or removed its folder.
  [[nodiscard]] bool works() const;
  /// Kills every recorded group now.
  void kill_all() const;

 private:
  friend class GroupRecord;

  std::filesystem::path folder_;
  Descriptor lifeline_;
  pid_t helper_ = 0;
  std::shared_ptr<char> table_;

  std::mutex mutex_;
  std::vector<std::size_t> free_rows_;
  std::size_t rows_used_ = 0;
  std::uint64_t records_made_ = 0;
};

/// One command's row in a guard's table.
class GroupRecord {
 public:
  /// Throws Refused when the table is full.
  explicit GroupRecord(std::shared_ptr<Guard> guard);
  GroupRecord(const GroupRecord&) = delete;
  GroupRecord& operator=(const GroupRecord&) = delete;
  ~GroupRecord();

  /// 0 clears it. Async-signal-safe.
  void set(pid_t group) noexcept;
  /// A fresh path in a folder that only this user can read.
  [[nodiscard]] std::filesystem::path file(std::string_view suffix) const;

 private:
  std::shared_ptr<Guard> guard_;
  std::size_t row_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace taskwell::command
