#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/civil.hpp"

namespace taskwell::schedules {

/// An IANA time zone as a table of offsets. Each is loaded once and lasts as long as the process.
class Zone {
 public:
  /// A stretch of time with one offset. Spans lie side by side in memory, in order, and cover all time.
  struct Span {
    Millis start;
    Millis end;  // the next span's start
    Millis offset;
  };

  Zone(std::string name, std::vector<Span> spans);

  /// The zone with this name in any letter case, or the machine's for an empty name. Throws
  /// InvalidArgument for an unknown one.
  static const Zone& named(std::string_view name);

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] const Span* span_at(Millis time) const {
    const Span* span = &spans_[index_[(std::clamp(time, earliest, latest) - earliest) >> index_shift]];
    while (time < span->start) --span;
    while (time >= span->end) ++span;
    return span;
  }

  /// The first instant at which the clocks have reached the reading `local`.
  [[nodiscard]] Millis instant_of(Millis local) const { return reach(span_at(local - 2 * one_day), local); }

  /// The next firing of a wall-clock schedule, whose first reading at or after a given one is
  /// `first_from`. Skipped readings fire at the end of the gap, and repeated ones on the first pass.
  template <class FirstFrom>
  [[nodiscard]] Millis next_by_wall_clock(Millis after, FirstFrom first_from) const {
    const Span* span = span_at(after);
    Millis reached = after + span->offset;
    if (span != spans_.data()) reached = std::max(reached, span->start - 1 + span[-1].offset);
    const Millis local = first_from(reached + 1);
    return local == never ? never : reach(span, local);
  }

  /// The next instant whose reading matches: twice in a repeated interval, never in a gap.
  template <class FirstFrom>
  [[nodiscard]] Millis next_by_real_time(Millis after, FirstFrom first_from) const {
    Millis searched = never;  // no reading matches from `searched` until `local`
    Millis local = never;
    for (const Span* span = span_at(after + 1);; ++span) {
      const Millis from = std::max(after + 1, span->start) + span->offset;
      if (from < searched || from > local) {
        searched = from;
        local = first_from(from);
      }
      if (local != never && local - span->offset < span->end) return local - span->offset;
      if (span->end == never) return never;
    }
  }

 private:
  static Millis reach(const Span* span, Millis local) {
    while (local - span->offset >= span->end) ++span;
    return std::max(local - span->offset, span->start);
  }

  static constexpr int index_shift = 34;  // about 200 days

  std::string name_;
  std::vector<Span> spans_;
  std::vector<std::uint16_t> index_;  // the span at each step since `earliest`
};

/// A zone, or when there is none the machine's, which is then looked up only if it is needed.
inline const Zone& or_local(const Zone* zone) { return zone != nullptr ? *zone : Zone::named({}); }

}  // namespace taskwell::schedules
