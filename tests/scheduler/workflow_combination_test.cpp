// Workflows with retries, keys, conditions and retention.

#include "scheduler/combination.hpp"

namespace taskwell::test {
namespace {

TEST_F(Combination, RetryAllTakesAFailedWorkflowAndItsStepTogether) {
  restart({.store_timeout = 1s});
  handle_more();
  const JobId run = jobs().enqueue(Workflow{"w"}.step("a", flaky, "a"));
  const JobId plain = add("flaky", "plain");
  ASSERT_EQ(status(run), "failed: step_failed");
  broken = false;
  EXPECT_EQ(thrown<Error>([&] { jobs().retry_all({.state = JobState::failed}); }), "(nothing was thrown)");
  EXPECT_EQ(status(run), "succeeded");
  EXPECT_EQ(status(plain), "succeeded");
}

TEST_F(Combination, ARetriedCleanUpWaitsForTheStepThatComesBack) {
  Workflow plan{"w"};
  plan.step("extract", flaky, "extract")
      .step("load", AnyKind{"sleep"}, 60, {"extract"})
      .step("clean", flaky, "clean", {{"load", Needs::any_end}});
  const JobId run = jobs().enqueue(plan);
  ASSERT_EQ(status(run), "failed: step_failed");
  broken = false;
  jobs().retry(run);
  ASSERT_EQ(status(step_of(run, "load")), "running");
  EXPECT_EQ(status(step_of(run, "clean")), "waiting");
}

TEST_F(Combination, AWorkflowsEventOrFlagIsNeverDroppedForAStepsOwn) {
  const Workflow plan = Workflow{"w"}.step("a", echo, 1, {}, {.event = "arrived", .flag = "own"});
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().enqueue(plan, {.event = "approved"}); }), "both");
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().enqueue(plan, {.flag = "other"}); }), "both");
  EXPECT_EQ(jobs().counts(), Counts{});
  EXPECT_EQ(status(jobs().enqueue(plan, {.event = "arrived"})), "waiting");
}

TEST_F(Combination, AWorkflowDoesNotSucceedWithoutAStepThatWasPruned) {
  Workflow plan{"w"};
  plan.step("early", AnyKind{"fail"}, 1).step("late", flaky, "late", {}, {.delay = 5 * day});
  const JobId run = jobs().enqueue(plan);
  for (int passed = 0; passed < 32; ++passed) pass(day);
  ASSERT_EQ(status(run), "failed: step_failed");
  broken = false;
  jobs().retry(run);
  EXPECT_EQ(status(run), "failed: step_failed");
}

TEST_F(Combination, AWorkflowDoesNotSucceedWithoutAStepThatWasDeleted) {
  const JobId run = jobs().enqueue(Workflow{"w"}.step("a", AnyKind{"fail"}, 1).step("b", flaky, "b"));
  settle();
  jobs().remove_all({.kind = "fail"});
  broken = false;
  jobs().retry(run);
  EXPECT_EQ(status(run), "failed: step_failed");
}

TEST_F(Combination, AWorkflowDoesNotEndWhileItsStepsRun) {
  const JobId cause = add("flaky", "x");
  Workflow plan{"repair"};
  plan.step("a", AnyKind{"sleep"}, 60).step("b", echo, 1, {"a"});
  const JobId run = jobs().enqueue(plan, {.after = {failure_of(cause)}});
  ASSERT_EQ(status(step_of(run, "a")), "running");
  broken = false;
  jobs().retry(cause);
  EXPECT_EQ(status(run), "waiting");
  pass(2min);
  EXPECT_EQ(status(run), "succeeded");
}

TEST_F(Combination, RetryingAStepRespectsItsWorkflowsKey) {
  const JobId first = jobs().enqueue(Workflow{"w"}.step("a", flaky, "a"), {.unique_key = "k"});
  settle();
  jobs().enqueue(Workflow{"w"}.step("a", AnyKind{"sleep"}, 60), {.unique_key = "k"});
  broken = false;
  EXPECT_THROW(jobs().retry(step_of(first, "a")), Conflict);
  pass(1h);
  EXPECT_TRUE(jobs().retry(first)) << status(first) << ", with its step " << status(step_of(first, "a"));
}

TEST_F(Combination, ARetriedPlannedWorkflowTakesItsConcurrencySlotAgain) {
  constexpr Kind<Json> planned{"planned"};
  jobs().handle_workflow(planned, [](const Json&) {
    return Workflow{}.step("a", flaky, "a").step("b", AnyKind{"stubborn"}, 1, {"a"});
  });
  const JobId first = jobs().enqueue(planned, 1, {.concurrency_key = "c"});
  ASSERT_EQ(status(first), "failed: step_failed");
  broken = false;
  jobs().enqueue(planned, 2, {.concurrency_key = "c"});
  settle();
  EXPECT_THROW(jobs().retry(first), Conflict);
  pass(5min);
  EXPECT_TRUE(jobs().retry(first));
  jobs().enqueue(planned, 3, {.concurrency_key = "c"});
  pass(5min);
  EXPECT_EQ(status(first), "succeeded");
  EXPECT_EQ(gauge.peak(), 1);
}

TEST_F(Combination, AWorkflowOverTheLimitIsRefused) {
  Workflow plan;
  for (int n = 0; n <= 120'000; ++n) plan.step("step", echo, n);
  EXPECT_HAS(thrown<LimitExceeded>([&] { jobs().enqueue(plan); }), "120000");
}

TEST_F(Combination, AWorkflowThatCouldNotFollowItsPrerequisiteCanBeRetriedLater) {
  const JobId cause = add("flaky", "x");
  const JobId run = jobs().enqueue(Workflow{"w"}.step("a", echo, 1), {.after = {cause}, .unique_key = "k"});
  ASSERT_EQ(status(run), "cancelled: prerequisite");
  EXPECT_THROW(jobs().retry(run), Conflict);
  add("sleep", 60, {.unique_key = "k"});
  broken = false;
  jobs().retry(cause);
  pass(2min);
  EXPECT_TRUE(jobs().retry(run));
  EXPECT_EQ(status(run), "succeeded");
}

TEST_F(Combination, RunNowLeavesTheDelayOfALaterStep) {
  Workflow plan{"w"};
  plan.step("welcome", echo, 1).step("reminder", echo, 2, {"welcome"}, {.delay = 7 * day});
  const JobId run = jobs().enqueue(plan, {.delay = 1h});
  jobs().run_now(run);
  EXPECT_EQ(status(step_of(run, "reminder")), "waiting");
}

TEST_F(Combination, AWorkflowPastItsDeadlineSaysSo) {
  const JobId run =
      jobs().enqueue(Workflow{"w"}.step("a", AnyKind{"sleep"}, 600), {.deadline = clock->now() + 1min});
  pass(1h);
  EXPECT_EQ(status(run), "failed: deadline");
}

}  // namespace
}  // namespace taskwell::test
