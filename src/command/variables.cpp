#include "command/variables.hpp"

#include <taskwell/detail/codec.hpp>
#include <taskwell/instant.hpp>
#include <taskwell/text.hpp>

namespace taskwell::command {
namespace {

/// A string as it is, null as nothing, and any other value as JSON.
std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? std::string{} : value.dump();
}

bool has_nul(std::string_view text) { return text.find('\0') != std::string_view::npos; }

/// Adds the variables that are a convenience, for as long as they leave the environment room.
class OptionalVariables {
 public:
  explicit OptionalVariables(Variables& variables) : variables_(variables) {}

  void add(std::string name, std::string value) {
    const std::size_t size = name.size() + value.size() + overhead;
    if (size > longest_value || size > room_ || has_nul(value)) return;
    room_ -= size;
    variables_.emplace(std::move(name), std::move(value));
  }

 private:
  static constexpr std::size_t overhead = 16;

  Variables& variables_;
  std::size_t room_ = 4 * longest_value;
};

}  // namespace

std::string variable_name(std::string_view name) {
  std::string variable{name};
  for (char& letter : variable) {
    if (letter >= 'a' && letter <= 'z') {
      letter = static_cast<char>(letter - 'a' + 'A');
    } else if (static_cast<unsigned char>(letter) < 0x80 && !(letter >= 'A' && letter <= 'Z') &&
               !(letter >= '0' && letter <= '9')) {
      letter = '_';
    }
  }
  return variable;
}

void check_arguments(const Json& args) {
  if (const std::size_t size = args.dump().size(); size > longest_value) {
    throw LimitExceeded{"a command's arguments are limited to 100 KiB, and these have " +
                        std::to_string(size) + " bytes; pass the name of a file instead"};
  }
  if (!args.is_object()) return;
  Variables names;
  for (const auto& [name, value] : args.items()) {
    if (value.is_string() && has_nul(value.get_ref<const std::string&>())) {
      throw InvalidArgument{"the argument " + in_quotes(name) + " has a NUL, which no environment can hold"};
    }
    if (const auto [first, fresh] = names.emplace(variable_name(name), name); !fresh) {
      throw InvalidArgument{"the arguments " + in_quotes(first->second) + " and " + in_quotes(name) +
                            " would both be TASKWELL_ARG_" + first->first};
    }
  }
}

Variables variables_of(const Inputs& inputs) {
  Variables variables{{"TASKWELL_ARGS", inputs.args.dump()}};
  if (inputs.args.is_object()) {
    for (const auto& [name, value] : inputs.args.items()) {
      variables["TASKWELL_ARG_" + variable_name(name)] = text_of(value);
    }
  }
  const JobOrigin& origin = inputs.origin;
  if (origin.scheduled_at) variables["TASKWELL_SCHEDULED_AT"] = format_instant(*origin.scheduled_at);
  if (!origin.event.empty()) variables["TASKWELL_EVENT"] = origin.event;

  OptionalVariables optional{variables};
  if (!origin.payload.empty()) optional.add("TASKWELL_EVENT_PAYLOAD", origin.payload);
  for (const auto& [step, result] : inputs.results.items()) {
    optional.add("TASKWELL_RESULT_" + variable_name(step), result.dump());
  }
  for (const auto& [step, result] : inputs.results.items()) {
    if (!result.is_object()) continue;
    for (const auto& [name, value] : result.items()) {
      optional.add("TASKWELL_RESULT_" + variable_name(step) + "_" + variable_name(name), text_of(value));
    }
  }
  return variables;
}

std::string inputs_document(const Inputs& inputs) {
  const std::string& payload = inputs.origin.payload;
  if (payload.empty() && inputs.results.empty()) return {};
  return R"({"payload":)" + (payload.empty() ? "null" : payload) + R"(,"results":)" + inputs.results.dump() +
         "}\n";
}

}  // namespace taskwell::command
