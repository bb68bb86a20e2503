#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace taskwell::store {

/// How one kind of database spells the marks of the shared SQL (see database.hpp and schema.hpp).
struct Dialect {
  /// Goes before a table's name.
  std::string prefix;
  /// Goes before a parameter's number.
  char parameter = '$';
  /// Spells `{rows a, b}`.
  std::function<std::string(const std::vector<std::string_view>& columns)> rows;
  /// Spells any other mark in braces.
  std::function<std::string(std::string_view mark)> mark;
};

[[nodiscard]] std::string translate(std::string_view sql, const Dialect& dialect);

}  // namespace taskwell::store
