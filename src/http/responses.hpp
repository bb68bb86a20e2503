#pragma once

#include <string>
#include <string_view>

#include <taskwell/error.hpp>
#include <taskwell/http/message.hpp>

namespace taskwell::http {

/// A refusal whose status none of the library's own errors stands for.
class Problem : public Error {
 public:
  Problem(int status, const std::string& detail) : Error(detail), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

[[nodiscard]] std::string_view status_text(int status);

/// An answer that no cache keeps and no browser runs.
[[nodiscard]] Response data_response(std::string_view content_type, std::string body = {}, int status = 200);
[[nodiscard]] Response json_response(std::string json, int status = 200);
/// RFC 9457.
[[nodiscard]] Response problem_response(int status, std::string_view detail);
[[nodiscard]] Response body_too_large(std::size_t limit);

}  // namespace taskwell::http
