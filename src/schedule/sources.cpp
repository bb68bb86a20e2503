// The sources that need no calendar: `at`, `every` and users' own functions.
#include <fmt/core.h>

#include <taskwell/instant.hpp>
#include <taskwell/text.hpp>

#include "schedule/english.hpp"
#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

class At final : public Node {
 public:
  explicit At(const Moment& moment) : Node{{.zone = moment.zone, .has_start = true}}, moment_{moment} {}

  [[nodiscard]] Phrase phrase(Style style) const override {
    return {style == Style::text ? "at " + moment_.text : "once, on " + moment_.english, moment_.zone};
  }

 private:
  Millis search(Millis after, Budget& /*budget*/) const override {
    return moment_.first > after ? moment_.first : never;
  }

  Moment moment_;
};

class Every final : public Node {
 public:
  explicit Every(Millis interval) : Node{{}}, interval_{interval} {}
  Every(Millis interval, const Moment& start)
      : Node{{.zone = start.zone, .has_start = true}}, interval_{interval}, start_{start} {}

  [[nodiscard]] Phrase phrase(Style style) const override {
    std::string words = style == Style::text ? "every " + span_text(interval_) : english::every(interval_);
    if (start_) {
      words += " from " + (style == Style::text ? start_->text : start_->english);
    } else if (style == Style::english && interval_ > one_hour) {
      words += one_day % interval_ == 0 ? ", counted from 00:00 UTC" : ", counted from 1 January 1970 UTC";
    }
    return {words, traits().zone};
  }

  [[nodiscard]] NodePtr anchored(const Moment& start) const {
    return start_ ? nullptr : std::make_shared<Every>(interval_, start);
  }

 private:
  Millis search(Millis after, Budget& /*budget*/) const override {
    const Millis anchor = start_ ? start_->first : 0;
    if (start_ && after < anchor) return anchor;
    return after - floor_mod(after - anchor, interval_) + interval_;
  }

  Millis interval_;
  std::optional<Moment> start_;
};

class Custom final : public Node {
 public:
  Custom(std::string name, ScheduleRegistry::Function next)
      : Node{{.has_custom = true}}, name_{std::move(name)}, next_{std::move(next)} {}

  [[nodiscard]] Phrase phrase(Style style) const override {
    return {style == Style::text ? "custom " + name_ : "on the custom schedule " + in_quotes(name_)};
  }

 private:
  Millis search(Millis after, Budget& /*budget*/) const override {
    const Instant asked = to_instant(after);
    const std::optional<Instant> found = next_(asked);
    if (!found) return never;
    if (*found <= asked) {
      refuse("custom schedule " + in_quotes(name_),
             fmt::format("it gave {}, which is not after {}", format_instant(*found), format_instant(asked)));
    }
    return *found > to_instant(latest) ? never : ceil_millis(*found);
  }

  std::string name_;
  ScheduleRegistry::Function next_;
};

}  // namespace

NodePtr make_at(const Moment& moment) { return std::make_shared<At>(moment); }

NodePtr make_every(Duration interval) { return std::make_shared<Every>(checked_span(interval, 1, "every")); }

NodePtr anchor_every(const Node& node, const Moment& start) {
  const auto* const every = dynamic_cast<const Every*>(&node);
  return every != nullptr ? every->anchored(start) : nullptr;
}

NodePtr make_custom(const std::string& name, ScheduleRegistry::Function next) {
  const std::string where = "custom schedule " + in_quotes(name);
  const auto allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '_' || letter == '-' || letter == '.';
  };
  if (name.empty() || name.size() > 100 || !std::all_of(name.begin(), name.end(), allowed)) {
    refuse(where, "a name is 1 to 100 letters, digits, underscores, hyphens and dots");
  }
  if (!next) refuse(where, "it has no function");
  return std::make_shared<Custom>(name, std::move(next));
}

}  // namespace taskwell::schedules
