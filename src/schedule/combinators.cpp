#include <fmt/core.h>

#include <taskwell/error.hpp>

#include "schedule/english.hpp"
#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

class Union final : public Node {
 public:
  explicit Union(std::vector<NodePtr> parts) : Node{joined(parts)}, parts_{std::move(parts)} {}

  [[nodiscard]] const std::vector<NodePtr>& parts() const { return parts_; }

  [[nodiscard]] Phrase phrase(Style style) const override {
    std::string words;
    for (const NodePtr& part : parts_) {
      if (!words.empty()) words += style == Style::text ? " or " : "; and ";
      words += part->phrase(style).with_zone(style);
    }
    return {.words = words, .is_union = true};
  }

  [[nodiscard]] NodePtr bound(const Binding& binding, Budget& budget) const override {
    std::vector<NodePtr> parts = parts_;
    for (NodePtr& part : parts) part = part->bound(binding, budget);
    return parts == parts_ ? shared_from_this() : std::make_shared<Union>(std::move(parts));
  }

  void check(Budget& budget) const override {
    for (const NodePtr& part : parts_) part->check(budget);
  }

 private:
  static Traits joined(const std::vector<NodePtr>& parts) {
    Traits all{.has_start = true, .parts = 0};
    for (const NodePtr& part : parts) {
      const Traits& one = part->traits();
      if (all.zone == nullptr) all.zone = one.zone;
      all.has_start = all.has_start && one.has_start;
      all.has_custom = all.has_custom || one.has_custom;
      all.depth = std::max(all.depth, one.depth + 1);
      all.parts += one.parts;
    }
    return all;
  }

  Millis search(Millis after, Budget& budget) const override {
    Millis best = never;
    for (const NodePtr& part : parts_) best = std::min(best, part->next(after, budget));
    return best;
  }

  std::vector<NodePtr> parts_;
};

class Repeat final : public Modifier {
 public:
  Repeat(NodePtr child, Clause clause, std::int64_t times, Millis gap)
      : Modifier{std::move(child), std::move(clause)}, times_{times}, gap_{gap} {}

 private:
  // Runs may overlap. Visits the oldest run that is still going, then only those that would be at an
  // earlier repetition: no more than there are repetitions, and no more than there are such runs.
  Millis search(Millis after, Budget& budget) const override {
    Millis best = never;
    for (std::int64_t repetition = times_ - 1; repetition >= 0; --repetition) {
      const Millis start = child()->next(after - repetition * gap_, budget);
      if (start > after) return std::min(best, start);
      repetition = (after - start) / gap_ + 1;
      best = std::min(best, start + repetition * gap_);
    }
    return best;
  }

  [[nodiscard]] NodePtr over(NodePtr child) const override {
    return std::make_shared<Repeat>(std::move(child), clause(), times_, gap_);
  }

  std::int64_t times_;
  Millis gap_;
};

class Bounds final : public Modifier {
 public:
  Bounds(NodePtr child, Clause clause, Millis first, Millis last)
      : Modifier{std::move(child), std::move(clause)}, first_{first}, last_{last} {}

 private:
  Millis search(Millis after, Budget& budget) const override {
    if (after >= last_) return never;
    const Millis found = child()->next(std::max(after, first_ - 1), budget);
    return found > last_ ? never : found;
  }

  [[nodiscard]] NodePtr over(NodePtr child) const override {
    return std::make_shared<Bounds>(std::move(child), clause(), first_, last_);
  }

  Millis first_;
  Millis last_;
};

/// The firings are counted out once, by `bound`, so that a search costs no more than the child's.
class First final : public Modifier {
 public:
  struct Counted {
    Millis after;
    Millis last;
  };

  First(NodePtr child, Clause clause, std::int64_t count, std::optional<Counted> counted = {})
      : Modifier{std::move(child), std::move(clause)}, count_{count}, counted_{counted} {}

  [[nodiscard]] NodePtr bound(const Binding& binding, Budget& budget) const override {
    NodePtr source = child()->bound(binding, budget);
    std::optional<Millis> start = traits().has_start ? earliest - 1 : binding.start;
    if (!start && counted_) start = counted_->after;
    const bool same_start = !start || (counted_ && counted_->after == *start);
    if (source == child() && same_start) return shared_from_this();
    if (!start) return over(std::move(source));

    Millis last = *start;
    for (std::int64_t i = 0; i < count_ && last != never; ++i) last = source->next(last, budget);
    return std::make_shared<First>(std::move(source), clause(), count_, Counted{*start, last});
  }

 private:
  Millis search(Millis after, Budget& budget) const override {
    if (!counted_) return child()->next(after, budget);
    return after >= counted_->last ? never : child()->next(std::max(after, counted_->after), budget);
  }

  [[nodiscard]] NodePtr over(NodePtr child) const override {
    return std::make_shared<First>(std::move(child), clause(), count_);
  }

  std::int64_t count_;
  std::optional<Counted> counted_;
};

/// A shift by a given offset, or by one below `jitter` that the seed chooses.
class Shift final : public Modifier {
 public:
  Shift(NodePtr child, Clause clause, Millis offset, Millis jitter)
      : Modifier{std::move(child), std::move(clause)}, offset_{offset}, jitter_{jitter} {}

  [[nodiscard]] NodePtr bound(const Binding& binding, Budget& budget) const override {
    if (jitter_ == 0 || !binding.seed) return Modifier::bound(binding, budget);
    const auto offset = static_cast<Millis>(*binding.seed % static_cast<std::uint64_t>(jitter_));
    return std::make_shared<Shift>(child()->bound(binding, budget), clause(), offset, jitter_);
  }

 private:
  Millis search(Millis after, Budget& budget) const override {
    const Millis found = child()->next(after - offset_, budget);
    return found == never ? never : found + offset_;
  }

  [[nodiscard]] NodePtr over(NodePtr child) const override {
    return std::make_shared<Shift>(std::move(child), clause(), offset_, jitter_);
  }

  Millis offset_;
  Millis jitter_;
};

void check_count(std::int64_t count, std::int64_t limit, std::string_view where) {
  if (count < 1) refuse(where, fmt::format("{} is below 1", count));
  if (count > limit) throw LimitExceeded{fmt::format("{}: {} is above {}", where, count, limit)};
}

}  // namespace

NodePtr make_union(const std::vector<NodePtr>& parts) {
  if (parts.size() == 1) return parts.front();
  std::vector<NodePtr> flat;
  for (const NodePtr& part : parts) {
    if (const auto* const inner = dynamic_cast<const Union*>(part.get())) {
      flat.insert(flat.end(), inner->parts().begin(), inner->parts().end());
    } else {
      flat.push_back(part);
    }
  }
  return std::make_shared<Union>(std::move(flat));
}

NodePtr make_repeat(NodePtr child, std::int64_t times, Duration gap) {
  check_count(times, max_repeat, "repeat");
  const Millis span = checked_span(gap, 1, "repeat");
  Modifier::Clause clause{
      fmt::format("repeat {} every {}", times, span_text(span)),
      fmt::format("then {}, {} in all", english::every(span), english::count(times, "time"))};
  return std::make_shared<Repeat>(std::move(child), std::move(clause), times, span);
}

NodePtr make_between(NodePtr child, const Moment& start, const Moment& end) {
  if (end.last < start.first) refuse("between", fmt::format("{} is after {}", start.text, end.text));
  Modifier::Clause clause{fmt::format("between {} and {}", start.text, end.text),
                          fmt::format("from {} until {}", start.english, end.english),
                          start.zone != nullptr ? start.zone : end.zone, true};
  return std::make_shared<Bounds>(std::move(child), std::move(clause), start.first, end.last);
}

NodePtr make_from(NodePtr child, const Moment& start) {
  if (NodePtr anchored = anchor_every(*child, start)) return anchored;
  Modifier::Clause clause{"from " + start.text, "from " + start.english, start.zone, true};
  return std::make_shared<Bounds>(std::move(child), std::move(clause), start.first, latest);
}

NodePtr make_until(NodePtr child, const Moment& end) {
  Modifier::Clause clause{"until " + end.text, "until " + end.english, end.zone};
  return std::make_shared<Bounds>(std::move(child), std::move(clause), earliest, end.last);
}

NodePtr make_first(NodePtr child, std::int64_t count) {
  check_count(count, max_first, "first");
  Modifier::Clause clause{fmt::format("first {}", count),
                          count == 1 ? "the first time only" : fmt::format("the first {} times only", count)};
  return std::make_shared<First>(std::move(child), std::move(clause), count);
}

NodePtr make_shift(NodePtr child, Duration offset) {
  const Millis span = checked_span(offset, -never, "shift");
  Modifier::Clause clause{"shift " + span_text(span),
                          english::duration(std::abs(span)) + (span < 0 ? " earlier" : " later")};
  return std::make_shared<Shift>(std::move(child), std::move(clause), span, 0);
}

NodePtr make_jitter(NodePtr child, Duration limit) {
  const Millis span = checked_span(limit, 0, "jitter");
  Modifier::Clause clause{"jitter " + span_text(span),
                          "with a fixed delay of up to " + english::duration(span)};
  return std::make_shared<Shift>(std::move(child), std::move(clause), 0, span);
}

}  // namespace taskwell::schedules
