#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "http/views.hpp"

namespace taskwell::http {

/// The recent samples behind the overview's charts.
class History {
 public:
  static constexpr std::chrono::seconds step{2};
  static constexpr std::size_t length = 450;

  /// Rates go by `steady`, so that a jump of the wall clock does not distort them.
  void add(Instant now, SteadyTime steady, const Stats& stats);

  /// How long the queued and running jobs take at the rate of the last half minute.
  [[nodiscard]] std::optional<double> drain_seconds(const Counts& counts) const;

  friend void write(JsonWriter& out, const History& history);

 private:
  struct Sample {
    SteadyTime steady;
    Stats stats;
  };

  std::deque<Sample> samples_;
  /// The wall time of the last sample, from which the others' are counted back.
  Instant now_{};
};

}  // namespace taskwell::http
