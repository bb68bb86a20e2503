#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <taskwell/log.hpp>
#include <taskwell/time.hpp>

namespace taskwell::node {

/// What is wrong with the parts of a scheduler. Logs each problem when it begins and ends. Thread-safe.
class Problems {
 public:
  /// A problem that is not reported again within `lifetime` is no longer listed.
  Problems(LogSink log, Duration lifetime) : log_(std::move(log)), lifetime_(lifetime) {}

  void report(const std::string& activity, const std::string& cause);
  void clear(const std::string& activity);
  [[nodiscard]] std::vector<std::string> list() const;

 private:
  struct Problem {
    std::string text;
    SteadyTime at;
  };

  LogSink log_;
  Duration lifetime_;
  mutable std::mutex mutex_;
  std::map<std::string, Problem> problems_;
};

/// Timeouts, polls and measurements follow real time, whatever the runtime's clock does.
[[nodiscard]] inline SteadyTime real_now() { return std::chrono::steady_clock::now(); }

}  // namespace taskwell::node
