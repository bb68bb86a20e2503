// A schedule is an immutable tree: sources at the leaves, combinators above them.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "schedule/civil.hpp"
#include "schedule/zone.hpp"

namespace taskwell::schedules {

inline constexpr std::size_t max_text_bytes = 65'536;
inline constexpr int max_depth = 32;
inline constexpr int max_parts = 1000;
inline constexpr std::int64_t max_repeat = 100'000;
inline constexpr std::int64_t max_first = 1'000'000;
inline constexpr std::int64_t steps_to_search = 2'000'000;
inline constexpr std::int64_t steps_to_define = 20'000'000;

/// Bounds the work of one search or definition. A step is some tens of nanoseconds of work.
class Budget {
 public:
  explicit Budget(std::int64_t steps) : left_{steps} {}

  /// Throws LimitExceeded once the steps run out.
  void spend(std::int64_t steps = 1) {
    left_ -= steps;
    if (left_ < 0) exhausted();
  }

 private:
  [[noreturn]] static void exhausted();

  std::int64_t left_;
};

/// What a trigger adds to a schedule without changing its text.
struct Binding {
  std::optional<std::uint64_t> seed{};
  std::optional<Millis> start{};
};

enum class Style { text, english };

/// A schedule in words. The zone is kept apart so that it is named once, at the end.
struct Phrase {
  std::string words;
  const Zone* zone = nullptr;
  bool is_union = false;

  [[nodiscard]] std::string with_zone(Style style) const;
};

/// What is known about a tree without walking it.
struct Traits {
  const Zone* zone = nullptr;  // the first that it depends on
  bool has_start = false;      // whether its first firing is meaningful, for `first`
  bool has_custom = false;     // whether it calls a user's function
  int depth = 1;
  int parts = 1;
};

class Node;
using NodePtr = std::shared_ptr<const Node>;

class Node : public std::enable_shared_from_this<Node> {
 public:
  /// Throws LimitExceeded for a tree that is too deep or too large.
  explicit Node(const Traits& traits);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// The first firing strictly after `after`, or `never`.
  [[nodiscard]] Millis next(Millis after, Budget& budget) const {
    budget.spend();
    if (after >= latest) return never;
    const Millis found = search(std::max(after, earliest - 1), budget);
    return found > latest ? never : found;
  }

  [[nodiscard]] virtual Phrase phrase(Style style) const = 0;

  /// This tree with the values that `binding` has, and with every `first` that has a start counted out.
  [[nodiscard]] virtual NodePtr bound(const Binding& /*binding*/, Budget& /*budget*/) const {
    return shared_from_this();
  }

  /// Throws InvalidArgument if a combinator in this tree leaves nothing of what it is given.
  virtual void check(Budget& /*budget*/) const {}

  [[nodiscard]] const Traits& traits() const { return traits_; }

 private:
  /// `next` for a time within the range of schedules. A result beyond that range counts as `never`.
  [[nodiscard]] virtual Millis search(Millis after, Budget& budget) const = 0;

  Traits traits_;
};

/// A combinator over one schedule, written after it.
class Modifier : public Node {
 public:
  struct Clause {
    std::string text;
    std::string english;
    const Zone* zone = nullptr;  // the zone in which the clause is read, if it needs one
    bool gives_start = false;
  };

  Modifier(NodePtr child, Clause clause);

  [[nodiscard]] Phrase phrase(Style style) const final;
  [[nodiscard]] NodePtr bound(const Binding& binding, Budget& budget) const override;
  void check(Budget& budget) const final;

 protected:
  /// The same combinator over another schedule.
  [[nodiscard]] virtual NodePtr over(NodePtr child) const = 0;

  [[nodiscard]] const NodePtr& child() const { return child_; }
  [[nodiscard]] const Clause& clause() const { return clause_; }

 private:
  NodePtr child_;
  Clause clause_;
};

/// Throws LimitExceeded for text that is too long to be a schedule.
void check_length(std::string_view text);

/// `span` to the nearest millisecond. Throws unless that is from `min` to 100 years.
Millis checked_span(Duration span, Millis min, std::string_view where);
std::string span_text(Millis span);

}  // namespace taskwell::schedules
