#include "model/firing.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include <taskwell/text.hpp>

namespace taskwell::model {
namespace {

using namespace std::chrono_literals;

// A firing is missed once it is a minute late, or five seconds late with the next one due as well, or when
// it lies more than a second inside downtime or a pause.
constexpr Duration late_alone = 1min;
constexpr Duration late_in_company = 5s;
constexpr Duration late_unattended = 1s;
constexpr std::size_t most_counted = 1000;
constexpr std::size_t stretches_kept = 8;

std::optional<Instant> next_firing(const Position& position, const Schedule& schedule, Instant after) {
  std::optional<Instant> next = schedule.next(after);
  for (const Interval& stretch : position.lived) {
    if (next > stretch.from && next <= stretch.to) next = schedule.next(stretch.to);
  }
  return next;
}

/// Past the limit the two nearest stretches become one, so that no firing is forgotten.
void live_through(std::vector<Interval>& lived, Interval added) {
  std::erase_if(lived, [&](const Interval& old) {
    if (old.to < added.from || old.from > added.to) return false;
    added = {std::min(old.from, added.from), std::max(old.to, added.to)};
    return true;
  });
  lived.insert(
      std::find_if(lived.begin(), lived.end(), [&](const Interval& old) { return old.from > added.to; }),
      added);
  if (lived.size() <= stretches_kept) return;
  auto nearest = lived.begin();
  for (auto at = lived.begin(); at + 1 != lived.end(); ++at) {
    if (at[1].from - at->to < nearest[1].from - nearest->to) nearest = at;
  }
  nearest[1].from = nearest->from;
  lived.erase(nearest);
}

/// A clock that was behind and has been put right has missed nothing from before what was lived through.
void return_to_present(Position& position, const Schedule& schedule, Instant now) {
  for (const Interval& stretch : position.lived) {
    if (position.next && *position.next < now - late_alone && *position.next <= stretch.from &&
        stretch.from < now) {
      position.reached = std::min(stretch.to, now);
      position.next = next_firing(position, schedule, stretch.to);
    }
  }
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

std::string write_intervals(const std::vector<Interval>& intervals) {
  std::string text;
  for (const auto& [from, to] : intervals) {
    text += fmt::format("{} {} ", from.time_since_epoch().count(), to.time_since_epoch().count());
  }
  return text;
}

std::vector<Interval> read_intervals(std::string_view text) {
  const auto take = [&] {
    Duration::rep count = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
    text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
    return Instant{Duration{count}};
  };
  std::vector<Interval> intervals;
  while (!text.empty()) intervals.push_back({take(), take()});
  return intervals;
}

Position first_position(const Schedule& schedule, Instant now) {
  return {.reached = now, .next = schedule.next(now)};
}

DueFirings advance(Position& position, const Schedule& schedule, const TriggerOptions& options, Instant now,
                   Instant attended) {
  DueFirings due;
  return_to_present(position, schedule, now);
  if (!position.next || *position.next > now) return due;
  const std::vector<Instant> all = firings(position, schedule, position.next, now, 2 * most_counted + 1);
  const bool overrun = all.size() > 2 * most_counted;
  const bool unattended = attended <= now && all.front() < attended - late_unattended;
  if (overrun || unattended || now - all.front() > (all.size() > 1 ? late_in_company : late_alone)) {
    const auto keep = static_cast<std::size_t>(options.missed == Missed::catch_up   ? options.catch_up
                                               : options.missed == Missed::run_once ? 1
                                                                                    : 0);
    if (overrun) {
      due.runs = last_firings(position, schedule, now, keep);
    } else {
      due.runs.assign(all.end() - static_cast<std::ptrdiff_t>(std::min(keep, all.size())), all.end());
    }
    if (!due.runs.empty()) live_through(position.lived, {due.runs.front() - 1ns, now});
  } else {
    due.runs = all;
    live_through(position.lived, {position.reached, now});
  }
  if (options.max_lateness) {
    std::erase_if(due.runs, [&](Instant at) { return now - at > *options.max_lateness; });
  }
  due.missed = static_cast<std::int64_t>(std::min(all.size() - due.runs.size(), most_counted));
  due.first_missed = all.front();
  position.reached = now;
  position.next = next_firing(position, schedule, now);
  return due;
}

void rewind(Position& position, const Schedule& schedule, Instant now) {
  if (position.reached - now <= least_step_back) return;
  position.reached = now;
  position.next = next_firing(position, schedule, now);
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
