#include "scheduler/typos.hpp"

#include <taskwell/text.hpp>

namespace taskwell::node {

std::string misspelt_field(const Json& args, const Json& example) {
  if (!args.is_object() || !example.is_object()) return {};
  std::vector<std::string> absent;
  for (const auto& field : example.items()) {
    if (!args.contains(field.key())) absent.push_back(field.key());
  }
  for (const auto& field : args.items()) {
    const std::string hint = example.contains(field.key()) ? "" : did_you_mean(field.key(), absent);
    if (!hint.empty()) return "there is no field " + in_quotes(field.key()) + hint;
  }
  return {};
}

std::string mistyped_field(const Json& args, const Json& example) {
  if (!args.is_object() || !example.is_object()) return {};
  for (const auto& field : example.items()) {
    const std::string_view wanted = field.value().type_name();
    const auto given = args.find(field.key());
    if (given != args.end() && !field.value().is_null() && given->type_name() != wanted) {
      return "; see the field " + in_quotes(field.key());
    }
  }
  return {};
}

}  // namespace taskwell::node
