#pragma once

#include <any>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

namespace taskwell {

/// A bag of named values of any copyable types, for a task that takes several arguments.
class TaskParams {
 public:
  /// Replaces an earlier value of that key. Text is kept as a `std::string`.
  template <class T>
  TaskParams& set(std::string_view key, T&& value) & {
    put(key, std::make_any<Stored<T>>(std::forward<T>(value)));
    return *this;
  }
  template <class T>
  TaskParams set(std::string_view key, T&& value) && {
    return std::move(set(key, std::forward<T>(value)));
  }

  [[nodiscard]] bool contains(std::string_view key) const noexcept { return find(key) != nullptr; }

  /// Throws NotFound for a missing key, and InvalidArgument unless `T` is exactly the stored type.
  template <class T>
  [[nodiscard]] const T& get(std::string_view key) const {
    return *std::any_cast<T>(&checked(key, typeid(T)));
  }

  /// `fallback` when the key is missing. A value of another type is still an error.
  template <class T>
  [[nodiscard]] auto get_or(std::string_view key, T fallback) const {
    return contains(key) ? get<Stored<T>>(key) : Stored<T>(std::move(fallback));
  }

 private:
  template <class T, class D = std::decay_t<T>>
  using Stored = std::conditional_t<std::is_same_v<D, const char*> || std::is_same_v<D, char*> ||
                                        std::is_same_v<D, std::string_view>,
                                    std::string, D>;

  void put(std::string_view key, std::any value);
  [[nodiscard]] const std::any* find(std::string_view key) const noexcept;
  [[nodiscard]] const std::any& checked(std::string_view key, const std::type_info& type) const;

  std::vector<std::pair<std::string, std::any>> values_;
};

}  // namespace taskwell
