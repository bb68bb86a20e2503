#pragma once

#include <cstdint>
#include <string>

namespace taskwell::store::sqlite {

/// Numbered marks in a file, which the kernel removes when their process dies. Any number of holders may
/// have one mark. These are Linux's open file description locks, so two objects in one process differ.
class LockFile {
 public:
  /// Makes the file with the owner and permissions of `like`. Throws Unavailable.
  LockFile(const std::string& path, const std::string& like);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  bool hold(std::int64_t mark);
  void release(std::int64_t mark);
  /// Whether another object holds it. True when that cannot be learnt.
  [[nodiscard]] bool held_elsewhere(std::int64_t mark) const;

 private:
  int descriptor_;
};

}  // namespace taskwell::store::sqlite
