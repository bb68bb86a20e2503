// `only` and `except`.
#include <fmt/core.h>

#include "schedule/nodes.hpp"
#include "schedule/time_set.hpp"

namespace taskwell::schedules {
namespace {

class Filter final : public Modifier {
 public:
  Filter(NodePtr child, Clause clause, std::shared_ptr<const TimeSet> times, bool keep_inside)
      : Modifier{std::move(child), std::move(clause)}, times_{std::move(times)}, keep_inside_{keep_inside} {}

 private:
  // Leaps over each unwanted stretch, so the cost does not depend on how many firings it holds.
  Millis search(Millis after, Budget& budget) const override {
    while (true) {
      const Millis found = child()->next(after, budget);
      if (found == never) return never;
      const Zone::Span* const span = clause().zone->span_at(found);
      const TimeSet::Stretch stretch = times_->at(found + span->offset);
      if (stretch.inside == keep_inside_) return found;
      after = std::min(stretch.until - span->offset, span->end) - 1;
    }
  }

  [[nodiscard]] NodePtr over(NodePtr child) const override {
    return std::make_shared<Filter>(std::move(child), clause(), times_, keep_inside_);
  }

  std::shared_ptr<const TimeSet> times_;
  bool keep_inside_;
};

NodePtr make_filter(NodePtr child, std::string_view text, const Zone* zone, bool keep_inside) {
  check_length(text);
  const std::string_view keyword = keep_inside ? "only" : "except";
  auto times = std::make_shared<const TimeSet>(text, keyword);
  Modifier::Clause clause{fmt::format("{} {}", keyword, times->text()),
                          fmt::format("{} {}", keyword, times->english()), &or_local(zone)};
  return std::make_shared<Filter>(std::move(child), std::move(clause), std::move(times), keep_inside);
}

}  // namespace

NodePtr make_only(NodePtr child, std::string_view times, const Zone* zone) {
  return make_filter(std::move(child), times, zone, true);
}

NodePtr make_except(NodePtr child, std::string_view times, const Zone* zone) {
  return make_filter(std::move(child), times, zone, false);
}

}  // namespace taskwell::schedules
