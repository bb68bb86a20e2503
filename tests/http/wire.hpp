#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <taskwell/http/message.hpp>

// Sockets, child processes and folders for tests. Whatever waits throws after a minute.

namespace taskwell::http::test {

/// A client's connection to a port on loopback.
class Wire {
 public:
  explicit Wire(int port);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  Wire& send(std::string_view bytes);
  /// Sends a request, and reads its answer.
  Response ask(const Request& request);
  /// Reads a head, and the body if it has a length.
  Response receive(bool head_only = false);
  /// Everything up to and including `marker`.
  std::string read_through(std::string_view marker);
  std::string read_to_end();

 private:
  bool read_more();

  int socket_;
  int port_;
  std::string input_;
};

[[nodiscard]] int free_port();

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

/// A child whose standard output and error we read. It is killed when this is destroyed.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const std::string& folder = ".");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  std::string read_line();
  std::string read_to_end();
  /// Sends `signal`, if it is not 0, and gives the exit status, or 128 plus the signal that ended it.
  int end(int signal = 0);

 private:
  pid_t pid_;
  int output_;
};

/// Waits for something that gives no signal.
void eventually(const std::function<bool()>& condition);

}  // namespace taskwell::http::test
