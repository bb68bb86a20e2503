#pragma once

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <thread>

#include <gtest/gtest.h>

// For tests that run real processes, which no manual clock can move.

namespace taskwell::command::test {

inline std::string contents(const std::filesystem::path& path) {
  std::string text;
  std::ifstream file{path, std::ios::binary};
  for (char letter = 0; file.get(letter);) text += letter;
  return text;
}

/// Polls until `condition` holds. False after a time that only a hang takes.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{90};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

/// False also for a process that has exited and awaits reaping.
inline bool is_running(pid_t process) {
  const std::string status = contents("/proc/" + std::to_string(process) + "/stat");
  return !status.empty() && status.at(status.rfind(')') + 2) != 'Z';
}

inline ::testing::AssertionResult has(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos)
    return ::testing::AssertionSuccess() << "found in:\n" << text;
  return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text.substr(0, 4000);
}

/// A temporary folder.
class Sandbox {
 public:
  Sandbox() {
    std::string name = canonical(std::filesystem::temp_directory_path()) / "taskwell test XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot make " + name};
    path = name;
  }
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  void write(const std::string& name, std::string_view text) const {
    create_directories((path / name).parent_path());
    std::ofstream{path / name, std::ios::binary} << text;
  }
  void write_script(const std::string& name, std::string_view text) const {
    write(name, text);
    permissions(path / name, std::filesystem::perms::owner_all);
  }
  [[nodiscard]] std::string read(const std::string& name) const { return contents(path / name); }
  [[nodiscard]] bool exists(const std::string& name) const { return std::filesystem::exists(path / name); }

  /// The file's contents, once they end in a line end.
  [[nodiscard]] std::string await(const std::string& name) const {
    std::string text;
    if (!eventually([&] { return (text = read(name)).ends_with('\n'); })) {
      throw std::runtime_error{"nothing wrote " + name};
    }
    return text;
  }
  [[nodiscard]] pid_t await_pid(const std::string& name) const { return std::stoi(await(name)); }

  std::filesystem::path path;
};

/// Shell text that waits until the test creates the file `go`, or removes the folder.
inline const std::string wait_for_go = R"(while [ ! -e go ] && [ -d "$PWD" ]; do sleep 0.02; done)";

}  // namespace taskwell::command::test
