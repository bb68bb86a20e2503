#include "http/syntax.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

namespace taskwell::http {
namespace {

/// The text before the first `separator`, and the text after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string url_decode(std::string_view text, bool in_query) {
  if (text.find_first_of("%+") == std::string_view::npos) return std::string{text};
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) throw InvalidArgument{in_quotes(text) + " has a % without two hex digits; write %25 for a %"};
  boost::urls::encoding_opts options;
  options.space_as_plus = in_query;
  return encoded->decode(options);
}

std::string convert_to_utf8(std::string& bytes, const std::string& charset) {
  iconv_t converter = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InvalidArgument{"this system cannot read " + charset + "; send the body as UTF-8"};
  }
  std::string text(bytes.size() * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw InvalidArgument{"the body is not valid " + charset};
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string_view find_header(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value;
  }
  return {};
}

std::string_view Request::cookie(std::string_view name) const {
  for (const std::string_view pair : split(header("Cookie"), ';')) {
    if (const auto [key, value] = cut(pair, '='); key == name) return value;
  }
  return {};
}

std::string_view Target::param(std::string_view name) const {
  for (const auto& [key, value] : query) {
    if (key == name) return value;
  }
  return {};
}

Target parse_target(std::string_view text) {
  if (!text.starts_with('/')) throw InvalidArgument{"the target " + in_quotes(text) + " is not a path"};
  const auto [path, query] = cut(text, '?');
  Target target{.final_slash = path.ends_with('/')};
  for (const std::string_view segment : split(path, '/')) target.path.push_back(url_decode(segment, false));
  for (const std::string_view pair : split(query, '&')) {
    const auto [key, value] = cut(pair, '=');
    target.query.emplace_back(url_decode(key, true), url_decode(value, true));
  }
  return target;
}

std::string url_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const auto [part, rest] = cut(text, separator);
    if (const std::string_view trimmed = trim(part); !trimmed.empty()) parts.push_back(trimmed);
    text = rest;
  }
  return parts;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto fold = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](char x, char y) { return fold(x) == fold(y); });
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

std::string_view parameter(std::string_view list, char separator, std::string_view name) {
  for (const std::string_view pair : split(list, separator)) {
    const auto [key, rest] = cut(pair, '=');
    if (!equal_ignoring_case(trim(key), name)) continue;
    const std::string_view value = trim(cut(rest, ';').first);
    return value.starts_with('"') ? cut(value.substr(1), '"').first : value;
  }
  return {};
}

Authority parse_authority(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) {
    const auto [host, rest] = cut(text.substr(1), ']');
    return {lower(host), std::string{cut(rest, ':').second}};
  }
  const auto [host, port] = cut(text, ':');
  return {lower(host), std::string{port}};
}

std::optional<ByteRange> parse_range(std::string_view header, std::int64_t size) {
  const auto [unit, range] = cut(header, '=');
  if (!equal_ignoring_case(unit, "bytes") || range.find('-') == std::string_view::npos) return std::nullopt;
  const auto [from, to] = cut(trim(range), '-');
  const std::optional<std::int64_t> first = parse_count(from);
  const std::optional<std::int64_t> last = parse_count(to);
  if (from.empty() && last) return ByteRange{size - std::min(*last, size), std::min(*last, size)};
  if (!first || (!to.empty() && (!last || *last < *first))) return std::nullopt;
  if (*first >= size) return ByteRange{};
  return ByteRange{*first, std::min(last.value_or(size), size - 1) - *first + 1};
}

std::string body_as_utf8(std::string body, std::string_view content_type) {
  constexpr std::array<std::string_view, 5> others{"utf-16", "utf-16le", "utf-16be", "iso-8859-1",
                                                   "windows-1252"};
  const bool marked = body.starts_with("\xff\xfe") || body.starts_with("\xfe\xff");
  const std::string charset = marked ? "utf-16" : lower(parameter(content_type, ';', "charset"));
  if (body.starts_with("\xef\xbb\xbf")) return body.substr(3);
  if (std::find(others.begin(), others.end(), charset) == others.end()) return body;
  return convert_to_utf8(body, charset);
}

}  // namespace taskwell::http
