#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <taskwell/records/options.hpp>

namespace taskwell {

using Json = nlohmann::json;

/// The arguments of a kind that has none.
struct NoArgs {
  friend void to_json(Json& json, const NoArgs& /*args*/) { json = Json::object(); }
  friend void from_json(const Json& /*json*/, NoArgs& /*args*/) {}
};

/// A stable name tied to argument and result types that nlohmann/json converts; the result may be void.
/// It does not own the name. `Kind<Json, Json>{name}` serves where types are not known.
template <class Args = NoArgs, class Result = void>
class Kind {
 public:
  constexpr explicit Kind(std::string_view name) : name_(name) {}
  [[nodiscard]] constexpr std::string_view name() const { return name_; }

 private:
  std::string_view name_;
};

/// Gives the pause before the next attempt, or nothing to fail for good. It is given the number of
/// failed attempts so far and the last one's error.
using RetryRule = std::function<std::optional<Duration>(int failures, std::string_view error)>;

template <class Args>
struct KindOptions {
  /// By default "jobs", with a limit of 32.
  PoolName pool{};
  /// For a job whose own is 0, when it is enqueued by a process that handles the kind or has validated it.
  int priority = 0;
  /// For each attempt.
  std::optional<Duration> timeout{};
  int max_attempts = 1;
  Backoff backoff{};
  /// In place of `max_attempts` and `backoff`, where a job does not set its own.
  RetryRule retry{};
  /// A crash or a shutdown in mid-run uses an attempt, instead of running the job again for free.
  bool run_once = false;
  /// A job of this kind waits while this is false. It is asked again every second, and on
  /// `Scheduler::recheck`; it must be quick.
  std::function<bool(const Args&)> ready{};
  /// Refuses arguments by throwing. It runs before each attempt and in `Scheduler::validate`.
  std::function<void(const Args&)> check{};
  std::string description{};
  /// The dashboard makes its form from this. By default, `Args{}`.
  std::optional<Args> example{};
};

}  // namespace taskwell
