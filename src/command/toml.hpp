#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// TOML, behind a header that is quick to compile.

namespace taskwell::command {

struct TomlValue {
  enum class Type { string, integer, real, boolean, time, array, table };

  Type type = Type::table;
  /// Its key, or that of the array that it is in.
  std::string key{};
  int line = 0;
  /// A string itself, or how TOML writes any other single value.
  std::string text{};
  std::int64_t integer = 0;
  double real = 0;
  /// The members of an array or a table, in the file's order.
  std::vector<TomlValue> items{};

  [[nodiscard]] const TomlValue* find(std::string_view member) const;
};

/// Reads TOML 1.0, and also bare keys in any script and inline tables of several lines. Throws InvalidFile.
[[nodiscard]] TomlValue parse_toml(std::string_view text, std::string_view file);

/// `text`, which must be UTF-8, as a TOML string on one line.
[[nodiscard]] std::string toml_string(std::string_view text);
/// `name` as a key: bare where TOML 1.0 allows.
[[nodiscard]] std::string toml_key(std::string_view name);

}  // namespace taskwell::command
