#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <taskwell/records/state.hpp>
#include <taskwell/time.hpp>

// The store knows two types, 64-bit integers and UTF-8 text without NUL, and stores no NULL: 0 and the
// empty text mean "none". Times and durations are nanoseconds.

namespace taskwell::store {

/// A parameter. It does not own its text.
class Value {
 public:
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  Value(T number) : number_(static_cast<std::int64_t>(number)) {}
  Value(JobId id) : number_(id.value()) {}
  Value(Duration span) : number_(span.count()) {}
  Value(Instant time) : Value(time.time_since_epoch()) {}
  Value(const std::optional<Instant>& time) : Value(time.value_or(Instant{})) {}
  Value(std::string_view text)
      : text_(text.empty() ? "" : text.data()), number_(static_cast<std::int64_t>(text.size())) {}
  Value(const std::string& text) : Value(std::string_view{text}) {}
  Value(const char* text) : Value(std::string_view{text}) {}

  [[nodiscard]] bool is_text() const { return text_ != nullptr; }
  [[nodiscard]] std::int64_t integer() const { return number_; }
  [[nodiscard]] std::string_view text() const { return {text_, static_cast<std::size_t>(number_)}; }

 private:
  const char* text_ = nullptr;
  std::int64_t number_;
};

/// A table of parameters, so that one statement serves a whole batch. Each column has one type. A
/// statement is never sent with an empty one.
class Rows {
 public:
  static constexpr std::size_t max_width = 16;

  /// Text is copied only when it is given as a temporary string.
  template <class... Cells>
  void add(Cells&&... cells) {
    static_assert(sizeof...(cells) <= max_width);
    width_ = sizeof...(cells);
    (push(std::forward<Cells>(cells)), ...);
  }

  template <class Range>
  [[nodiscard]] static Rows of(const Range& range) {
    Rows rows;
    for (const auto& cell : range) rows.add(cell);
    return rows;
  }

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t size() const { return cells_.size() / width_; }
  [[nodiscard]] const Value& at(std::size_t row, std::size_t column) const {
    return cells_[row * width_ + column];
  }

 private:
  void push(Value cell) { cells_.push_back(cell); }
  template <std::same_as<std::string> Temporary>
  void push(Temporary&& text) {
    if (text.empty()) return push(Value{""});
    if (!owned_) owned_ = std::make_unique<std::deque<std::string>>();
    cells_.emplace_back(owned_->emplace_back(std::forward<Temporary>(text)));
  }

  std::size_t width_ = 1;
  std::vector<Value> cells_;
  std::unique_ptr<std::deque<std::string>> owned_;
};

/// A row of a result, read from left to right. NULL reads as "none", and a boolean as 0 or 1.
class Row {
 public:
  template <class T = std::int64_t>
  T next() {
    if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      return T{text_at(column_++)};
    } else if constexpr (std::is_same_v<T, Instant>) {
      return Instant{next<Duration>()};
    } else if constexpr (std::is_same_v<T, std::optional<Instant>>) {
      const auto time = next<Instant>();
      return time == Instant{} ? T{} : T{time};
    } else {
      return static_cast<T>(integer_at(column_++));
    }
  }
  /// Valid until the handler returns.
  std::string_view text() { return next<std::string_view>(); }

  template <class... T>
  void read(T&... targets) {
    ((targets = next<T>()), ...);
  }

 protected:
  ~Row() = default;

 private:
  [[nodiscard]] virtual std::int64_t integer_at(int column) const = 0;
  [[nodiscard]] virtual std::string_view text_at(int column) const = 0;

  int column_ = 0;
};

using RowHandler = std::function<void(Row&)>;

}  // namespace taskwell::store
