#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include <taskwell/jobs/kind.hpp>
#include <taskwell/records/job_info.hpp>

// How a job's data becomes a command's environment.

namespace taskwell::command {

using Variables = std::map<std::string, std::string>;

/// Linux refuses a variable of more than 128 KiB.
inline constexpr std::size_t longest_value = std::size_t{100} << 10U;

/// What a job hands to its command.
struct Inputs {
  Json args = Json::object();
  JobOrigin origin{};
  /// The results of earlier steps, by the step's name.
  Json results = Json::object();
};

/// `DRY_RUN` for `dry-run`.
[[nodiscard]] std::string variable_name(std::string_view name);

/// Throws InvalidArgument for arguments that an environment cannot hold unchanged.
void check_arguments(const Json& args);

/// A payload or a result that does not fit is left out; `inputs_document` has them all.
[[nodiscard]] Variables variables_of(const Inputs& inputs);

/// The JSON text of the file `$TASKWELL_INPUTS`, or nothing when there is no payload and no result.
[[nodiscard]] std::string inputs_document(const Inputs& inputs);

}  // namespace taskwell::command
