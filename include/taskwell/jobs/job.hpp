#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <taskwell/detail/codec.hpp>
#include <taskwell/detail/job_services.hpp>
#include <taskwell/runtime.hpp>

namespace taskwell {
namespace detail {

/// The part of Job that does not depend on the result's type.
class JobHandle {
 public:
  JobHandle() = default;
  JobHandle(std::weak_ptr<Engine> engine, JobId id) : engine_(std::move(engine)), id_(id) {}

  [[nodiscard]] JobId id() const { return id_; }
  operator JobId() const { return id_; }

  /// The job as it is stored now. Throws Gone once it has been removed.
  [[nodiscard]] JobInfo info() const;
  /// See `Scheduler::cancel`.
  bool cancel() const;

 protected:
  void on_result(ResultListener listener) const;
  /// Where continuations of the result run.
  [[nodiscard]] Pool pool() const;

 private:
  [[nodiscard]] std::shared_ptr<Engine> engine() const;

  std::weak_ptr<Engine> engine_;
  JobId id_;
};

}  // namespace detail

/// A copyable handle to a stored job. Dropping it does nothing to the job. It may outlive its
/// scheduler; its calls then throw Unavailable.
template <class Result>
class Job : public detail::JobHandle {
 public:
  using JobHandle::JobHandle;

  /// Ready once the outcome is committed, by whichever process. `get()` throws JobFailed, Cancelled or
  /// Gone, or Unavailable when the scheduler is destroyed first.
  [[nodiscard]] Future<Result> result() const {
    auto promise = std::make_shared<Promise<Result>>(pool());
    Future<Result> future = promise->future();
    on_result([promise](std::string_view text, const std::exception_ptr& error) {
      try {
        if (error) std::rethrow_exception(error);
        if constexpr (std::is_void_v<Result>) {
          promise->set_value();
        } else {
          promise->set_value(detail::decode<Result>(text));
        }
      } catch (...) {
        promise->set_exception(std::current_exception());
        // The store has the failure on record, so it need not be logged as one that nobody saw.
        (void)promise->future().error();
      }
    });
    return future;
  }
};

}  // namespace taskwell
