#include "schedule/node.hpp"

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "schedule/words.hpp"

namespace taskwell::schedules {
namespace {

Traits modified(Traits traits, const Modifier::Clause& clause) {
  if (traits.zone == nullptr) traits.zone = clause.zone;
  traits.has_start = traits.has_start || clause.gives_start;
  ++traits.depth;
  ++traits.parts;
  return traits;
}

}  // namespace

void Budget::exhausted() {
  throw LimitExceeded{
      "finding this schedule's firings takes too many steps; use fewer repeats, a smaller count, or "
      "filters that leave more"};
}

std::string Phrase::with_zone(Style style) const {
  if (zone == nullptr) return words;
  return style == Style::text ? fmt::format("{} in {}", words, zone->name())
                              : fmt::format("{} ({})", words, zone->name());
}

Node::Node(const Traits& traits) : traits_{traits} {
  if (traits.depth > max_depth)
    throw LimitExceeded{fmt::format("a schedule nests at most {} deep", max_depth)};
  if (traits.parts > max_parts)
    throw LimitExceeded{fmt::format("a schedule has at most {} parts", max_parts)};
}

Modifier::Modifier(NodePtr child, Clause clause)
    : Node{modified(child->traits(), clause)}, child_{std::move(child)}, clause_{std::move(clause)} {}

Phrase Modifier::phrase(Style style) const {
  Phrase inner = child_->phrase(style);
  const bool other_zone = clause_.zone != nullptr && inner.zone != nullptr && inner.zone != clause_.zone;
  if (style == Style::text) {
    if (inner.is_union || other_zone) inner = {"(" + inner.with_zone(style) + ")"};
    return {inner.words + " " + clause_.text, clause_.zone != nullptr ? clause_.zone : inner.zone};
  }
  if (inner.is_union) inner = {"(" + inner.words + ")"};
  // In English a zone stands beside the times that it belongs to, not after the last clause.
  const bool named = clause_.zone == child_->traits().zone && !inner.words.starts_with('(');
  return {inner.with_zone(style) + ", " + clause_.english, named ? nullptr : clause_.zone};
}

NodePtr Modifier::bound(const Binding& binding, Budget& budget) const {
  NodePtr child = child_->bound(binding, budget);
  return child == child_ ? shared_from_this() : over(std::move(child));
}

void Modifier::check(Budget& budget) const {
  child_->check(budget);
  if (traits().has_custom) return;
  if (next(earliest - 1, budget) == never && child_->next(earliest - 1, budget) != never) {
    refuse("the schedule can never fire", in_quotes(clause_.text) + " leaves none of its firings");
  }
}

void check_length(std::string_view text) {
  if (text.size() > max_text_bytes) {
    throw LimitExceeded{fmt::format("a schedule's text has at most {} bytes", max_text_bytes)};
  }
}

Millis checked_span(Duration span, Millis min, std::string_view where) {
  constexpr std::chrono::days longest{36'525};
  if (span > longest || span < -longest)
    throw LimitExceeded{fmt::format("{}: the limit is 100 years", where)};
  const Millis rounded = std::chrono::round<std::chrono::milliseconds>(span).count();
  if (rounded < min) refuse(where, fmt::format("{} is below {}", format_duration(span), span_text(min)));
  return rounded;
}

std::string span_text(Millis span) { return format_duration(std::chrono::milliseconds{span}); }

}  // namespace taskwell::schedules
