#include "http/response_head.hpp"

#include <array>
#include <ctime>

#include <fmt/core.h>

#include "http/responses.hpp"

namespace taskwell::http {
namespace {

const std::string& date_header() {
  constexpr std::array days{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                              "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  thread_local std::time_t written = 0;
  thread_local std::string line;
  if (const std::time_t now = std::time(nullptr); std::exchange(written, now) != now) {
    std::tm utc{};
    gmtime_r(&now, &utc);
    line = fmt::format("Date: {}, {:02} {} {} {:02}:{:02}:{:02} GMT\r\n", days.at(utc.tm_wday), utc.tm_mday,
                       months.at(utc.tm_mon), utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
  }
  return line;
}

}  // namespace

std::string response_head(const Response& response, const Framing& framing) {
  std::string head;
  head.reserve(384);
  const auto line = [&](const auto&... parts) { (head += ... += parts) += "\r\n"; };
  line("HTTP/1.1 ", std::to_string(response.status), " ", status_text(response.status));
  head += date_header();
  for (const auto& [name, value] : response.headers) line(name, ": ", value);
  if (response.stream) {
    if (!framing.old_client) line("Transfer-Encoding: chunked");
  } else if (response.status != 204 && response.status != 304) {
    line("Content-Length: ",
         std::to_string(response.file ? response.file->length : std::ssize(response.body)));
  }
  if (!framing.keep_alive) line("Connection: close");
  if (framing.keep_alive && framing.old_client) line("Connection: keep-alive");
  line("");
  return head;
}

}  // namespace taskwell::http
