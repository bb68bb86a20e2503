#include "http/responses.hpp"

#include <array>

#include "http/json_writer.hpp"

namespace taskwell::http {

std::string_view status_text(int status) {
  static constexpr auto known = std::to_array<std::pair<int, std::string_view>>({
      {200, "OK"},
      {202, "Accepted"},
      {204, "No Content"},
      {206, "Partial Content"},
      {303, "See Other"},
      {304, "Not Modified"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {410, "Gone"},
      {413, "Content Too Large"},
      {416, "Range Not Satisfiable"},
      {422, "Unprocessable Content"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {503, "Service Unavailable"},
  });
  for (const auto& [code, text] : known) {
    if (code == status) return text;
  }
  return "Internal Server Error";
}

Response data_response(std::string_view content_type, std::string body, int status) {
  Response response{.status = status, .body = std::move(body)};
  response.headers.reserve(6);
  response.headers.emplace_back("Content-Type", content_type);
  response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  return response;
}

Response json_response(std::string json, int status) {
  json += '\n';
  return data_response("application/json", std::move(json), status);
}

Response problem_response(int status, std::string_view detail) {
  const std::string body = json_object([&](JsonWriter& out) {
    out("type", "about:blank")("title", status_text(status))("status", status)("detail", detail);
  });
  Response response = data_response("application/problem+json", body + '\n', status);
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response body_too_large(std::size_t limit) {
  return problem_response(413, "the body is larger than the limit of " + std::to_string(limit) + " bytes");
}

}  // namespace taskwell::http
