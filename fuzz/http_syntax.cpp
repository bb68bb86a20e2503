// The grammars inside a request. Each takes any bytes, or throws InvalidArgument.

#include <cstdint>
#include <cstdlib>

#include <taskwell/error.hpp>

#include "http/syntax.hpp"

namespace http = taskwell::http;

namespace {

void check(bool condition) {
  if (!condition) std::abort();
}

template <class Parse>
void attempt(const Parse& parse) {
  try {
    static_cast<void>(parse());
  } catch (const taskwell::InvalidArgument&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text{reinterpret_cast<const char*>(data), size};
  attempt([&] { return http::parse_target(text); });
  attempt([&] { return http::body_as_utf8(text, text); });
  check(http::parse_target("/?q=" + http::url_encode(text)).param("q") == text);
  check(http::parse_authority(text).host.size() <= size);
  check(http::parameter(text, ',', "wait").size() <= size);
  check(http::Request{.headers = {{"Cookie", text}}}.cookie("a").size() <= size);
  for (const std::int64_t length : {std::int64_t{0}, std::int64_t{1000}, INT64_MAX}) {
    const http::ByteRange range = http::parse_range("bytes=" + text, length).value_or(http::ByteRange{});
    check(range.offset >= 0 && range.length >= 0 && range.length <= length - range.offset);
  }
  return 0;
}
