// The pure rules that both stores follow, and the conversion of payloads.

#include <climits>
#include <cmath>
#include <random>

#include <taskwell/detail/codec.hpp>

#include "model/attempts.hpp"
#include "model/graph.hpp"
#include "model/id_runs.hpp"
#include "model/log_text.hpp"
#include "model/retention.hpp"
#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

using namespace model;
using Json = nlohmann::json;
using std::chrono::days;

constexpr Instant today = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1};

TEST(Policy, BackoffGrowsToItsCapAndStaysThere) {
  struct Case {
    Backoff backoff;
    int failures;
    double chance;
    Duration pause;
  };
  for (const Case& one : std::vector<Case>{{{}, 1, 0, 1s},
                                           {{}, 4, 0, 8s},
                                           {{}, 4, 0.5, 7200ms},
                                           {{}, 400, 0, 1h},
                                           {{}, INT_MAX, 0.5, 54min},
                                           {{.first = 0s}, 4000, 0, 0s},
                                           {{.first = 2h}, 1, 0, 1h},
                                           {{.factor = 1}, 400, 0, 1s},
                                           {{.cap = Duration::max()}, 400, 0, Duration::max()}}) {
    EXPECT_EQ(backoff_pause(one.backoff, one.failures, one.chance), one.pause) << one.failures;
  }
}

TEST(Policy, AFailureIsFinalOnceTheAttemptsAreUsed) {
  EXPECT_EQ(after_failure({}, 1, "", 0), std::nullopt);
  EXPECT_EQ(after_failure({.max_attempts = 3}, 2, "", 0), 2s);
  EXPECT_EQ(after_failure({.max_attempts = 3}, 3, "", 0), std::nullopt);
  EXPECT_EQ(after_failure({.rule = [](int failures, std::string_view) { return failures * 1min; }}, 9, "", 0),
            9min);
}

TEST(Policy, OnlyCrashesAsTheSoleSuspectPark) {
  struct Case {
    JobRole role;
    std::optional<OnCrash> started;
    History before;
    int used;
    int strikes;
    Reason failure;
  };
  for (const Case& one : std::vector<Case>{
           {JobRole::job, std::nullopt, {}, 0, 0, Reason::none},
           {JobRole::job, std::nullopt, {.crashes = 50, .strikes = 2}, 0, 2, Reason::none},
           {JobRole::job, OnCrash::run_again, {.crashes = 1}, 0, 0, Reason::none},
           {JobRole::job, OnCrash::run_again_as_suspect, {.crashes = 3, .strikes = 1}, 0, 2, Reason::none},
           {JobRole::job, OnCrash::run_again_as_suspect, {.crashes = 4, .strikes = 2}, 0, 3, Reason::parked},
           {JobRole::job, OnCrash::use_attempt, {}, 1, 0, Reason::none},
           {JobRole::job, OnCrash::fail, {}, 1, 0, Reason::interrupted},
           {JobRole::tracked, std::nullopt, {}, 1, 0, Reason::interrupted}}) {
    const CrashStep step = after_crash(one.before, one.role, one.started);
    EXPECT_EQ(std::tuple(step.history.used, step.history.strikes, to_string(step.failure)),
              std::tuple(one.used, one.strikes, to_string(one.failure)));
  }
  EXPECT_FALSE(is_suspect({.crashes = 1}));
  EXPECT_TRUE(is_suspect({.crashes = 2}));
}

TEST(Policy, AnEdgeFollowsItsPrerequisitesEnd) {
  using enum EdgeStatus;
  const auto edges = [](JobState state, Reason reason) {
    return std::vector{edge_status(Needs::success, state, reason), edge_status(Needs::failure, state, reason),
                       edge_status(Needs::any_end, state, reason)};
  };
  EXPECT_EQ(edges(JobState::succeeded, Reason::none), (std::vector{met, not_needed, met}));
  EXPECT_EQ(edges(JobState::failed, Reason::timeout), (std::vector{broken, met, met}));
  EXPECT_EQ(edges(JobState::cancelled, Reason::stop_requested), (std::vector{broken, broken, met}));
  EXPECT_EQ(edges(JobState::cancelled, Reason::not_needed), (std::vector{not_needed, not_needed, met}));
  EXPECT_EQ(both_needs(Needs::any_end, Needs::failure), Needs::failure);
  EXPECT_THROW((void)both_needs(Needs::failure, Needs::success), InvalidArgument);
}

TEST(Policy, AJobGoesOnlyWhenEveryConditionHolds) {
  EXPECT_EQ(review({.due = today}, today), WaitStep::go);
  for (const Conditions& held : std::vector<Conditions>{{.edges = EdgeStatus::open},
                                                        {.due = today + 1ns},
                                                        {.awaits_event = true},
                                                        {.flag_unset = true},
                                                        {.gated = true}}) {
    EXPECT_EQ(review(held, today), WaitStep::stay);
  }
  EXPECT_EQ(review({.edges = EdgeStatus::broken, .due = today + 1h}, today), WaitStep::cancel);
}

TEST(Policy, AWorkflowEndsLikeItsWorstStep) {
  StepEnds steps{{{JobState::succeeded, Reason::none}, 3}, {{JobState::cancelled, Reason::not_needed}, 1}};
  EXPECT_EQ(workflow_end(steps), std::pair(JobState::succeeded, Reason::none));
  steps[{JobState::cancelled, Reason::stop_requested}] = 1;
  EXPECT_EQ(workflow_end(steps), std::pair(JobState::cancelled, Reason::stop_requested));
  steps[{JobState::failed, Reason::timeout}] = 1;
  EXPECT_EQ(workflow_end(steps), std::pair(JobState::failed, Reason::step_failed));
}

TEST(Policy, ALongChainNeedsNoStackAndALongCycleAShortMessage) {
  constexpr int links = million / 10;
  std::vector<detail::Step> steps;
  steps.reserve(links);
  for (int i = 0; i < links; ++i) {
    steps.push_back({"k", "0", {std::to_string((i + 1) % links)}, {.name = std::to_string(i)}});
  }
  const std::string message = thrown<InvalidArgument>([&] { (void)plan_workflow(steps); });
  EXPECT_TRUE(message.ends_with("19 -> ... -> 0")) << message;
  steps.back().after.clear();
  EXPECT_EQ(std::ssize(plan_workflow(steps)), links);
}

TEST(Policy, ALeapAheadIsBelievedAfterADayAndAStepBackAtOnce) {
  TrustedTime trusted;
  trusted.update(today, 0s);
  trusted.update(today + days{365}, 1min);
  trusted.update(today + days{365} + 23h, 23h);
  EXPECT_EQ(trusted.time, today + 23h + 1min);
  trusted.update(today + days{366}, 1h);
  EXPECT_EQ(trusted.time, today + days{366});
  trusted.update(today, 1min);
  EXPECT_EQ(trusted.time, today);
}

TEST(Policy, PruningGoesByAgeAndThenByNumber) {
  PruneRule by_age{{}, today, today, 10};
  EXPECT_TRUE(by_age.take(JobState::succeeded, today - days{7}));
  EXPECT_FALSE(by_age.take(JobState::succeeded, today - days{7} + 1s));
  EXPECT_TRUE(by_age.take(JobState::cancelled, today - days{30}));
  EXPECT_FALSE(by_age.take(JobState::failed, today - days{29}));
  EXPECT_FALSE(by_age.reaches(today - days{6}));

  PruneRule by_number{{}, today, today, 1'000'001};
  EXPECT_FALSE(by_number.take(JobState::failed, today - 1h));
  EXPECT_FALSE(by_number.take(JobState::succeeded, today - 9min));
  EXPECT_TRUE(by_number.take(JobState::succeeded, today - 11min));
  EXPECT_FALSE(by_number.take(JobState::succeeded, today - 11min));

  PruneRule for_ever{{.succeeded = Duration::max(), .failed = Duration::max()}, today, today, 10};
  EXPECT_FALSE(for_ever.take(JobState::succeeded, today - days{10'000}));
}

TEST(Policy, ALogOfAnyBytesStaysValidAndWithinItsLimit) {
  std::mt19937 random{1};
  const Strings pieces{"a", "é", "€", "😀", "\xff", "\xe2\x82", std::string(1, '\0'), "\n"};
  for (int round = 0; round < 200; ++round) {
    const std::size_t limit = 40 + random() % 100;
    LogText log;
    append_line(log, "first", limit);
    for (auto lines = random() % 12; lines > 0; --lines) {
      std::string line;
      for (auto size = random() % (lines == 3 ? 400 : 20); size > 0; --size) line += pieces[random() % 8];
      append_line(log, line, limit);
    }
    append_line(log, "last", limit);
    const LogText stored = trimmed(log, limit);
    const std::string text = text_from(stored, 0);
    ASSERT_LE(stored.head.size() + stored.tail.size(), limit + 3);
    ASSERT_NO_THROW((void)Json(text).dump());
    ASSERT_TRUE(text.starts_with("first\n") && text.ends_with("last\n")) << text;
    ASSERT_EQ(text.find('\0'), std::string::npos);
    ASSERT_EQ(text_from(stored, stored.size - 5), "last\n");
  }
}

TEST(Policy, PruningTakesBiggerBitesOnlyWhileItFallsBehind) {
  PruneWindow window;
  std::int64_t kept = 1'000'000;
  const auto rounds = [&](int count, int finishing) {
    for (int round = 0; round < count; ++round) {
      const int pruned = window.size();
      window.record(kept, static_cast<std::size_t>(pruned));
      kept += finishing - pruned;
    }
  };
  rounds(10, 0);
  EXPECT_EQ(window.size(), 5000);
  rounds(20, 15'000);
  EXPECT_LT(kept, 950'000);
  rounds(20, 0);
  EXPECT_EQ(window.size(), 5000);
}

TEST(Policy, IdsAreWrittenAsRuns) {
  for (const auto& [ids, text] : std::vector<std::pair<Ids, std::string>>{
           {{}, ""}, {{7}, "7"}, {{1, 2, 3, 5, 7, 8}, "1-3,5,7-8"}, {{1LL << 62}, "4611686018427387904"}}) {
    EXPECT_EQ(write_ids(ids), text);
    EXPECT_EQ(read_ids(text), ids);
  }
  EXPECT_EQ(write_ids({3, 1, 2, 2}), "1-3");
  EXPECT_EQ(read_ids(write_id_list({3, 4, 4, 1})), (Ids{3, 4, 4, 1}));
}

TEST(Codec, RefusesANumberThatWouldChange) {
  for (const char* text :
       {"2.9", "4294967297", "-2147483649", "1e30", "18446744073709551615", "null", "true"}) {
    EXPECT_THROW((void)detail::decode<int>(text), InvalidArgument) << text;
  }
  EXPECT_THROW((void)detail::decode<std::uint64_t>("-1"), InvalidArgument);
  EXPECT_THROW((void)detail::decode<std::int64_t>("9223372036854775808"), InvalidArgument);
  EXPECT_THROW((void)detail::decode<double>("9007199254740993"), InvalidArgument);
  EXPECT_THROW((void)detail::decode<float>("1e300"), InvalidArgument);
  EXPECT_THROW((void)detail::decode<std::vector<std::uint8_t>>("[1, 256]"), InvalidArgument);
}

TEST(Codec, AcceptsANumberThatOnlyLooksDifferent) {
  EXPECT_EQ(detail::decode<int>("2.0"), 2);
  EXPECT_EQ(detail::decode<int>("1e9"), 1'000'000'000);
  EXPECT_EQ(detail::decode<double>("3"), 3.0);
  EXPECT_EQ(detail::decode<float>("0.1"), 0.1F);
  EXPECT_EQ(detail::decode<std::uint64_t>("18446744073709551615"), UINT64_MAX);
}

TEST(Codec, RefusesWhatJsonCannotHold) {
  EXPECT_THROW((void)detail::encode(std::nan("")), InvalidArgument);
  EXPECT_THROW((void)detail::encode(Json{{"deep", {1, HUGE_VAL}}}), InvalidArgument);
  EXPECT_THROW((void)detail::encode(std::string{"\xff"}), InvalidArgument);
  EXPECT_THROW((void)detail::read_json("{"), InvalidArgument);
}

TEST(Codec, RefusesDeepNestingWithoutRecursing) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(detail::write_json(detail::read_json(nested(100))), nested(100));
  EXPECT_THROW((void)detail::read_json(nested(101)), LimitExceeded);
  EXPECT_THROW((void)detail::read_json(nested(500'000)), LimitExceeded);
  EXPECT_THROW((void)detail::write_json(Json::parse(nested(100'000))), LimitExceeded);
  EXPECT_NO_THROW((void)detail::read_json('"' + nested(500) + '"'));
}

}  // namespace
}  // namespace taskwell::test
