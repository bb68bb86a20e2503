// The text form:
//
//   schedule = term { "or" term }
//   term     = ( source | "(" schedule ")" ) { keyword argument }
//
// The shape is read first and the parts are built afterwards, because a zone follows what it governs.
#include <array>

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "schedule/nodes.hpp"
#include "schedule/words.hpp"

namespace taskwell {
namespace schedules {
namespace {

constexpr std::array<std::string_view, 10> keywords{"repeat", "between", "from",  "until",  "first",
                                                    "only",   "except",  "shift", "jitter", "in"};

struct Clause {
  std::string keyword;
  std::string_view argument;
};

struct Term {
  std::string_view source;
  std::vector<Term> group;  // in place of a source
  std::vector<Clause> clauses;
  const Zone* zone = nullptr;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_{text} { advance(); }

  std::vector<Term> whole() {
    std::vector<Term> terms = alternatives(1);
    if (!token_.empty()) refuse("schedule", in_quotes(token_) + " is out of place");
    return terms;
  }

 private:
  void advance() {
    constexpr std::string_view breaks = " \t\r\n\f\v()|";
    rest_.remove_prefix(std::min(rest_.find_first_not_of(white_space), rest_.size()));
    token_ = rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(breaks), 1));
    rest_.remove_prefix(token_.size());
    word_ = token_ == "|" ? "or" : lower(token_);
  }

  bool accept(std::string_view word) {
    if (word_ != word) return false;
    advance();
    return true;
  }

  [[nodiscard]] bool at_keyword() const {
    return std::find(keywords.begin(), keywords.end(), word_) != keywords.end();
  }

  /// The text up to the next keyword, `or` or bracket.
  std::string_view phrase() {
    const char* const start = token_.data();
    const char* end = start;
    bool at_name = false;  // a custom schedule may be named like a keyword
    while (!word_.empty() && word_ != "(" && word_ != ")" && (at_name || (word_ != "or" && !at_keyword()))) {
      at_name = end == start && word_ == "custom";
      end = token_.data() + token_.size();
      advance();
    }
    return {start, end};
  }

  std::vector<Term> alternatives(int depth) {
    if (depth > max_depth) throw LimitExceeded{fmt::format("a schedule nests at most {} deep", max_depth)};
    std::vector<Term> terms;
    do {
      terms.push_back(term(depth));
    } while (accept("or"));
    return terms;
  }

  Term term(int depth) {
    Term term;
    if (accept("(")) {
      term.group = alternatives(depth + 1);
      if (!accept(")")) refuse("schedule", "a closing bracket is missing");
    } else if (term.source = phrase(); term.source.empty()) {
      refuse("schedule", fmt::format("something like \"0 9 * * *\" or \"every 90s\" is needed {}",
                                     token_.empty() ? "here" : "before " + in_quotes(token_)));
    }
    while (at_keyword()) {
      Clause clause{word_, {}};
      advance();
      clause.argument = phrase();
      if (clause.argument.empty()) refuse(clause.keyword, "something must follow it");
      if (clause.keyword != "in") {
        term.clauses.push_back(std::move(clause));
      } else if (term.zone == nullptr) {
        term.zone = &Zone::named(clause.argument);
      } else {
        refuse("in", "a second zone needs brackets round what the first one governs");
      }
    }
    return term;
  }

  std::string_view rest_;
  std::string_view token_;
  std::string word_;  // the token in lower case
};

/// The texts before and after the word `separator`, if it is there.
std::optional<std::pair<std::string, std::string>> cut(std::string_view text, std::string_view separator) {
  const Words words = split_words(text);
  const auto found = std::find_if(words.begin(), words.end(),
                                  [separator](std::string_view word) { return lower(word) == separator; });
  if (found == words.end()) return std::nullopt;
  return std::pair{join({words.begin(), found}), join({found + 1, words.end()})};
}

/// A duration, or a unit alone as in `every hour`.
Duration read_span(std::string_view text, std::string_view where) {
  const std::string span = lower(join(split_words(text)));
  const bool bare = span == "second" || span == "minute" || span == "hour" || span == "day" || span == "week";
  try {
    return parse_duration(bare ? "1" + span : span);
  } catch (const InvalidArgument& error) {
    refuse(where, error.what());
  }
}

/// `8` or `8 times`.
std::int64_t read_count(std::string_view text, std::string_view where) {
  const Words words = split_words(text);
  return read_number(words.size() == 2 && lower(words[1]) == "times" ? words[0] : text, 0, never, where);
}

NodePtr apply(const Clause& clause, NodePtr node, const Zone* zone) {
  const auto& [keyword, argument] = clause;
  if (keyword == "only") return make_only(std::move(node), argument, zone);
  if (keyword == "except") return make_except(std::move(node), argument, zone);
  if (keyword == "from") return make_from(std::move(node), read_moment(argument, zone));
  if (keyword == "until") return make_until(std::move(node), read_moment(argument, zone));
  if (keyword == "first") return make_first(std::move(node), read_count(argument, keyword));
  if (keyword == "jitter") return make_jitter(std::move(node), read_span(argument, keyword));
  if (keyword == "shift") {
    const bool earlier = argument.starts_with('-');
    const Duration size = read_span(argument.substr(earlier || argument.starts_with('+') ? 1 : 0), keyword);
    return make_shift(std::move(node), earlier ? -size : size);
  }
  if (keyword == "repeat") {
    const auto parts = cut(argument, "every");
    if (!parts) refuse(keyword, "write it like \"repeat 8 every 1h\"");
    return make_repeat(std::move(node), read_count(parts->first, keyword), read_span(parts->second, keyword));
  }
  const auto ends = cut(argument, "and");
  if (!ends || ends->first.find('-') == std::string::npos) {
    refuse(keyword,
           "write it like \"between 2027-03-01 and 2027-06-30\"; for hours of the day, \"only 09:00-17:00\"");
  }
  return make_between(std::move(node), read_moment(ends->first, zone), read_moment(ends->second, zone));
}

/// These slips would otherwise be reported as a fault in some other cron field.
void refuse_slips(std::string_view cron_text) {
  const Words words = split_words(cron_text);
  for (std::size_t i = 0; i + 1 < words.size() && words.size() > 5; ++i) {
    if (words[i].ends_with(',')) refuse("cron list " + in_quotes(words[i]), "no space may follow a comma");
  }
  if (const Words parts = split(words.back(), "/"); parts.size() > 1 && parts[0].size() > 1 &&
                                                    is_letter(parts[0][0]) && parts[1].size() > 2 &&
                                                    is_letter(parts[1][0])) {
    refuse("schedule", "a zone follows \"in\", as in " + in_quotes("in " + std::string{words.back()}));
  }
  const std::size_t fields = cron_text.starts_with('@') ? 1 : 5;
  for (std::size_t i = fields; i < std::min(words.size(), fields + 2); ++i) {
    if (words[i].size() < 4 || is_weekday(words[i].substr(0, 3))) continue;
    const std::string hint = did_you_mean(words[i], {keywords.begin(), keywords.end()});
    if (!hint.empty()) refuse("schedule", in_quotes(words[i]) + " is not a keyword" + hint);
  }
}

class Builder {
 public:
  Builder(const ScheduleRegistry& custom, Budget& budget) : custom_{custom}, budget_{budget} {}

  /// A term that names no zone takes the next one named after it, or else `outer`.
  NodePtr alternatives(const std::vector<Term>& terms, const Zone* outer) {
    std::vector<const Zone*> zones(terms.size());
    for (std::size_t i = terms.size(); i-- > 0;) {
      if (terms[i].zone != nullptr) outer = terms[i].zone;
      zones[i] = outer;
    }
    std::vector<NodePtr> parts;
    parts.reserve(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) parts.push_back(term(terms[i], zones[i]));
    return make_union(parts);
  }

 private:
  NodePtr term(const Term& term, const Zone* zone) {
    NodePtr node = term.group.empty() ? source(term.source, zone) : alternatives(term.group, zone);
    if (term.zone == nullptr && node->traits().zone != nullptr) zone = node->traits().zone;
    for (const Clause& clause : term.clauses) node = apply(clause, std::move(node), zone);
    return node;
  }

  NodePtr source(std::string_view text, const Zone* zone) {
    const std::string head = lower(text.substr(0, text.find_first_of(" \t\r\n\f\v:;")));
    const std::string_view rest = trim(text.substr(head.size()));
    if (head == "every" || head == "@every") return make_every(read_span(rest, "every"));
    if (head == "at") return make_at(read_moment(rest, zone));
    if (head == "custom") return Definition::of(custom_.get(rest)).root;
    if (head == "dtstart" || head == "rrule" || head == "rdate" || head == "exdate") {
      return parse_recurrence(text, zone, budget_);
    }
    if (rest.starts_with(':')) {
      if (head == "cron") return parse_cron(trim(rest.substr(1)), zone);
      if (head == "quartz") return parse_quartz(rest.substr(1), zone);
      if (head == "systemd") return parse_systemd(rest.substr(1), zone);
    }
    if (!is_letter(text.front())) {
      refuse_slips(text);
      return parse_cron(text, zone);
    }
    const std::string hint = did_you_mean(head, {"every", "quartz:", "systemd:", "DTSTART", "custom",
                                                 "@hourly", "@daily", "@weekly", "@monthly", "@yearly"});
    refuse(
        "schedule " + in_quotes(text),
        "it must be a cron expression or begin with every, at, quartz:, systemd:, DTSTART or custom" + hint);
  }

  const ScheduleRegistry& custom_;
  Budget& budget_;
};

}  // namespace
}  // namespace schedules

Schedule parse_schedule(std::string_view text, const ScheduleOptions& options) {
  using namespace schedules;
  check_length(text);
  const Zone* const zone = options.zone.empty() ? nullptr : &Zone::named(options.zone);
  const std::string spaced = join(split(text, "\u00a0"));  // text pasted from a web page has no-break spaces
  if (trim(spaced).empty()) refuse("schedule", "it is empty");
  const std::vector<Term> terms = Reader{spaced}.whole();
  Budget budget{steps_to_define};
  const ScheduleRegistry none;
  NodePtr root =
      Builder{options.custom != nullptr ? *options.custom : none, budget}.alternatives(terms, zone);
  return Definition::finish({std::move(root), terms.back().zone != nullptr ? terms.back().zone : zone},
                            budget);
}

}  // namespace taskwell
