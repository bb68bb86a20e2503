// The conformance cases in ../shared/schedules, which are not part of the project.
#include <filesystem>
#include <fstream>

#include <nlohmann/json.hpp>

#include "schedule/firings.hpp"

namespace taskwell::test {
namespace {

void check_case(const nlohmann::json& one) {
  const std::string text = one.at("expr");
  const std::string zone = one.at("zone");
  SCOPED_TRACE(one.at("id").get<std::string>() + ": " + text);
  if (one.contains("error")) {
    EXPECT_THROW(static_cast<void>(cron(text, zone)), InvalidArgument);
    return;
  }
  try {
    const Schedule schedule = cron(text, zone);
    expect_firings(schedule, one.at("after").get<std::string>(), one.at("next"), one.at("ends"));
    EXPECT_NE(schedule.describe().find(schedule.zone()), std::string::npos);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

class Conformance : public testing::TestWithParam<const char*> {};

TEST_P(Conformance, EveryCasePasses) {
  const std::filesystem::path folder = SHARED_CASES;
  if (!std::filesystem::exists(folder))
    GTEST_SKIP() << "no conformance cases: " << folder << " does not exist";
  std::ifstream file{folder / (std::string{GetParam()} + ".jsonl")};
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) check_case(nlohmann::json::parse(line));
  EXPECT_GT(cases, 0);
  RecordProperty("cases", cases);
}

INSTANTIATE_TEST_SUITE_P(Dialects, Conformance, testing::Values("cron", "quartz", "systemd", "rrule"),
                         [](const auto& dialect) { return dialect.param; });

}  // namespace
}  // namespace taskwell::test
