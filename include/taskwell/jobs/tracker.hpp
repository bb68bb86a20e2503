#pragma once

#include <memory>
#include <optional>
#include <string>

#include <taskwell/detail/codec.hpp>
#include <taskwell/records/options.hpp>
#include <taskwell/runtime.hpp>

namespace taskwell {
namespace detail {
class Tracking;
}

struct TrackOptions {
  /// Shown where a job has its kind.
  std::string type = "tracked";
  /// Counted from the start.
  std::optional<Duration> deadline{};
  /// When false, passing the deadline is only noted in the log.
  bool stop_at_deadline = true;
  std::string triggered_by{};
  std::string owner{};
  /// Where `Scheduler::launch` runs the work; by default "jobs".
  PoolName pool{};
};

/// Shows work on the caller's own thread among the jobs, until it is destroyed. That records a success,
/// a failure when the scope is left by an exception, or a stop that the work saw.
class Tracker {
 public:
  explicit Tracker(std::unique_ptr<detail::Tracking> tracking);
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  [[nodiscard]] JobId id() const;
  /// For progress, the log and stop requests.
  [[nodiscard]] Context& context() const;
  Context* operator->() const { return &context(); }

  template <class T>
  void set_result(const T& value) {
    store_result(detail::encode(value));
  }
  /// Records a failure with this message when the tracker ends.
  void fail(std::string message);

 private:
  void store_result(std::string result);

  std::unique_ptr<detail::Tracking> tracking_;
};

}  // namespace taskwell
