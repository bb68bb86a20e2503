#pragma once

#include <span>
#include <string_view>

namespace taskwell::web {

/// A file of the dashboard or the browser module. None holds data from a store.
struct Asset {
  /// Without a leading slash: "index.html". The files name each other by relative URLs.
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
  std::string_view gzipped;
};

/// Valid for the life of the program.
[[nodiscard]] std::span<const Asset> assets();

}  // namespace taskwell::web
