#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/time.hpp>

namespace taskwell::http {

/// JSON text, written as it is; null when empty.
struct Raw {
  std::string_view text;
};

/// A string; null when empty.
struct OrNull {
  std::string_view text;
};

/// Writes JSON straight to text. A type of ours is written by an overload of `write(JsonWriter&, T)`.
class JsonWriter {
 public:
  /// Adds a member to the open object. `name` needs no escapes.
  template <class T>
  JsonWriter& operator()(std::string_view name, const T& member) {
    key(name);
    value(member);
    return *this;
  }

  /// A function stands for an object, whose members it writes.
  template <class T>
  void value(const T& item) {
    if constexpr (std::invocable<const T&>) {
      open('{');
      item();
      close('}');
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
      string(item);
    } else if constexpr (std::same_as<T, bool>) {
      raw(item ? "true" : "false");
    } else if constexpr (std::integral<T>) {
      integer(static_cast<std::int64_t>(item));
    } else if constexpr (std::is_enum_v<T>) {
      string(to_string(item));
    } else {
      write(*this, item);
    }
  }
  template <class T>
  void value(const std::optional<T>& item) {
    item ? value(*item) : raw({});
  }
  template <class T>
  void value(const std::vector<T>& items) {
    open('[');
    for (const T& item : items) value(item);
    close(']');
  }
  void value(Raw item) { raw(item.text); }
  void value(OrNull item) { item.text.empty() ? raw({}) : string(item.text); }
  /// Null unless finite.
  void value(double number);
  void value(Instant time);
  void value(Duration span);

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  void key(std::string_view name);
  void open(char bracket);
  void close(char bracket);
  void raw(std::string_view json);
  /// Invalid UTF-8 becomes U+FFFD.
  void string(std::string_view text);
  void integer(std::int64_t number);
  void separate();

  std::string text_;
  bool needs_comma_ = false;
};

/// The JSON text of one value.
template <class T>
[[nodiscard]] std::string json_of(const T& value) {
  JsonWriter out;
  out.value(value);
  return out.take();
}

/// The JSON text of the object whose members `write_members(JsonWriter&)` writes.
template <class F>
[[nodiscard]] std::string json_object(const F& write_members) {
  JsonWriter out;
  out.value([&] { write_members(out); });
  return out.take();
}

}  // namespace taskwell::http
