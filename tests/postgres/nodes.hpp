#pragma once

#include <gtest/gtest.h>

#include <taskwell/taskwell.hpp>

#include "server.hpp"

namespace taskwell::test {

using namespace std::chrono_literals;

inline constexpr Kind<int, int> twice{"twice"};

/// A scheduler with a runtime of its own, as another machine would have.
struct Machine {
  Machine(const std::string& url, const SchedulerOptions& options) : jobs(runtime, url, options) {
    jobs.handle(twice, [this](Context&, int number) {
      ++runs;
      return 2 * number;
    });
  }

  std::atomic<int> runs{0};
  Runtime runtime;
  Scheduler jobs;
};

/// Runs each test directly and behind PgBouncer.
class EitherWay : public ::testing::TestWithParam<const char*> {
 protected:
  std::string url = std::string_view{GetParam()} == "direct" ? server_url() : pooler_url();
  SchedulerOptions options{.store_timeout = 60s, .schema = fresh_schema()};
};

inline const auto both_ways = ::testing::Values("direct", "pgbouncer");
inline const auto way_name = [](const auto& way) { return std::string{way.param}; };

}  // namespace taskwell::test
