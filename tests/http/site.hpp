#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <optional>
#include <string>

#include <taskwell/taskwell.hpp>

#include "http/wire.hpp"

namespace taskwell::http::test {

using namespace std::chrono_literals;

inline constexpr const char* later_job = R"({"kind": "echo", "delay": "1h"})";

inline const Headers admin{{"Authorization", "Bearer admin-token"}};
inline const Headers viewer{{"Authorization", "Bearer viewer-token"}};
/// End users, who may start "echo", "steps" and "file".
inline const Headers ann{{"X-User", "ann"}};
inline const Headers bob{{"X-User", "bob"}};

[[nodiscard]] Headers with(Headers headers, const std::string& name, const std::string& value);
/// Lets in all of the above.
[[nodiscard]] Access everyone();

[[nodiscard]] Json json(const Response& response);
/// Whether `response` is a problem with this status, whose detail has `words`.
[[nodiscard]] ::testing::AssertionResult refused(const Response& response, int status,
                                                 std::string_view words = {});

/// Adds a test failure unless `value` is exactly what `schema` of the OpenAPI document describes.
void check_schema(const Json& value, const Json& schema);
[[nodiscard]] const Json& openapi();

/// A running scheduler on SQLite, and a router for it. Its kinds:
/// - "echo" logs and returns its arguments, or fails with `fail`;
/// - "steps" counts to 3, as far as `allowed_steps` lets it;
/// - "file" writes `size` bytes to "out put.bin";
/// - "add" takes two ints.
class Site : public ::testing::Test {
 protected:
  Site();

  /// `path` is below /api/v1. A JSON answer is checked against the OpenAPI document.
  Response call(const std::string& method, const std::string& path, const std::string& body = {},
                const Headers& headers = admin);
  /// Expects 200.
  Json get(const std::string& path, const Headers& headers = admin);
  /// Posts a job, and gives its id.
  std::string start(const std::string& job, const Headers& headers = admin);
  /// The job once it has ended.
  Json finished(const std::string& id, const Headers& headers = admin);

  TempFolder folder;
  std::atomic<int> allowed_steps = 0;
  Runtime runtime;
  Scheduler jobs{runtime, folder / "jobs.db"};
  std::optional<Router> router{std::in_place, jobs, RouterOptions{.access = everyone()}};
};

/// What the "file" kind writes.
[[nodiscard]] std::string file_content(std::size_t size);

}  // namespace taskwell::http::test
