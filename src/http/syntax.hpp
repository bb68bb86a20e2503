#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/http/message.hpp>

// The small grammars inside a request. All of it is pure, and throws InvalidArgument for bad text.

namespace taskwell::http {

/// A request's target, decoded.
struct Target {
  /// "/a/b/" is {"a", "b"} with `final_slash`.
  std::vector<std::string> path{};
  bool final_slash = false;
  std::vector<std::pair<std::string, std::string>> query{};

  /// Empty when absent.
  [[nodiscard]] std::string_view param(std::string_view name) const;
};

[[nodiscard]] Target parse_target(std::string_view text);

/// `text` with all but letters, digits and -._~ escaped.
[[nodiscard]] std::string url_encode(std::string_view text);

/// The parts between separators, trimmed, without the empty ones.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

/// A whole number from 0 up, or nothing.
[[nodiscard]] std::optional<std::int64_t> parse_count(std::string_view text);

/// The value of `name` in a list such as `a=1; b="2"`, or empty.
[[nodiscard]] std::string_view parameter(std::string_view list, char separator, std::string_view name);

struct Authority {
  /// In lower case, and without the brackets of an IPv6 address.
  std::string host{};
  std::string port{};
};

[[nodiscard]] Authority parse_authority(std::string_view text);

struct ByteRange {
  std::int64_t offset = 0;
  /// 0 when the range lies outside the file.
  std::int64_t length = 0;
};

/// What a Range header selects of `size` bytes. Nothing, for the whole, unless it is one well-formed range.
[[nodiscard]] std::optional<ByteRange> parse_range(std::string_view header, std::int64_t size);

/// A body as UTF-8, from the encoding that its byte-order mark or its Content-Type declares.
[[nodiscard]] std::string body_as_utf8(std::string body, std::string_view content_type);

}  // namespace taskwell::http
