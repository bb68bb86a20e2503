#pragma once

#include <optional>

#include "model/job.hpp"

namespace taskwell::model {

/// The time by which jobs age. It follows the wall clock, but believes a leap ahead only once that has
/// stood for a day, so that a clock set wrong for a while prunes nothing early.
struct TrustedTime {
  Instant time{};
  std::optional<Instant> doubted_since;

  /// `elapsed` is the monotonic time since the last call.
  void update(Instant now, Duration elapsed);
};

/// Chooses finished jobs to prune, when shown them oldest first.
class PruneRule {
 public:
  PruneRule(const Retention& retention, Instant trusted, Instant now, std::int64_t succeeded);

  bool take(JobState state, Instant finished_at);

  /// False when no job created at this time or later can be taken.
  [[nodiscard]] bool reaches(Instant created_at) const;

 private:
  Instant succeeded_before_;
  Instant failed_before_;
  Instant spared_from_;
  /// Later times were written while the clock was wrong.
  Instant future_;
  std::int64_t excess_;
};

/// How many finished jobs to look at in one transaction: few, so that other writers hardly wait, unless
/// jobs finish faster than they are pruned.
class PruneWindow {
 public:
  [[nodiscard]] int size() const { return size_; }
  /// After a round that began with `succeeded` jobs kept, and deleted `pruned`.
  void record(std::int64_t succeeded, std::size_t pruned);

 private:
  static constexpr int least = 5000;
  static constexpr int most = 80'000;

  int size_ = least;
  std::int64_t succeeded_ = 0;
};

}  // namespace taskwell::model
