#include "http/syntax.hpp"

#include <gtest/gtest.h>

#include <taskwell/error.hpp>

namespace taskwell::http {
namespace {

TEST(Syntax, DecodesATargetAfterSplittingIt) {
  const Target target = parse_target("/a+b/c%2Fd/?x=1+2%263&empty&y==");
  EXPECT_EQ(target.path, (std::vector<std::string>{"a+b", "c/d"}));
  EXPECT_TRUE(target.final_slash);
  EXPECT_EQ(target.param("x"), "1 2&3");
  EXPECT_EQ(target.param("y"), "=");
  for (const char* bad : {"", "*", "/%", "/%4", "/?a=%zz"}) {
    EXPECT_THROW(static_cast<void>(parse_target(bad)), InvalidArgument) << bad;
  }
}

TEST(Syntax, ReadsOneRangeAndIgnoresAnythingElse) {
  const auto shown = [](const char* header, std::int64_t size) {
    const std::optional<ByteRange> range = parse_range(header, size);
    return !range               ? "whole"
           : range->length == 0 ? "none"
                                : std::to_string(range->offset) + "+" + std::to_string(range->length);
  };
  const std::vector<std::pair<const char*, std::string>> cases{
      {"bytes=0-0", "0+1"},       {"bytes=3-", "3+7"},   {"bytes=3-9223372036854775807", "3+7"},
      {"bytes=-4", "6+4"},        {"bytes=-40", "0+10"}, {"bytes=10-", "none"},
      {"bytes=-0", "none"},       {"", "whole"},         {"bytes=5-4", "whole"},
      {"bytes=0-1,3-4", "whole"}, {"bytes=-", "whole"},  {"lines=1-2", "whole"},
  };
  for (const auto& [header, expected] : cases) EXPECT_EQ(shown(header, 10), expected) << header;
  EXPECT_EQ(shown("bytes=0-", 0), "none");
}

TEST(Syntax, FindsAParameter) {
  EXPECT_EQ(parameter("respond-async, Wait = \"10\"; x=1", ',', "wait"), "10");
  EXPECT_EQ(parameter("nowait=1", ',', "wait"), "");
  EXPECT_EQ(parse_authority("[::1]:80").host, "::1");
  EXPECT_EQ(parse_authority("Example.COM:80").port, "80");
}

TEST(Syntax, RefusesABodyThatIsNotInItsDeclaredEncoding) {
  EXPECT_THROW(static_cast<void>(body_as_utf8("\xff\xfe{", "")), InvalidArgument);
}

}  // namespace
}  // namespace taskwell::http
