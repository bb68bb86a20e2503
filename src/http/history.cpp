#include "http/history.hpp"

#include <algorithm>
#include <cmath>

namespace taskwell::http {
namespace {

double seconds(Duration span) { return std::chrono::duration<double>{span}.count(); }

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

std::int64_t finished(const Totals& totals) { return totals.succeeded + totals.failed + totals.cancelled; }

}  // namespace

void History::add(Instant now, SteadyTime steady, const Stats& stats) {
  now_ = now;
  samples_.push_back({steady, stats});
  if (samples_.size() > length + 1) samples_.pop_front();
}

std::optional<double> History::drain_seconds(const Counts& counts) const {
  const std::int64_t left = counts.queued + counts.running;
  if (left == 0) return 0;
  if (samples_.size() < 2) return std::nullopt;
  // Time in which there was nothing to do says nothing about the rate.
  auto first = samples_.end() - 2;
  while (first != samples_.begin() && samples_.end() - first <= 15 && first->stats.counts.queued > 0) --first;
  const std::int64_t done = finished(samples_.back().stats.totals) - finished(first->stats.totals);
  if (done <= 0) return std::nullopt;
  return static_cast<double>(left) * seconds(samples_.back().steady - first->steady) /
         static_cast<double>(done);
}

void write(JsonWriter& out, const History& history) {
  std::vector<double> time;
  std::vector<double> succeeded;
  std::vector<double> failed;
  std::vector<std::optional<double>> wait;
  std::vector<std::int64_t> queued;
  std::vector<std::int64_t> running;
  for (std::size_t i = 1; i < history.samples_.size(); ++i) {
    const auto& [steady, stats] = history.samples_[i];
    const Totals& before = history.samples_[i - 1].stats.totals;
    const double span = seconds(steady - history.samples_[i - 1].steady);
    const auto attempts = static_cast<double>(stats.totals.attempts - before.attempts);
    time.push_back(
        rounded(seconds(history.now_.time_since_epoch() - (history.samples_.back().steady - steady))));
    succeeded.push_back(rounded(static_cast<double>(stats.totals.succeeded - before.succeeded) / span));
    failed.push_back(rounded(static_cast<double>(stats.totals.failed - before.failed) / span));
    wait.emplace_back();
    if (attempts > 0) wait.back() = rounded((stats.totals.wait_seconds - before.wait_seconds) / attempts);
    queued.push_back(stats.counts.queued);
    running.push_back(stats.counts.running);
  }
  out.value([&] {
    out("time", time)("succeeded", succeeded)("failed", failed)("wait_seconds", wait);
    out("queued", queued)("running", running);
  });
}

}  // namespace taskwell::http
