#include "model/retention.hpp"

#include <algorithm>

namespace taskwell::model {
namespace {
constexpr std::chrono::hours drift{1};
}

void TrustedTime::update(Instant now, Duration elapsed) {
  const Instant expected = time + elapsed;
  const bool believable = time == Instant{} || now <= expected + drift ||
                          (doubted_since && now >= *doubted_since + std::chrono::days{1});
  time = believable ? now : expected;
  doubted_since = believable ? std::nullopt : std::optional{doubted_since.value_or(now)};
}

PruneRule::PruneRule(const Retention& retention, Instant trusted, Instant now, std::int64_t succeeded)
    : succeeded_before_(later(trusted, -retention.succeeded)),
      failed_before_(later(trusted, -retention.failed)),
      spared_from_(later(now, -retention.spare)),
      future_(now + drift),
      excess_(succeeded - retention.max_succeeded) {}

bool PruneRule::take(JobState state, Instant finished_at) {
  if (state != JobState::succeeded) return finished_at <= failed_before_;
  const bool young = finished_at > spared_from_ && finished_at <= future_;
  if (finished_at > succeeded_before_ && (excess_ <= 0 || young)) return false;
  --excess_;
  return true;
}

bool PruneRule::reaches(Instant created_at) const {
  return created_at <= std::max(succeeded_before_, failed_before_) || created_at > future_ ||
         (excess_ > 0 && created_at <= spared_from_);
}

void PruneWindow::record(std::int64_t succeeded, std::size_t pruned) {
  const bool busy = pruned >= static_cast<std::size_t>(size_) / 2;
  const bool losing = busy && succeeded_ != 0 && succeeded >= succeeded_;
  size_ = std::clamp(losing ? 2 * size_ : size_ - size_ / 8, least, most);
  succeeded_ = succeeded;
}

}  // namespace taskwell::model
