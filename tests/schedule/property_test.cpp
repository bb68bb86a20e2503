// Random schedules against walks that try every minute. The walks read zones with cctz directly and
// share no code with the library.
#include <random>
#include <set>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

using std::chrono::minutes;
using Minute = std::int64_t;  // since 1970
using Minutes = std::set<Minute>;

constexpr Minute day = 24 * 60;

Instant instant_at(Minute minute) { return Instant{minutes{minute}}; }

/// Monday is 0.
int weekday_of(cctz::civil_day date) { return static_cast<int>(cctz::get_weekday(date)); }

class Property : public testing::Test {
 protected:
  int pick(int min, int max) { return std::uniform_int_distribution{min, max}(random_); }

  /// Chooses a zone, and returns a time at which its clocks change.
  Minute pick_clock_change() {
    const std::array names{"Europe/Berlin",    "America/Santiago", "Australia/Lord_Howe", "America/Havana",
                           "Antarctica/Troll", "Africa/Cairo",     "Pacific/Chatham",     "America/Nuuk"};
    zone_name_ = names.at(pick(0, names.size() - 1));
    EXPECT_TRUE(cctz::load_time_zone(zone_name_, &zone_));
    cctz::time_zone::civil_transition change;
    EXPECT_TRUE(zone_.next_transition(instant_at(pick(55 * 365, 200 * 365) * day), &change));
    return zone_.lookup(change.to).trans.time_since_epoch() / minutes{1};
  }

  [[nodiscard]] cctz::civil_minute reading(Minute minute) const {
    return cctz::civil_minute{cctz::convert(instant_at(minute), zone_)};
  }

  /// From `start` to `end`, the minutes at which a clock that matches by `fits` fires.
  template <class Fits>
  Minutes walk(Minute start, Minute end, bool real_time, Fits fits) const {
    Minutes found;
    cctz::civil_minute reached = reading(start - 1);
    for (Minute minute = start; minute <= end; ++minute) {
      const cctz::civil_minute now = reading(minute);
      if (real_time && fits(now)) found.insert(minute);
      while (!real_time && reached < now) {
        if (fits(++reached)) found.insert(minute);
      }
    }
    return found;
  }

  /// Asks the schedule, and its text read back, from each firing and from random times between them.
  void expect_matches(const Schedule& schedule, const Minutes& expected, Minute start, Minute end) {
    const Schedule again = cron(schedule.text(), "Asia/Dubai");
    ASSERT_EQ(again.text(), schedule.text());
    ASSERT_EQ(again.describe(), schedule.describe());
    std::vector<Instant> questions;
    for (const Minute minute : expected) {
      if (minute >= start && minute < end) questions.push_back(instant_at(minute));
    }
    for (int i = 0; i < 40; ++i) {
      questions.push_back(instant_at(start) +
                          std::chrono::seconds{pick(0, static_cast<int>(end - start) * 60)});
    }
    for (const Instant after : questions) {
      const auto wanted = expected.upper_bound(after.time_since_epoch() / minutes{1});
      const std::optional<Instant> found = schedule.next(after);
      const bool right = wanted != expected.end() && *wanted <= end ? found == instant_at(*wanted)
                                                                    : !found || *found > instant_at(end);
      ASSERT_TRUE(right && again.next(after) == found)
          << schedule.text() << " after " << format_instant(after) << " gave "
          << (found ? format_instant(*found) : "nothing");
    }
    firings_seen_ += questions.size() - 40;
  }

  void TearDown() override { EXPECT_GT(firings_seen_, 1000) << "the random schedules hardly fire"; }

  struct Field {
    std::string text;
    std::set<int> values;

    [[nodiscard]] bool starred() const { return text.starts_with('*'); }
  };

  Field pick_field(int min, int max) {
    Field field;
    for (int items = pick(1, 3); items > 0; --items) {
      const bool star = pick(0, 3) == 0;
      const int first = star ? min : pick(min, max);
      const int last = star ? max : pick(first, max);
      const int step = pick(1, (max - min) / 3);
      field.text += (star ? "*" : fmt::format("{}-{}", first, last)) + fmt::format("/{},", step);
      for (int value = first; value <= last; value += step) field.values.insert(value);
    }
    field.text.pop_back();
    return field;
  }

  struct Model {
    Schedule schedule;
    Minutes firings;
  };

  /// A schedule that fires only within a few days of `centre`, with all of its firings.
  Model pick_model(Minute centre, int depth) {
    if (depth == 0) {
      const Minute start = centre - pick(0, 2 * day);
      const Minute end = centre + pick(0, 2 * day);
      const int interval = pick(7, 300);
      Model model{every(minutes{interval}).from(instant_at(start)).until(instant_at(end)), {}};
      for (Minute minute = start; minute <= end; minute += interval) model.firings.insert(minute);
      return model;
    }
    Model inner = pick_model(centre, depth - 1);
    try {
      return pick_combinator(inner, centre, depth);
    } catch (const InvalidArgument& error) {
      EXPECT_TRUE(last_built_.empty()) << inner.schedule.text() << ": " << error.what();
      return inner;
    }
  }

  /// Works out the firings in `last_built_` before it builds the schedule, which is refused if there are
  /// none.
  Model pick_combinator(const Model& inner, Minute centre, int depth) {
    const int kind = pick(0, 6);
    const std::optional<Model> other =
        kind == 0 ? std::optional{pick_model(centre, depth - 1)} : std::nullopt;
    const int count = pick(1, 6);
    const int span = pick(1, 500);
    const Minute start = centre - pick(-day, day);
    const int opens = pick(0, day - 1);
    const int weekday = pick(0, 6);
    const auto in_window = [&](Minute minute) {
      const cctz::civil_minute since_opening = reading(minute) - opens;
      return since_opening.hour() * 60 + since_opening.minute() < span &&
             (weekday_of(cctz::civil_day{since_opening}) - weekday + 7) % 7 < count;
    };

    last_built_ = other ? other->firings : Minutes{};
    for (const Minute minute : inner.firings) {
      const bool kept = kind == 0 || (kind == 1 && std::ssize(last_built_) < span / 10 + 1) ||
                        (kind == 2 && minute >= start && minute <= start + 5 * span) ||
                        (kind == 3 && in_window(minute)) || (kind == 4 && !in_window(minute));
      if (kept) last_built_.insert(minute);
      if (kind == 5) last_built_.insert(minute + span - 250);
      for (int i = 0; kind == 6 && i < count; ++i) last_built_.insert(minute + i * span);
    }

    const std::array names{"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
    const Minute closes = (opens + span) % day;
    const std::string window =
        fmt::format("{}-{} {}:{:02}-{}:{:02}", names.at(weekday), names.at((weekday + count - 1) % 7),
                    opens / 60, opens % 60, closes / 60, closes % 60);
    const Schedule& base = inner.schedule;
    switch (kind) {
      case 0:
        return {base | other->schedule, last_built_};
      case 1:
        return {base.first(span / 10 + 1), last_built_};
      case 2:
        return {base.between(instant_at(start), instant_at(start + 5 * span)), last_built_};
      case 3:
        return {base.only(window, zone_name_), last_built_};
      case 4:
        return {base.except(window, zone_name_), last_built_};
      case 5:
        return {base.shift(minutes{span - 250}), last_built_};
      default:
        return {base.repeat(count, minutes{span}), last_built_};
    }
  }

  std::mt19937 random_{2027};
  std::string zone_name_;
  cctz::time_zone zone_;
  Minutes last_built_;
  std::size_t firings_seen_ = 0;
};

TEST_F(Property, CronMatchesAWalkAcrossClockChanges) {
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    const Minute change = pick_clock_change();
    const Field minute = pick_field(0, 59);
    const Field hour = pick_field(0, 23);
    const Field date = pick_field(1, 31);
    const Field weekday = pick_field(0, 6);
    const auto fits = [&](cctz::civil_minute now) {
      if (!minute.values.contains(now.minute()) || !hour.values.contains(now.hour())) return false;
      const bool by_date = date.values.contains(now.day());
      const bool by_weekday = weekday.values.contains((weekday_of(cctz::civil_day{now}) + 1) % 7);
      return date.starred() || weekday.starred() ? by_date && by_weekday : by_date || by_weekday;
    };
    const Minutes expected = walk(change - day, change + day, minute.starred() || hour.starred(), fits);
    const Schedule schedule =
        cron(fmt::format("{} {} {} * {}", minute.text, hour.text, date.text, weekday.text), zone_name_);
    expect_matches(schedule, expected, change - day, change + day);
    expect_matches(schedule, expected, change - 90, change + 150);
  }
}

TEST_F(Property, RulesMatchAWalkAcrossClockChanges) {
  const std::array frequencies{"MINUTELY", "HOURLY", "DAILY", "WEEKLY"};
  const std::array<Minute, 4> lengths{1, 60, day, 7 * day};
  const cctz::civil_minute a_monday{2001, 1, 1};
  const auto list = [](const Field& field) {
    std::string text;
    for (const int value : field.values) text += fmt::format("{}{}", text.empty() ? "" : ",", value);
    return text;
  };
  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    const Minute change = pick_clock_change();
    const Minute start = change - pick(day, 5 * day);
    const cctz::civil_minute first = reading(start);
    const int frequency = pick(0, 3);
    const int interval = pick(1, frequency < 2 ? 11 : 2);
    Field minute = pick_field(0, 59);
    Field hour = pick_field(0, 23);
    minute.values.insert(first.minute());
    hour.values.insert(first.hour());
    const int count = pick(1, 2000);

    int left = count;
    const auto period = [&](cctz::civil_minute time) { return (time - a_monday) / lengths.at(frequency); };
    const auto fits = [&](cctz::civil_minute now) {
      return (period(now) - period(first)) % interval == 0 && minute.values.contains(now.minute()) &&
             hour.values.contains(now.hour()) && left-- > 0;
    };
    const std::string text = fmt::format(
        "DTSTART:{} RRULE:FREQ={};INTERVAL={};BYMINUTE={};BYHOUR={};BYDAY=MO,TU,WE,TH,FR,SA,SU;COUNT={}",
        cctz::format("%Y%m%dT%H%M%S", instant_at(start), zone_), frequencies.at(frequency), interval,
        list(minute), list(hour), count);
    expect_matches(cron(text, zone_name_), walk(start, change + 2 * day, false, fits), start - 60,
                   change + 2 * day);
  }
}

TEST_F(Property, CombinatorsMatchOperationsOnSets) {
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    const Minute change = pick_clock_change();
    const Model model = pick_model(change, pick(1, 4));
    expect_matches(model.schedule, model.firings, change - 5 * day, change + 12 * day);
  }
}

}  // namespace
}  // namespace taskwell::test
