#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include <taskwell/time.hpp>

namespace taskwell {

/// `waiting` is for a delay, a prerequisite or a promise; `queued` is for a slot.
enum class TaskState { waiting, queued, running, succeeded, failed, cancelled };

[[nodiscard]] std::string_view to_string(TaskState state);

/// How far a piece of work had come at one moment.
struct Progress {
  std::int64_t done = 0;
  std::optional<std::int64_t> total{};
  /// From 0 to 100, once there is a total. A total of 0 is 100.
  std::optional<double> percent{};
  std::string last_item{};
  /// When the work last reported anything, or else when it started.
  Instant heartbeat{};
  /// Units a second, averaged since the start.
  double rate = 0;
  std::optional<Duration> remaining{};
  /// Silent for longer than its `max_silence`.
  bool stalled = false;
  /// Still running a grace period after it was asked to stop.
  bool unresponsive = false;
  /// Past its timeout or its soft deadline.
  bool overdue = false;
  TaskState state = TaskState::running;

  [[nodiscard]] bool ended() const noexcept { return state >= TaskState::succeeded; }
};

using ProgressObserver = std::function<void(const Progress&)>;

/// An observer always hears of the first sample, of a change of state, and of the final value.
struct ObserveOptions {
  /// The time between samples.
  Duration interval = std::chrono::milliseconds{100};
  /// Skips samples until the percentage has reached another multiple of this.
  double percent_step = 0;
};

/// `|>>>>>>>>>>__________|50%`: 20 cells, with `percent` held to 0..100.
[[nodiscard]] std::string progress_bar(double percent);

enum class ProgressStyle {
  /// `live` when the stream is a standard one on a terminal, `lines` otherwise.
  automatic,
  /// One line that is redrawn.
  live,
  /// One plain line for each update.
  lines,
};

/// An observer that draws progress on `out`, which must outlive it.
[[nodiscard]] ProgressObserver progress_printer(std::ostream& out, std::string_view label = {},
                                                ProgressStyle style = ProgressStyle::automatic);

}  // namespace taskwell
