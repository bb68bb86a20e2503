#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <taskwell/time.hpp>

namespace taskwell {

class JobId;
struct ChildOptions;
struct JobOrigin;
template <class Args, class Result>
class Kind;

namespace detail {

class JobServices;

/// Ties a Context to the attempt that it serves.
class JobLink {
 public:
  virtual void log(std::string_view text) = 0;
  virtual JobServices& services() = 0;

 protected:
  ~JobLink() = default;
};

}  // namespace detail

/// The part of `Context` that only a job's handler has. Outside a job each call throws Error, except
/// `in_job`. These calls need <taskwell/scheduler.hpp>.
class JobAccess {
 public:
  [[nodiscard]] bool in_job() const noexcept { return link_ != nullptr; }
  [[nodiscard]] JobId job_id() const;
  /// 1 for the first attempt.
  [[nodiscard]] int attempt() const;
  /// What started the job: its trigger, its planned time, its event.
  [[nodiscard]] const JobOrigin& origin() const;

  /// The result of the one succeeded prerequisite of this kind. Throws NotFound when there is none
  /// and Conflict when there are several.
  template <class Args, class Result>
  [[nodiscard]] Result result_of(const Kind<Args, Result>& kind) const;
  /// The results of all succeeded prerequisites of this kind, oldest first.
  template <class Args, class Result>
  [[nodiscard]] std::vector<Result> results_of(const Kind<Args, Result>& kind) const;
  /// The payload of the event that started the job, if one did.
  template <class T>
  [[nodiscard]] std::optional<T> event_payload() const;

  /// Stores `value` for later attempts. It is on disk when this returns.
  template <class T>
  void checkpoint(const T& value);
  /// The latest checkpoint of this or an earlier attempt.
  template <class T>
  [[nodiscard]] std::optional<T> last_checkpoint() const;

  /// Shows `value` beside the job's progress. Only the latest is kept; at most 64 KiB.
  template <class T>
  void report(const T& value);

  /// Adds a job that is committed with this attempt's success. This job's dependants wait for it too.
  template <class Args, class Result>
  void add_child(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args);
  template <class Args, class Result>
  void add_child(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args,
                 const ChildOptions& options);
  /// Emits an event that is committed with this attempt's success.
  void emit(std::string_view event);
  template <class T>
  void emit(std::string_view event, const T& payload);

  /// Where to write a large result. The file is published when the job succeeds, and removed with it.
  [[nodiscard]] std::filesystem::path output_file(std::string_view name);

  // For the scheduler.
  [[nodiscard]] detail::JobLink* job_link() const noexcept { return link_; }
  void set_job_link(detail::JobLink* link) noexcept { link_ = link; }

 private:
  [[nodiscard]] detail::JobServices& services() const;

  detail::JobLink* link_ = nullptr;
};

}  // namespace taskwell
