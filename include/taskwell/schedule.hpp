#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/time.hpp>

namespace taskwell {

namespace schedules {
struct Definition;
}

/// When something happens: a set of instants, to the millisecond, in the years 1900 to 2199.
/// An immutable value that is cheap to copy and safe to share between threads.
///
/// Whatever makes a schedule throws InvalidArgument for bad input or a result that can never fire, and
/// LimitExceeded past the limits in docs/schedules.md.
class Schedule {
 public:
  /// The first firing strictly after `after`, or nothing once the schedule has ended. The work is
  /// bounded: a search that would pass the bound throws LimitExceeded. What a custom schedule's
  /// function throws is passed on.
  [[nodiscard]] std::optional<Instant> next(Instant after) const;

  /// One line that `parse_schedule` reads back as the same schedule, whatever the machine's zone.
  [[nodiscard]] std::string text() const;

  /// Plain English: `At 09:00 on Monday to Friday (Europe/Berlin)`.
  [[nodiscard]] std::string describe() const;

  /// The zone in which to show firings: the first that the schedule depends on. For one that depends
  /// on none, such as `every 90s`, it is the zone given with it or else the machine's.
  [[nodiscard]] std::string zone() const;

  /// Each firing becomes `times` firings in all, `gap` apart in real time.
  [[nodiscard]] Schedule repeat(std::int64_t times, Duration gap) const;

  /// The firings from `start` to `end`, both included.
  [[nodiscard]] Schedule between(Instant start, Instant end) const;
  /// The firings at or after `start`. Directly on `every`, the intervals are counted from `start`.
  [[nodiscard]] Schedule from(Instant start) const;
  /// The firings up to and including `end`.
  [[nodiscard]] Schedule until(Instant end) const;

  /// The first `count` firings, counted from the schedule's own start (`at`, `from`, `between`,
  /// DTSTART). Without one they are counted from `starting`, and are not limited until that is called.
  [[nodiscard]] Schedule first(std::int64_t count) const;

  /// The firings within `times`: days, windows, or days and then windows, such as `weekdays`,
  /// `22:00-06:00` or `mon,thu 09:00-17:00`. They are read in `zone`, by default the schedule's.
  [[nodiscard]] Schedule only(std::string_view times, std::string_view zone = {}) const;
  /// The firings outside `times`, which is written as for `only`.
  [[nodiscard]] Schedule except(std::string_view times, std::string_view zone = {}) const;
  /// The firings on other days than `holidays`.
  [[nodiscard]] Schedule except(const std::vector<std::chrono::year_month_day>& holidays,
                                std::string_view zone = {}) const;

  /// Every firing moved by `offset` of real time, which may be negative.
  [[nodiscard]] Schedule shift(Duration offset) const;

  /// Every firing delayed by one amount below `limit`, which `seeded` chooses. Until then it is zero.
  [[nodiscard]] Schedule jitter(Duration limit) const;

  /// Fixes the jitter for a trigger: the same name gives the same delay on every machine.
  /// `text()` does not change.
  [[nodiscard]] Schedule seeded(std::string_view trigger_name) const;

  /// Makes a `first` with no start of its own count the firings after `defined_at`.
  /// `text()` does not change.
  [[nodiscard]] Schedule starting(Instant defined_at) const;

  /// The union: fires when either does, and once when both do.
  [[nodiscard]] Schedule operator|(const Schedule& other) const;

  /// Whether both have the same `text()`.
  [[nodiscard]] bool operator==(const Schedule& other) const;

 private:
  friend struct schedules::Definition;
  explicit Schedule(std::shared_ptr<const schedules::Definition> definition);

  std::shared_ptr<const schedules::Definition> definition_;
};

/// Users' own schedules by name. In text, one is written `custom NAME`.
class ScheduleRegistry {
 public:
  /// Gives the first firing strictly after `after`, or nothing when there is none. It must be pure,
  /// quick and callable from any thread.
  using Function = std::function<std::optional<Instant>(Instant after)>;

  /// Registers `next` under `name` (letters in any case, digits, `_`, `-` and `.`), in place of any
  /// earlier function of that name. Schedules made before keep the function that they had.
  Schedule add(std::string_view name, Function next);

  /// The schedule registered under `name`. Throws NotFound.
  [[nodiscard]] Schedule get(std::string_view name) const;

 private:
  std::map<std::string, Schedule> schedules_;
};

struct ScheduleOptions {
  /// The IANA zone for text that names none. Empty means the machine's.
  std::string zone{};
  /// Where `custom NAME` is looked up. It need not outlive the call.
  const ScheduleRegistry* custom = nullptr;
};

/// Reads any schedule text; see docs/schedules.md. Throws InvalidArgument with the field and the cause,
/// or NotFound for a custom schedule that is not registered.
[[nodiscard]] Schedule parse_schedule(std::string_view text, const ScheduleOptions& options = {});

/// A cron expression, or any other schedule text, in `zone`. An empty `zone` is the machine's.
[[nodiscard]] Schedule cron(std::string_view expression, std::string_view zone = {});

/// Fires at every multiple of `interval` of real time since 1970-01-01T00:00:00Z.
[[nodiscard]] Schedule every(Duration interval);

/// Fires once, at `instant` rounded up to a whole millisecond.
[[nodiscard]] Schedule at(Instant instant);

}  // namespace taskwell
