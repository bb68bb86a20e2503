// One RRULE of RFC 5545. Times here are local readings in whole seconds.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schedule/node.hpp"

namespace taskwell::schedules {

inline constexpr std::int64_t seconds_per_day = 86'400;

enum class Frequency { secondly, minutely, hourly, daily, weekly, monthly, yearly };

struct NthWeekday {
  int nth;      // 0 for every such day, negative from the end
  int weekday;  // Sunday is 0
};

/// Lists are in ascending order; an empty one does not restrict. What the rule leaves to DTSTART is
/// filled in.
struct Rule {
  std::int64_t start = 0;
  Frequency frequency = Frequency::daily;
  std::int64_t interval = 1;
  std::optional<std::int64_t> count;
  std::string until;  // as written
  int week_start = 1;
  std::vector<int> seconds;
  std::vector<int> minutes;
  std::vector<int> hours;
  std::vector<NthWeekday> weekdays;
  std::vector<int> month_days;
  std::vector<int> year_days;
  std::vector<int> weeks;
  std::vector<int> months;
  std::vector<int> positions;
};

/// Reads the value of an RRULE line, in upper case.
Rule read_rule(std::string_view text, std::int64_t start);

/// The pattern alone, without its start and end.
std::string describe_rule(const Rule& rule);

/// The instances of a rule, whatever its start, COUNT and UNTIL.
class Expansion {
 public:
  Expansion() = default;
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  virtual ~Expansion() = default;

  /// The `n`th instance at or after `from`, counting from 1, or `never`. The cost grows with the days
  /// that pass, not with the instances.
  [[nodiscard]] virtual std::int64_t nth(std::int64_t from, std::int64_t n, Budget& budget) const = 0;
};

std::unique_ptr<const Expansion> expand(const Rule& rule, Budget& budget);

}  // namespace taskwell::schedules
