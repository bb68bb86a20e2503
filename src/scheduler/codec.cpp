#include <taskwell/detail/codec.hpp>

#include <algorithm>
#include <cmath>

#include <taskwell/text.hpp>

#include "model/limits.hpp"
#include "model/stored_text.hpp"

namespace taskwell::detail {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse_depth() {
  throw LimitExceeded{"the JSON is nested more than " + std::to_string(model::max_nesting) + " levels deep"};
}

void check_writable(const Json& value, int depth) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    throw InvalidArgument{"JSON cannot hold NaN or an infinity"};
  }
  if (value.is_binary()) throw InvalidArgument{"JSON cannot hold binary values"};
  if (!value.is_structured()) return;
  if (depth == model::max_nesting) refuse_depth();
  for (const Json& member : value) check_writable(member, depth + 1);
}

/// Builds the value, and refuses what the library would silently change or could not walk.
class StrictParser : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  using Base = nlohmann::detail::json_sax_dom_parser<Json>;
  using Base::Base;

  bool number_float(double value, const std::string& text) {
    if (text.find_first_of(".eE") == std::string::npos) {
      throw InvalidArgument{"the integer " + in_quotes(text) + " does not fit in 64 bits"};
    }
    return Base::number_float(value, text);
  }
  bool start_object(std::size_t size) { return deeper() && Base::start_object(size); }
  bool start_array(std::size_t size) { return deeper() && Base::start_array(size); }
  bool end_object() { return shallower() && Base::end_object(); }
  bool end_array() { return shallower() && Base::end_array(); }

 private:
  bool deeper() {
    if (++depth_ > model::max_nesting) refuse_depth();
    return true;
  }
  bool shallower() {
    --depth_;
    return true;
  }

  int depth_ = 0;
};

/// `strict` allows no change of an integer, not even by the type's own doing.
bool same_number(const Json& given, const Json& kept, bool strict) {
  // This type holds every 64-bit integer exactly.
  const auto exact = [](const Json& number) { return number.get<long double>(); };
  if (given.is_boolean()) return false;
  if (exact(given) == exact(kept)) return true;
  // A fraction may be rounded to a float.
  if (given.is_number_float() && kept.is_number_float())
    return static_cast<float>(given.get<double>()) == kept.get<double>() && std::isfinite(kept.get<double>());
  if (strict || given.is_number_float() || kept.is_number_float()) return false;
  // Narrowing keeps an integer's low byte. Any other change is the type's own doing, such as a clamp.
  return static_cast<std::uint8_t>(given.get<std::uint64_t>()) !=
         static_cast<std::uint8_t>(kept.get<std::uint64_t>());
}

/// The path to a number that changed, innermost part first, and the two values.
std::optional<std::pair<std::string, std::string>> find_narrowed(const Json& given, const Json& kept,
                                                                 bool strict = false) {
  if ((given.is_number() || given.is_boolean()) && kept.is_number()) {
    if (same_number(given, kept, strict)) return std::nullopt;
    return std::pair{std::string{}, given.dump() + " does not fit its type, and would become " + kept.dump()};
  }
  const auto inside = [](const std::string& part, auto found) {
    found->first.insert(0, "/" + part);
    return found;
  };
  if (given.is_object() && kept.is_object()) {
    for (auto member = given.begin(); member != given.end(); ++member) {
      const auto other = kept.find(member.key());
      if (other == kept.end()) continue;
      if (auto found = find_narrowed(*member, *other, strict)) return inside(member.key(), std::move(found));
    }
  } else if (given.is_array() && kept.is_array()) {
    for (std::size_t index = 0; index < std::min(given.size(), kept.size()); ++index) {
      auto found = find_narrowed(given[index], kept[index], strict);
      if (!found) continue;
      // A set or a map has an order of its own, and drops repeats.
      const auto as_set = [](Json list) {
        std::sort(list.begin(), list.end());
        list.erase(std::unique(list.begin(), list.end()), list.end());
        return list;
      };
      const Json all_given = as_set(given);
      const Json all_kept = as_set(kept);
      const auto alike = [](const Json& a, const Json& b) { return !find_narrowed(a, b, true); };
      if (std::equal(all_given.begin(), all_given.end(), all_kept.begin(), all_kept.end(), alike)) break;
      return inside(std::to_string(index), std::move(found));
    }
  }
  return std::nullopt;
}

}  // namespace

std::string write_json(const Json& value) {
  check_writable(value, 0);
  try {
    return value.dump();
  } catch (...) {
    rethrow_as_invalid();
  }
}

Json read_json(std::string_view text) {
  Json value;
  if (text.empty()) return value;
  try {
    StrictParser parser{value};
    Json::sax_parse(text, &parser);
  } catch (...) {
    rethrow_as_invalid();
  }
  return value;
}

void check_not_narrowed(const Json& given, const Json& kept) {
  if (const auto found = find_narrowed(given, kept)) {
    throw InvalidArgument{found->first.empty() ? found->second
                                               : "at " + in_quotes(found->first) + ", " + found->second};
  }
}

void rethrow_as_invalid() {
  try {
    throw;
  } catch (const InvalidArgument&) {
    throw;
  } catch (const Json::exception& error) {
    // Drops the library's tag, such as "[json.exception.type_error.302] ".
    const std::string_view message = error.what();
    throw InvalidArgument{model::clean_text(message.substr(message.find(' ') + 1), 500)};
  } catch (...) {
    throw InvalidArgument{message_of(std::current_exception())};
  }
}

}  // namespace taskwell::detail
