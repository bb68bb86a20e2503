#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "command/files.hpp"
#include "command/sandbox.hpp"

namespace taskwell::command::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

struct Outcome {
  /// 128 and the signal's number for a process that was killed.
  int status = 0;
  std::string out;
  std::string err;

  [[nodiscard]] Json json() const { return Json::parse(out); }
};

/// A process whose output is kept. It is killed if it outlives this.
class Child {
 public:
  Child(const Words& argv, const std::filesystem::path& folder, const Words& env, std::string_view input);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  [[nodiscard]] bool has_exited();
  /// Waits until its standard error has `text`. Throws if it exits first.
  void await_message(std::string_view text);
  void signal(int number) const;
  Outcome wait();

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t pid_;
  std::optional<int> status_;
};

/// Runs the real program in a folder of its own, with a small environment.
class Program : public ::testing::Test {
 protected:
  /// Any program; the word "taskwell" stands for the one under test.
  [[nodiscard]] std::unique_ptr<Child> start(Words argv, std::string_view input = {}) const;
  Outcome taskwell(Words arguments, std::string_view input = {}) const;

  /// Starts a server of `file` on a free loopback port, after the words of `launcher`, and waits until it
  /// is ready. Sets `url` and `token`.
  [[nodiscard]] std::unique_ptr<Child> serve(const std::string& file = "jobs.toml", const Words& options = {},
                                             Words launcher = {});
  /// The body and then a line with the status, from the latest server.
  [[nodiscard]] std::string request(const std::string& path, const Words& curl_options = {}) const;

  /// Gives the job's id.
  std::string enqueue(Words arguments) const;
  [[nodiscard]] Json job(const std::string& id) const { return taskwell({"show", id, "--json"}).json(); }
  /// The job once it has ended.
  [[nodiscard]] Json ended(const std::string& id) const;
  [[nodiscard]] Json jobs_of(const std::string& kind) const;

  Sandbox box;
  Words env{"PATH=/usr/bin:/bin", "TZ=Europe/Lisbon", "HOME=" + box.path.string(),
            "TMPDIR=" + box.path.string()};
  std::string url;
  std::string token;
};

}  // namespace taskwell::command::test
