#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace taskwell::command {

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close() noexcept;

 private:
  int number_ = -1;
};

/// Owns what a system call has just opened, under a number above those of the standard streams. Throws
/// when the call failed.
[[nodiscard]] Descriptor opened(int number, std::string_view doing);

/// Neither end survives an exec.
struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

/// Throws an Error that says "cannot `doing`" and why.
[[noreturn]] void throw_system_error(std::string_view doing, int error);

/// Reads to the end. Throws LimitExceeded past `limit` bytes. `name` is for messages.
[[nodiscard]] std::string read_all(int descriptor, std::size_t limit, std::string_view name);
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t limit);

void write_all(int descriptor, std::string_view text, std::string_view name);
/// Throws when the file exists.
void write_new_file(const std::filesystem::path& path, std::string_view text, unsigned mode);

}  // namespace taskwell::command
