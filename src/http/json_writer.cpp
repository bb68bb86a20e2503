#include "http/json_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <nlohmann/json.hpp>

#include <taskwell/instant.hpp>

namespace taskwell::http {
namespace {

using Digits = std::array<char, 32>;

template <class Number>
std::string_view spell(Digits& digits, Number number) {
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

}  // namespace

void JsonWriter::value(double number) {
  Digits digits;
  raw(std::isfinite(number) ? spell(digits, number) : std::string_view{});
}

void JsonWriter::value(Instant time) { string(format_instant(time)); }

void JsonWriter::value(Duration span) { string(format_duration(span)); }

void JsonWriter::integer(std::int64_t number) {
  Digits digits;
  raw(spell(digits, number));
}

void JsonWriter::string(std::string_view text) {
  const auto plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (!std::all_of(text.begin(), text.end(), plain)) {
    raw(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    return;
  }
  open('"');
  text_ += text;
  close('"');
}

void JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json.empty() ? "null" : json;
  needs_comma_ = true;
}

void JsonWriter::key(std::string_view name) {
  open('"');
  text_ += name;
  text_ += "\":";
}

void JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

void JsonWriter::separate() {
  if (needs_comma_) text_ += ',';
  needs_comma_ = false;
}

}  // namespace taskwell::http
