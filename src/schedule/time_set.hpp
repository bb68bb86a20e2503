#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/civil.hpp"

namespace taskwell::schedules {

/// Half-open ranges of numbers, kept in order and apart.
class Ranges {
 public:
  struct Range {
    std::int64_t start;
    std::int64_t end;
  };

  Ranges() = default;
  explicit Ranges(std::vector<Range> ranges);

  /// The range that holds `value` or else the first after it; `{never, never}` if there is none.
  [[nodiscard]] Range from(std::int64_t value) const;
  [[nodiscard]] bool empty() const { return ranges_.empty(); }

 private:
  std::vector<Range> ranges_;
};

/// The local times named by `only` and `except`: some windows on some days.
class TimeSet {
 public:
  /// Whether a reading is in the set, and a later reading until which that is sure to stay so.
  struct Stretch {
    bool inside;
    Millis until;
  };

  /// Reads `weekdays`, `12-25,2027-03-26`, `22:00-06:00` or `mon-fri 09:00-17:00`.
  TimeSet(std::string_view text, std::string_view keyword);

  [[nodiscard]] Stretch at(Millis local) const;
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& english() const { return english_; }

 private:
  class Reader;

  [[nodiscard]] bool has_day(Day day) const;

  std::bitset<7> weekdays_;
  std::bitset<13 * 32> yearly_;  // at 32 * month + day
  Ranges dates_;
  Ranges windows_;  // since the midnight of the day on which they open; empty means all day
  std::string text_;
  std::string english_;
};

}  // namespace taskwell::schedules
