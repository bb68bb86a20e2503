#include "model/firing.hpp"

#include <algorithm>

#include <taskwell/text.hpp>

namespace taskwell::model {
namespace {

using namespace std::chrono_literals;

// A firing is missed once it is a minute late, or five seconds late with the next one due as well.
constexpr Duration late_alone = 1min;
constexpr Duration late_in_company = 5s;
constexpr std::size_t most_counted = 1000;

std::optional<Instant> next_firing(const Position& position, const Schedule& schedule, Instant after) {
  const std::optional<Instant> next = schedule.next(after);
  if (next > position.done.from && next <= position.done.to) return schedule.next(position.done.to);
  return next;
}

/// The firings from `first` up to `now`, and at most `limit` of them.
std::vector<Instant> firings(const Position& position, const Schedule& schedule, std::optional<Instant> first,
                             Instant now, std::size_t limit) {
  std::vector<Instant> found;
  for (auto at = first; at && *at <= now && found.size() < limit; at = next_firing(position, schedule, *at)) {
    found.push_back(*at);
  }
  return found;
}

/// The last `count` firings up to `now`, of which there are more than that. Bisects for where they begin.
std::vector<Instant> last_firings(const Position& position, const Schedule& schedule, Instant now,
                                  std::size_t count) {
  Instant too_early = *position.next - 1ns;
  Instant late_enough = now;
  std::vector<Instant> best;
  while (best.size() < count && late_enough - too_early > 1ns) {
    const Instant middle = too_early + (late_enough - too_early) / 2;
    auto found = firings(position, schedule, next_firing(position, schedule, middle), now, count + 1);
    if (found.size() > count) {
      too_early = middle;
    } else {
      late_enough = middle;
      best = std::move(found);
    }
  }
  return best;
}

}  // namespace

Position first_position(const Schedule& schedule, Instant now) {
  return {.reached = now, .next = schedule.next(now), .leap = {Instant{}, now}};
}

DueFirings advance(Position& position, const Schedule& schedule, const TriggerOptions& options, Instant now) {
  DueFirings due;
  if (!position.next || *position.next > now) return due;
  const Duration lateness = now - *position.next;
  const std::vector<Instant> all = firings(position, schedule, position.next, now, 2 * most_counted + 1);
  const bool overrun = all.size() > 2 * most_counted;
  if (overrun || lateness > (all.size() > 1 ? late_in_company : late_alone)) {
    const auto keep = static_cast<std::size_t>(options.missed == Missed::catch_up   ? options.catch_up
                                               : options.missed == Missed::run_once ? 1
                                                                                    : 0);
    if (overrun) {
      due.runs = last_firings(position, schedule, now, keep);
    } else {
      due.runs.assign(all.end() - static_cast<std::ptrdiff_t>(std::min(keep, all.size())), all.end());
    }
    position.leap = {position.reached, due.runs.empty() ? now : due.runs.front() - 1ns};
  } else {
    due.runs = all;
  }
  if (options.max_lateness)
    std::erase_if(due.runs, [&](Instant at) { return now - at > *options.max_lateness; });
  due.missed = static_cast<std::int64_t>(std::min(all.size() - due.runs.size(), most_counted));
  due.first_missed = all.front();
  position.reached = now;
  position.next = next_firing(position, schedule, now);
  return due;
}

bool rewind(Position& position, const Schedule& schedule, Instant now) {
  const Instant back_to = std::max(now, position.leap.from);
  if (position.leap.to - back_to <= late_alone) return false;
  position.done = {position.leap.to, position.reached};
  position.leap.to = back_to;
  position.reached = back_to;
  position.next = next_firing(position, schedule, back_to);
  return true;
}

OverlapStep on_overlap(Overlap overlap, std::int64_t unfinished) {
  if (unfinished == 0 || overlap == Overlap::allow) return OverlapStep::run;
  if (overlap == Overlap::cancel_previous) return OverlapStep::replace_previous;
  return overlap == Overlap::queue_one && unfinished == 1 ? OverlapStep::run_after_previous
                                                          : OverlapStep::skip;
}

std::string describe_sources(const TriggerOptions& options, const std::string& schedule) {
  std::string text = schedule;
  const auto add = [&](const std::string& source) { text += (text.empty() ? "" : "; or ") + source; };
  for (const std::string& event : options.on_event) add("on the event " + in_quotes(event));
  for (const std::string& kind : options.on_success) add("when " + in_quotes(kind) + " succeeds");
  for (const std::string& kind : options.on_failure) add("when " + in_quotes(kind) + " fails");
  for (const std::string& kind : options.on_end) add("when " + in_quotes(kind) + " ends");
  if (options.after_previous) add(format_duration(*options.after_previous) + " after its previous run");
  return text.empty() ? "only on request" : text;
}

}  // namespace taskwell::model
