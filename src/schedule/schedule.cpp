#include <taskwell/schedule.hpp>

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell {

using namespace schedules;

namespace {

/// FNV-1a, then mixed so that similar names lie far apart. Stored triggers rely on it never changing.
std::uint64_t seed_of(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  hash = (hash ^ (hash >> 32U)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32U);
}

/// `preferred`, with the values that it lacks taken from `other`.
Binding merged(const Binding& preferred, const Binding& other) {
  return {preferred.seed ? preferred.seed : other.seed, preferred.start ? preferred.start : other.start};
}

/// Starts and searches `root` once, so that a schedule too costly to run is refused when it is defined.
void rehearse(const Node& root, Budget& budget) {
  constexpr Millis some_time = day_of({2030, 1, 1}) * one_day;
  Budget search{steps_to_search};
  static_cast<void>(root.bound({.start = some_time}, budget)->next(some_time, search));
}

const Zone* zone_or(std::string_view name, const Zone* otherwise) {
  return name.empty() ? otherwise : &Zone::named(name);
}

Moment moment_of(Instant instant, Millis (*round)(Instant)) {
  // Rounding the clock's very last instant up would overflow.
  return moment_at(instant > to_instant(latest) ? never : round(instant));
}

}  // namespace

Schedule Definition::finish(Definition draft, Budget& budget) {
  draft.text = draft.root->phrase(Style::text).with_zone(Style::text);
  check_length(draft.text);
  draft.root = draft.root->bound({}, budget);
  draft.root->check(budget);
  if (!draft.root->traits().has_custom) rehearse(*draft.root, budget);
  draft.root = draft.root->bound(draft.binding, budget);
  if (draft.root->traits().zone != nullptr) draft.zone = draft.root->traits().zone;
  return Schedule{std::make_shared<const Definition>(std::move(draft))};
}

Schedule Definition::finish(Definition draft) {
  Budget budget{steps_to_define};
  return finish(std::move(draft), budget);
}

Schedule Definition::with(const Binding& added) const {
  Budget budget{steps_to_define};
  return Schedule{std::make_shared<const Definition>(
      Definition{root->bound(added, budget), zone, merged(added, binding), text})};
}

Schedule::Schedule(std::shared_ptr<const Definition> definition) : definition_{std::move(definition)} {}

std::optional<Instant> Schedule::next(Instant after) const {
  Budget budget{steps_to_search};
  const Millis found =
      definition_->root->next(floor_millis(std::max(after, to_instant(earliest - 1))), budget);
  if (found == never) return std::nullopt;
  return to_instant(found);
}

std::string Schedule::text() const { return definition_->text; }

std::string Schedule::describe() const {
  std::string out = definition_->root->phrase(Style::english).with_zone(Style::english);
  const std::size_t initial = out.find_first_not_of('(');
  return out.replace(initial, 1, upper(out.substr(initial, 1)));
}

std::string Schedule::zone() const { return or_local(definition_->zone).name(); }

Schedule Schedule::repeat(std::int64_t times, Duration gap) const {
  return definition_->with(make_repeat(definition_->root, times, gap));
}

Schedule Schedule::between(Instant start, Instant end) const {
  return definition_->with(
      make_between(definition_->root, moment_of(start, ceil_millis), moment_of(end, floor_millis)));
}

Schedule Schedule::from(Instant start) const {
  return definition_->with(make_from(definition_->root, moment_of(start, ceil_millis)));
}

Schedule Schedule::until(Instant end) const {
  return definition_->with(make_until(definition_->root, moment_of(end, floor_millis)));
}

Schedule Schedule::first(std::int64_t count) const {
  return definition_->with(make_first(definition_->root, count));
}

Schedule Schedule::only(std::string_view times, std::string_view zone) const {
  return definition_->with(make_only(definition_->root, times, zone_or(zone, definition_->zone)));
}

Schedule Schedule::except(std::string_view times, std::string_view zone) const {
  return definition_->with(make_except(definition_->root, times, zone_or(zone, definition_->zone)));
}

Schedule Schedule::except(const std::vector<std::chrono::year_month_day>& holidays,
                          std::string_view zone) const {
  if (holidays.empty()) return *this;
  std::string dates;
  for (const std::chrono::year_month_day& date : holidays) {
    dates += fmt::format("{}{:04}-{:02}-{:02}", dates.empty() ? "" : ",", static_cast<int>(date.year()),
                         static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  }
  return except(dates, zone);
}

Schedule Schedule::shift(Duration offset) const {
  return definition_->with(make_shift(definition_->root, offset));
}

Schedule Schedule::jitter(Duration limit) const {
  return definition_->with(make_jitter(definition_->root, limit));
}

Schedule Schedule::seeded(std::string_view trigger_name) const {
  return definition_->with(Binding{.seed = seed_of(trigger_name)});
}

Schedule Schedule::starting(Instant defined_at) const {
  return definition_->with(Binding{.start = floor_millis(std::max(defined_at, to_instant(earliest - 1)))});
}

Schedule Schedule::operator|(const Schedule& other) const {
  const Definition& left = *definition_;
  const Definition& right = *other.definition_;
  return Definition::finish(
      {make_union({left.root, right.root}), left.zone != nullptr ? left.zone : right.zone});
}

bool Schedule::operator==(const Schedule& other) const {
  return definition_->text == other.definition_->text;
}

Schedule ScheduleRegistry::add(std::string_view name, Function next) {
  std::string key = lower(name);
  Schedule schedule = Definition::finish({make_custom(key, std::move(next))});
  schedules_.insert_or_assign(std::move(key), schedule);
  return schedule;
}

Schedule ScheduleRegistry::get(std::string_view name) const {
  if (const auto found = schedules_.find(lower(name)); found != schedules_.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(schedules_.size());
  for (const auto& entry : schedules_) known.push_back(entry.first);
  throw NotFound{
      fmt::format("no custom schedule {} is registered{}", in_quotes(name), did_you_mean(name, known))};
}

Schedule cron(std::string_view expression, std::string_view zone) {
  return parse_schedule(expression, {.zone = std::string{zone}});
}

Schedule every(Duration interval) { return Definition::finish({make_every(interval)}); }

Schedule at(Instant instant) { return Definition::finish({make_at(moment_of(instant, ceil_millis))}); }

}  // namespace taskwell
