#pragma once

#include <string>

#include <taskwell/http/message.hpp>

namespace taskwell::http {

/// How an answer travels, given its request.
struct Framing {
  /// HTTP/1.0 has no chunks: a stream ends with its connection.
  bool old_client = false;
  bool keep_alive = false;
  /// The request was HEAD.
  bool head_only = false;
};

/// The status line and the headers, with the blank line after them.
[[nodiscard]] std::string response_head(const Response& response, const Framing& framing);

}  // namespace taskwell::http
