#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <nlohmann/json.hpp>

#include <taskwell/error.hpp>

// Values to and from JSON text. All of it throws InvalidArgument where a value would change.

namespace taskwell::detail {

[[nodiscard]] std::string write_json(const nlohmann::json& value);
[[nodiscard]] nlohmann::json read_json(std::string_view text);
/// Throws where a number in `given` was narrowed on its way to `kept`.
void check_not_narrowed(const nlohmann::json& given, const nlohmann::json& kept);
/// Rethrows the current exception as an InvalidArgument in plain words.
[[noreturn]] void rethrow_as_invalid();

template <class T>
[[nodiscard]] std::string encode(const T& value) {
  if constexpr (std::is_same_v<T, nlohmann::json>) {
    return write_json(value);
  } else {
    return write_json(nlohmann::json(value));
  }
}

template <class T>
[[nodiscard]] T convert(const nlohmann::json& given) {
  try {
    T value = given.template get<T>();
    if constexpr (std::is_constructible_v<nlohmann::json, const T&>) {
      check_not_narrowed(given, nlohmann::json(value));
    }
    return value;
  } catch (...) {
    rethrow_as_invalid();
  }
}

template <class T>
[[nodiscard]] T decode(std::string_view text) {
  if constexpr (std::is_same_v<T, nlohmann::json>) {
    return read_json(text);
  } else if constexpr (!std::is_void_v<T>) {
    return convert<T>(read_json(text));
  }
}

}  // namespace taskwell::detail
