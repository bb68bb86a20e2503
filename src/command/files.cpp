#include "command/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

namespace taskwell::command {

void Descriptor::close() noexcept {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Descriptor opened(int number, std::string_view doing) {
  if (number < 0) throw_system_error(doing, errno);
  Descriptor descriptor{number};
  if (number > STDERR_FILENO) return descriptor;
  return opened(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), doing);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe", errno);
  reader = opened(ends[0], "make a pipe");
  writer = opened(ends[1], "make a pipe");
}

void throw_system_error(std::string_view doing, int error) {
  throw Error{"cannot " + printable(doing) + ": " + std::generic_category().message(error)};
}

std::string read_all(int descriptor, std::size_t limit, std::string_view name) {
  std::string text;
  std::array<char, 16384> buffer{};
  while (const ssize_t size = read(descriptor, buffer.data(), buffer.size())) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw_system_error("read " + std::string{name}, errno);
    text.append(buffer.data(), static_cast<std::size_t>(size));
    if (text.size() > limit) {
      throw LimitExceeded{printable(name) + " is larger than the limit of " + std::to_string(limit) +
                          " bytes"};
    }
  }
  return text;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const std::string doing = "read " + path.string();
  return read_all(opened(open(path.c_str(), O_RDONLY | O_CLOEXEC), doing).get(), limit, path.native());
}

void write_all(int descriptor, std::string_view text, std::string_view name) {
  while (!text.empty()) {
    const ssize_t size = write(descriptor, text.data(), text.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw_system_error("write " + std::string{name}, errno);
    text.remove_prefix(static_cast<std::size_t>(size));
  }
}

void write_new_file(const std::filesystem::path& path, std::string_view text, unsigned mode) {
  const std::string doing = "create " + path.string();
  const Descriptor file = opened(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), doing);
  write_all(file.get(), text, path.native());
}

}  // namespace taskwell::command
