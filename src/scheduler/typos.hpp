#pragma once

#include <string>

#include <taskwell/jobs/kind.hpp>

// Mistakes in arguments that a person typed, found by comparing them with a right example.
// Each function gives empty text when it finds none.

namespace taskwell::node {

/// A field that the example lacks, and whose name is close to one that `args` lacks.
[[nodiscard]] std::string misspelt_field(const Json& args, const Json& example);
/// To go after an error: a field whose type is not the example's.
[[nodiscard]] std::string mistyped_field(const Json& args, const Json& example);

}  // namespace taskwell::node
