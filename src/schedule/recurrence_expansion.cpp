#include <array>
#include <bitset>

#include "schedule/calendar.hpp"
#include "schedule/recurrence.hpp"

namespace taskwell::schedules {
namespace {

/// Places counted from either end of something, as 1 and -1 are its first and last.
class Places {
 public:
  Places() = default;
  explicit Places(const std::vector<int>& places) {
    for (const int place : places) add(place);
  }

  void add(int place) {
    bits_.set(place + most);
    any_ = true;
  }

  [[nodiscard]] bool any() const { return any_; }

  /// Whether it names the item that has `before` items before it and `after` items after it.
  [[nodiscard]] bool names(std::int64_t before, std::int64_t after) const {
    return bits_[most + before + 1] || bits_[most - after - 1];
  }

 private:
  static constexpr int most = 366;
  std::bitset<2 * most + 1> bits_;
  bool any_ = false;
};

Bits bits_or_all(const std::vector<int>& values) {
  Bits all = 0;
  for (const int value : values) all |= bit(value);
  return values.empty() ? ~Bits{0} : all;
}

Day week_start_of(Day day, int week_start) { return day - floor_mod(weekday_of(day) - week_start, 7); }

/// The parts of a rule that choose days.
class DayFilter {
 public:
  explicit DayFilter(const Rule& rule)
      : months_{bits_or_all(rule.months)},
        month_days_{rule.month_days},
        year_days_{rule.year_days},
        weeks_{rule.weeks},
        week_start_{rule.week_start},
        every_weekday_{rule.weekdays.empty() ? all_weekdays : 0},
        nth_within_month_{rule.frequency == Frequency::monthly || !rule.months.empty()} {
    for (const auto& [nth, weekday] : rule.weekdays) {
      if (nth == 0) {
        every_weekday_ |= bit(weekday);
      } else {
        nth_weekday_.at(weekday).add(nth);
      }
    }
  }

  /// The first matching day from `day` to `last`, or a day after `last`.
  Day first(Day day, Day last, Budget& budget) const {
    while (day <= last) {
      budget.spend();
      const Date date = date_of(day);
      if (!has(months_, date.month)) {
        day += month_length(date.year, date.month) - date.day + 1;
      } else if (matches(day, date)) {
        break;
      } else {
        ++day;
      }
    }
    return day;
  }

 private:
  struct Position {
    std::int64_t before;
    std::int64_t after;
  };

  static Position in_year(Day day, int year) {
    return {day - day_of({year, 1, 1}), day_of({year, 12, 31}) - day};
  }

  [[nodiscard]] bool matches(Day day, Date date) const {
    const Position in_month{date.day - 1, month_length(date.year, date.month) - date.day};
    if (month_days_.any() && !month_days_.names(in_month.before, in_month.after)) return false;
    if (const int weekday = weekday_of(day); !has(every_weekday_, weekday)) {
      const Places& places = nth_weekday_.at(weekday);
      if (!places.any()) return false;
      const Position within = nth_within_month_ ? in_month : in_year(day, date.year);
      if (!places.names(within.before / 7, within.after / 7)) return false;
    }
    if (year_days_.any()) {
      const Position within = in_year(day, date.year);
      if (!year_days_.names(within.before, within.after)) return false;
    }
    if (!weeks_.any()) return true;
    // A week is numbered in the year that holds its fourth day.
    const Day fourth = week_start_of(day, week_start_) + 3;
    const Position within = in_year(fourth, date_of(fourth).year);
    return weeks_.names(within.before / 7, within.after / 7);
  }

  Bits months_;
  Places month_days_;
  Places year_days_;
  Places weeks_;
  int week_start_;
  Bits every_weekday_;
  std::array<Places, 7> nth_weekday_;
  bool nth_within_month_;
};

/// The seconds from the start of a `unit` (a day, an hour, a minute or a second) to each time in it.
std::vector<int> times_within(const Rule& rule, std::int64_t unit, Budget& budget) {
  const std::vector<int> zero{0};
  std::vector<int> times;
  for (const int hour : unit > 3600 ? rule.hours : zero) {
    for (const int minute : unit > 60 ? rule.minutes : zero) {
      for (const int second : unit > 1 ? rule.seconds : zero) {
        if (second < 60) times.push_back(hour * 3600 + minute * 60 + second);
      }
    }
  }
  budget.spend(std::ssize(times));
  return times;
}

/// The ascending indexes that BYSETPOS picks from a set of `size`.
std::vector<std::int64_t> picked(const std::vector<int>& positions, std::int64_t size) {
  std::vector<std::int64_t> indexes;
  for (const int position : positions) {
    if (std::abs(position) <= size) indexes.push_back(position > 0 ? position - 1 : size + position);
  }
  std::sort(indexes.begin(), indexes.end());
  indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
  return indexes;
}

/// A rule whose period is a day or less. A day is cut into slots of one period; the rule takes every
/// `interval`th slot that its BY parts allow, and has the same times within each.
class ShortPeriods final : public Expansion {
 public:
  ShortPeriods(const Rule& rule, Budget& budget)
      : days_{rule},
        unit_{std::array{1, 60, 3600, 86'400}.at(static_cast<std::size_t>(rule.frequency))},
        slots_{seconds_per_day / unit_},
        interval_{rule.interval},
        origin_{floor_div(rule.start, unit_)},
        hours_{unit_ <= 3600 ? bits_or_all(rule.hours) : ~Bits{0}},
        minutes_{unit_ <= 60 ? bits_or_all(rule.minutes) : ~Bits{0}},
        seconds_{unit_ == 1 ? bits_or_all(rule.seconds) : ~Bits{0}},
        times_{times_within(rule, unit_, budget)},
        taken_(std::min(interval_, slots_)) {
    if (!rule.positions.empty()) {
      std::vector<int> chosen;
      for (const auto index : picked(rule.positions, std::ssize(times_))) chosen.push_back(times_[index]);
      times_ = std::move(chosen);
    }
    budget.spend(slots_);
    for (auto slot = first_allowed(0); slot < slots_; slot = first_allowed(slot + 1))
      ++taken_[slot % interval_];
  }

  std::int64_t nth(std::int64_t from, std::int64_t n, Budget& budget) const override {
    for (Day day = floor_div(from, seconds_per_day);
         (day = days_.first(day, last_day, budget)) <= last_day;) {
      const std::int64_t phase = floor_mod(origin_ - day * slots_, interval_);
      if (phase >= slots_) {
        day += phase / slots_;
        continue;
      }
      const std::int64_t midnight = day++ * seconds_per_day;
      const std::int64_t total = taken_[phase] * std::ssize(times_);
      if (total == 0 || (midnight >= from && total < n)) {
        n -= total;
        continue;
      }
      const std::int64_t time = nth_in_day(phase, std::max<std::int64_t>(from - midnight, 0), n, budget);
      if (time != never) return midnight + time;
    }
    return never;
  }

 private:
  /// The first slot at or after `slot` that BYHOUR, BYMINUTE and BYSECOND allow, or the day's end.
  [[nodiscard]] std::int64_t first_allowed(std::int64_t slot) const {
    auto time = static_cast<int>(std::min(slot, slots_) * unit_);
    while (time < seconds_per_day) {
      if (!has(hours_, time / 3600)) {
        time = std::min(first_member(hours_, time / 3600), 24) * 3600;
      } else if (!has(minutes_, time / 60 % 60)) {
        time += std::min(first_member(minutes_, time / 60 % 60), 60) * 60 - time % 3600;
      } else if (!has(seconds_, time % 60)) {
        time += std::min(first_member(seconds_, time % 60), 60) - time % 60;
      } else {
        break;
      }
    }
    return time / unit_;
  }

  /// Takes the instances that it passes from `n`.
  std::int64_t nth_in_day(std::int64_t phase, std::int64_t from, std::int64_t& n, Budget& budget) const {
    for (auto slot = first_allowed(from / unit_); slot < slots_; slot = first_allowed(slot)) {
      budget.spend();
      if (const std::int64_t early = floor_mod(phase - slot, interval_); early > 0) {
        slot += early;
        continue;
      }
      const auto time = std::lower_bound(times_.begin(), times_.end(), from - slot * unit_);
      if (times_.end() - time >= n) return slot * unit_ + time[n - 1];
      n -= times_.end() - time;
      slot += interval_;
    }
    return never;
  }

  DayFilter days_;
  std::int64_t unit_;
  std::int64_t slots_;
  std::int64_t interval_;
  std::int64_t origin_;  // DTSTART's slot, counted from 1970
  Bits hours_;
  Bits minutes_;
  Bits seconds_;
  std::vector<int> times_;
  std::vector<int> taken_;  // how many slots of a day are taken, by the day's first slot on the interval
};

/// A rule whose period is a week, a month or a year: each has its matching days at each of the times.
class LongPeriods final : public Expansion {
 public:
  LongPeriods(const Rule& rule, Budget& budget)
      : days_{rule},
        frequency_{rule.frequency},
        interval_{rule.interval},
        week_zero_{week_start_of(0, rule.week_start)},
        origin_{period_of(floor_div(rule.start, seconds_per_day))},
        times_{times_within(rule, seconds_per_day, budget)},
        positions_{rule.positions} {}

  std::int64_t nth(std::int64_t from, std::int64_t n, Budget& budget) const override {
    const std::int64_t last_period = period_of(last_day);
    std::int64_t period = period_of(floor_div(from, seconds_per_day));
    std::vector<Day> days;
    for (period += floor_mod(origin_ - period, interval_); period <= last_period; period += interval_) {
      days.clear();
      const Day last = start_of(period + 1) - 1;
      for (Day day = start_of(period); (day = days_.first(day, last, budget)) <= last; ++day)
        days.push_back(day);
      if (days.empty()) continue;

      budget.spend(std::ssize(positions_));
      const std::int64_t all = std::ssize(days) * std::ssize(times_);
      const std::vector<std::int64_t> picks = picked(positions_, all);
      const std::int64_t size = positions_.empty() ? all : std::ssize(picks);
      const auto instance = [&](std::int64_t i) {
        if (!positions_.empty()) i = picks[i];
        return days[i / std::ssize(times_)] * seconds_per_day + times_[i % std::ssize(times_)];
      };
      std::int64_t passed = 0;
      for (std::int64_t end = size; passed < end;) {
        const std::int64_t middle = (passed + end) / 2;
        if (instance(middle) < from) {
          passed = middle + 1;
        } else {
          end = middle;
        }
      }
      if (size - passed >= n) return instance(passed + n - 1);
      n -= size - passed;
    }
    return never;
  }

 private:
  [[nodiscard]] std::int64_t period_of(Day day) const {
    if (frequency_ == Frequency::weekly) return floor_div(day - week_zero_, 7);
    const Date date = date_of(day);
    return frequency_ == Frequency::monthly ? date.year * 12 + date.month - 1 : date.year;
  }

  [[nodiscard]] Day start_of(std::int64_t period) const {
    if (frequency_ == Frequency::weekly) return week_zero_ + 7 * period;
    const auto number = static_cast<int>(period);
    return frequency_ == Frequency::monthly ? day_of({number / 12, number % 12 + 1, 1})
                                            : day_of({number, 1, 1});
  }

  DayFilter days_;
  Frequency frequency_;
  std::int64_t interval_;
  Day week_zero_;
  std::int64_t origin_;  // DTSTART's period
  std::vector<int> times_;
  std::vector<int> positions_;
};

}  // namespace

std::unique_ptr<const Expansion> expand(const Rule& rule, Budget& budget) {
  if (rule.frequency <= Frequency::daily) return std::make_unique<ShortPeriods>(rule, budget);
  return std::make_unique<LongPeriods>(rule, budget);
}

}  // namespace taskwell::schedules
