#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/records/job_info.hpp>
#include <taskwell/records/request.hpp>

// The scheduler's untyped side, on which the templates rest. Payloads are JSON text.

namespace taskwell {

class Context;

namespace detail {

class Engine;

/// What a running attempt offers to its Context. Thread-safe.
class JobServices {
 public:
  [[nodiscard]] virtual JobId id() const = 0;
  [[nodiscard]] virtual int number() const = 0;
  [[nodiscard]] virtual const JobOrigin& origin() const = 0;
  [[nodiscard]] virtual std::vector<std::string> results_of(std::string_view kind) = 0;
  [[nodiscard]] virtual std::string last_checkpoint() = 0;
  virtual void checkpoint(std::string value) = 0;
  virtual void report(std::string value) = 0;
  virtual void add_child(std::string_view kind, std::string args, const ChildOptions& options) = 0;
  /// Makes the job a workflow of these steps when the attempt succeeds.
  virtual void expand(std::vector<Step> steps) = 0;
  virtual void emit(std::string_view event, std::string payload) = 0;
  [[nodiscard]] virtual std::filesystem::path output_file(std::string_view name) = 0;

 protected:
  ~JobServices() = default;
};

/// Marks an InvalidArgument that came from the job's own arguments or result, not from its handler.
struct BadPayload {
  Reason reason;
  std::string message;
};

/// A kind's handler and its options.
struct Handler {
  std::string kind;
  std::function<std::string(Context&, std::string_view args)> run;
  /// Throws for arguments that cannot be read. Gives them as their type writes them, if it can.
  std::function<std::string(std::string_view args)> check;
  std::function<bool(std::string_view args)> ready;
  std::function<std::optional<Duration>(int, std::string_view)> retry;
  std::string pool;
  int priority = 0;
  std::optional<Duration> timeout;
  int max_attempts = 1;
  Backoff backoff;
  bool run_once = false;
  std::string description;
  std::string example;
};

/// Is given a job's result, or the exception that stands for its end.
using ResultListener = std::function<void(std::string_view result, const std::exception_ptr& error)>;
/// Is given a new job's id, or the exception that refused it.
using EnqueueListener = std::function<void(JobId id, const std::exception_ptr& error)>;

}  // namespace detail
}  // namespace taskwell
