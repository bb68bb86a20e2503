#pragma once

#include <string>
#include <utility>

#include <taskwell/error.hpp>
#include <taskwell/records/state.hpp>
#include <taskwell/time.hpp>

namespace taskwell {

/// Thrown by a handler to fail for good, whatever attempts are left.
class PermanentFailure : public Error {
 public:
  using Error::Error;
};

/// Thrown by a handler to fail like any other exception, and keep `result` (JSON text) with the job.
class FailureWithResult : public Error {
 public:
  FailureWithResult(const std::string& message, std::string result)
      : Error(message), result_(std::move(result)) {}
  [[nodiscard]] const std::string& result() const { return result_; }

 private:
  std::string result_;
};

/// Thrown by a handler to run again after `pause`, without using an attempt.
class Snooze : public Error {
 public:
  explicit Snooze(Duration pause) : Error("snoozed for " + format_duration(pause)), pause_(pause) {}
  [[nodiscard]] Duration pause() const { return pause_; }

 private:
  Duration pause_;
};

/// What `Job::result().get()` throws for a failed job; for a cancelled one it throws Cancelled.
/// `what()` is the job's error.
class JobFailed : public Error {
 public:
  JobFailed(JobId id, Reason reason, const std::string& error) : Error(error), id_(id), reason_(reason) {}
  [[nodiscard]] JobId id() const { return id_; }
  [[nodiscard]] Reason reason() const { return reason_; }

 private:
  JobId id_;
  Reason reason_;
};

}  // namespace taskwell
