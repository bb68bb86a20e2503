// Dependencies, children and workflows.

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

constexpr AnyKind fail{"fail"};
constexpr AnyKind flaky{"flaky"};
constexpr AnyKind nap{"sleep"};

class Graph : public SchedulerTest {
 protected:
  Graph() {
    handle("flaky", [this](Context&, const Json& args) {
      if (!mended) throw Boom{};
      return args;
    });
    handle("note", [this](Context&, const Json& args) {
      notes.add(args.dump());
      return args;
    });
    handle("total", [](Context& ctx, const Json&) {
      std::int64_t total = 0;
      for (const Json& part : ctx.results_of(echo)) total += part.get<int>();
      return total;
    });
    // Adds one child for each [kind, arguments].
    handle("parent", [](Context& ctx, const Json& children) {
      for (const Json& child : children) ctx.add_child(AnyKind{child[0].get<std::string>()}, child[1]);
      return nullptr;
    });
  }

  Strings steps_of(JobId workflow) {
    settle();
    Strings steps;
    for (const WorkflowStep& step : jobs().workflow(workflow).steps) {
      steps.push_back(step.job.name + " " + node->status(step.job.id));
    }
    return steps;
  }

  static Workflow chain(int links, const AnyKind& first) {
    Workflow workflow;
    workflow.step("0", first, 0);
    for (int i = 1; i < links; ++i) workflow.step(std::to_string(i), echo, i, {std::to_string(i - 1)});
    return workflow;
  }

  std::atomic<bool> mended{false};
  Record<std::string> notes;
};

using Dependencies = Graph;
using Workflows = Graph;

TEST_F(Dependencies, ADependantWaitsAndReadsResults) {
  handle("one", [](Context& ctx, const Json&) { return ctx.result_of(echo); });
  const auto early = add("echo", 40);
  const auto late = add("echo", 2, {.name = "the late one", .delay = 5s});
  const auto total = add("total", {}, {.after = {early, late, early}});
  const auto one = add("one", {}, {.after = {late}});
  const auto ambiguous = add("one", {}, {.after = {early, late}});
  const auto none = add("one");
  EXPECT_EQ(status(total), "waiting");
  EXPECT_EQ(waiting_for(total.info()), "job " + late.id().str() + " (the late one) to succeed");
  pass(5s);
  EXPECT_EQ(result_of(total), 42);
  EXPECT_EQ(result_of(one), 2);
  EXPECT_HAS(thrown<JobFailed>([&] { result_of(ambiguous); }), "several");
  EXPECT_HAS(thrown<JobFailed>([&] { result_of(none); }), "needs a succeeded");
  EXPECT_EQ(total.info().prerequisites.size(), 2U);
  EXPECT_EQ(late.info().dependants.size(), 3U);
}

TEST_F(Dependencies, EveryEndResolvesEveryEdgeWheneverItWasAdded) {
  const std::string ran = "succeeded";
  const std::string broken = "cancelled: prerequisite";
  const std::string spare = "cancelled: not_needed";
  struct Case {
    std::string kind;
    JobOptions options;
    bool cancel;
    Strings after_success_failure_and_end;
  };
  handle("late-fail", [](Context& ctx, const Json&) -> Json {
    ctx.sleep_for(2s);
    throw Boom{};
  });
  for (Case one : std::vector<Case>{{"sleep", {}, false, {ran, spare, ran}},
                                    {"late-fail", {}, false, {broken, ran, ran}},
                                    {"sleep", {.timeout = 1500ms}, false, {broken, ran, ran}},
                                    {"sleep", {}, true, {broken, broken, ran}}}) {
    one.options.delay = 1s;
    const auto prerequisite = add(one.kind, 2, one.options);
    std::vector<JobId> dependants;
    const auto add_dependants = [&] {
      for (const Needs needs : {Needs::success, Needs::failure, Needs::any_end}) {
        dependants.push_back(add("echo", 1, {.after = {{prerequisite, needs}}}));
      }
    };
    add_dependants();
    pass(2s);
    ASSERT_EQ(status(prerequisite), "running");
    add_dependants();
    for (const JobId id : dependants) EXPECT_EQ(status(id), "waiting");
    if (one.cancel) prerequisite.cancel();
    pass(2s);
    add_dependants();
    for (std::size_t i = 0; i < dependants.size(); ++i) {
      EXPECT_EQ(status(dependants[i]), one.after_success_failure_and_end[i % 3])
          << "edge " << i << " after " << status(prerequisite);
    }
  }
}

TEST_F(Dependencies, AnEdgeAddedAsItsPrerequisiteEndsIsNotLost) {
  for (int i = 0; i < 100; ++i) add("note", i, {.after = {add("echo", i)}});
  settle();
  EXPECT_EQ(notes.all().size(), 100U);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 200}));
}

TEST_F(Dependencies, AnEdgeThatCanNeverBeMetIsRefused) {
  const auto job = add("echo");
  EXPECT_THROW(add("echo", 1, {.after = {job, failure_of(job)}}), InvalidArgument);
  EXPECT_THROW(add("echo", 1, {.after = {JobId{}}}), Error);
  result_of(job);
  jobs().remove(job);
  EXPECT_THROW(add("echo", 1, {.after = {job}}), Gone);
  EXPECT_EQ(jobs().counts(), Counts{});
}

TEST_F(Dependencies, AFailedAttemptThatWillBeRetriedReleasesNobody) {
  const auto job = add("flaky", 1, {.max_attempts = 2});
  const auto alarm = add("echo", 1, {.after = {failure_of(job)}});
  EXPECT_EQ(status(alarm), "waiting");
  mended = true;
  pass(1s);
  EXPECT_EQ(status(alarm), "cancelled: not_needed");
}

TEST_F(Dependencies, RetryingAPrerequisiteBringsBackWhatItCancelled) {
  const auto first = add("flaky", 1, {.delay = 1s});
  const auto other = add("flaky", 1, {.delay = 1s});
  const auto second = add("echo", 2, {.after = {first}});
  const auto third = add("echo", 3, {.after = {second}});
  const auto timed = add("echo", 4, {.delay = 20s, .after = {first}});
  const auto both = add("echo", 5, {.after = {first, other}});
  const auto by_hand = add("echo", 6, {.after = {first}});
  by_hand.cancel();
  pass(1s);
  EXPECT_EQ(status(third), "cancelled: prerequisite");
  EXPECT_HAS(second.info().error, "job " + first.id().str());
  EXPECT_HAS(thrown<Conflict>([&] { jobs().retry(second); }), "job " + first.id().str());

  mended = true;
  EXPECT_TRUE(jobs().retry(first));
  EXPECT_EQ(status(third), "succeeded");
  EXPECT_EQ(status(timed), "waiting");
  EXPECT_EQ(status(both), "cancelled: prerequisite");
  EXPECT_EQ(status(by_hand), "cancelled: stop_requested");
  jobs().retry(other);
  pass(19s);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 6, .cancelled = 1}));
}

TEST_F(Dependencies, ADependantThatComesBackKeepsItsDeadline) {
  const auto first = add("flaky");
  const auto second = add("note", 2, {.after = {first}, .deadline = clock->now() + 5s});
  pass(6s);
  mended = true;
  jobs().retry(first);
  EXPECT_EQ(status(second), "failed: deadline");
  EXPECT_EQ(notes.all(), Strings{});
}

TEST_F(Dependencies, AJobThatIsStillNeededCannotBeDeleted) {
  const auto needed = add("echo", 1);
  const auto dependant = add("total", {}, {.delay = 1s, .after = {needed}});
  settle();
  EXPECT_HAS(thrown<Conflict>([&] { jobs().remove(needed); }), "needed by job " + dependant.id().str());
  pass(1s);
  EXPECT_TRUE(jobs().remove(needed));
  EXPECT_FALSE(dependant.info().prerequisites.at(0).state);
}

TEST_F(Dependencies, ARetriedJobDoesNotWaitForADeletedPrerequisite) {
  const auto needed = add("echo", 1, {.delay = 1h});
  const auto dependant = add("echo", 2, {.after = {needed}});
  dependant.cancel();
  EXPECT_TRUE(jobs().remove(needed));
  EXPECT_THROW(jobs().retry(dependant), Conflict);
  EXPECT_EQ(jobs().counts(), (Counts{.cancelled = 1}));
}

TEST_F(Dependencies, DependantsWaitForChildrenAndGrandchildren) {
  const auto parent = add("parent", Json::parse(R"([["echo", 1], ["parent", [["echo", 2], ["sleep", 5]]]])"),
                          {.owner = "ada"});
  const auto early = add("total", {}, {.after = {parent}});
  EXPECT_EQ(status(parent), "succeeded");
  const auto late = add("total", {}, {.after = {parent}});
  EXPECT_EQ(status(early), "waiting");
  EXPECT_EQ(status(late), "waiting");
  pass(5s);
  EXPECT_EQ(result_of(early), 3);
  EXPECT_EQ(result_of(late), 3);
  EXPECT_EQ(jobs().list({.owner = "ada"}).jobs.size(), 5U);
}

TEST_F(Dependencies, AFailedChildHoldsBackItsParentsDependants) {
  const auto dependant = add("echo", 1, {.after = {add("parent", Json::parse(R"([["flaky", 1]])"))}});
  EXPECT_EQ(status(dependant), "cancelled: prerequisite");
  mended = true;
  EXPECT_EQ(jobs().retry_all({.kind = "flaky"}), 1);
  EXPECT_EQ(status(dependant), "succeeded");
}

TEST_F(Dependencies, ChildrenAreCommittedOnlyWithASuccess) {
  handle("splitter",
         [](Context& ctx, const Json&) {
           ctx.add_child(AnyKind{"note"}, ctx.attempt());
           if (ctx.attempt() == 1) throw Boom{};
           return nullptr;
         },
         {.max_attempts = 2});
  const auto job = add("splitter");
  pass(1s);
  EXPECT_EQ(notes.all(), Strings{"2"});
  EXPECT_EQ(jobs().list({.kind = "note"}).jobs.at(0).parent, job.id());
}

TEST_F(Workflows, RunsItsStepsInOrderWithOneStateAndProgress) {
  handle("half", [](Context& ctx, const Json&) {
    ctx.set_total(2);
    ctx.advance();
    return ctx.sleep_for(5s);
  });
  Workflow workflow{"report"};
  workflow.step("sum", AnyKind{"total"}, {}, {"left", "right", "slow"})
      .step("left", echo, 1)
      .step("right", echo, 2)
      .step("slow", AnyKind{"half"}, {}, {"left"});
  const Job<void> job = jobs().enqueue(workflow);
  const auto next = add("echo", 1, {.after = {job}});
  settle();
  const WorkflowInfo info = jobs().workflow(job);
  EXPECT_EQ(info.job.name, "report");
  EXPECT_EQ(info.job.state, JobState::running);
  EXPECT_EQ(info.counts, (Counts{.waiting = 1, .running = 1, .succeeded = 2}));
  EXPECT_EQ(info.job.progress.percent, 62.5);
  EXPECT_EQ(status(next), "waiting");
  pass(5s);
  job.result().get();
  EXPECT_EQ(job.info().progress.percent, 100);
  EXPECT_EQ(jobs().get(info.steps.at(0).job.id).result, "3");
  EXPECT_EQ(status(next), "succeeded");
  EXPECT_THROW((void)jobs().workflow(next), NotFound);
}

TEST_F(Workflows, ABadGraphIsRefusedWhole) {
  const auto refusal = [&](const Workflow& workflow) {
    return thrown<InvalidArgument>([&] { jobs().enqueue(workflow); });
  };
  EXPECT_HAS(refusal(Workflow{}
                         .step("free", echo, 0)
                         .step("a", echo, 0, {"b"})
                         .step("b", echo, 0, {"c"})
                         .step("c", echo, 0, {"a"})),
             "a -> b -> c -> a");
  EXPECT_HAS(refusal(Workflow{}.step("a", echo, 0, {"a"})), "a -> a");
  EXPECT_HAS(refusal(Workflow{}.step("a", echo, 0).step("a", echo, 0)), "two steps");
  EXPECT_HAS(refusal(Workflow{}.step("load", echo, 0).step("b", echo, 0, {"laod"})), R"(mean "load")");
  EXPECT_HAS(refusal(Workflow{}.step("a", echo, 0).step("b", echo, 0, {}, {.max_attempts = 0})),
             "max_attempts");
  EXPECT_EQ(jobs().counts(), Counts{});
}

TEST_F(Workflows, AnEmptyOneFinishesAtOnce) {
  const Job<void> job = jobs().enqueue(Workflow{});
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(job.info().progress.percent, 100);
}

TEST_F(Workflows, IsRetriedFromItsFailedSteps) {
  Workflow workflow;
  workflow.step("a", AnyKind{"note"}, 1).step("b", flaky, 2, {"a"}).step("c", echo, 3, {"b"});
  const Job<void> job = jobs().enqueue(workflow);
  const auto next = add("echo", 1, {.after = {job}});
  EXPECT_EQ(steps_of(job), (Strings{"a succeeded", "b failed: error", "c cancelled: prerequisite"}));
  EXPECT_EQ(status(job), "failed: step_failed");
  EXPECT_HAS(job.info().error, R"(step "b")");
  mended = true;
  EXPECT_TRUE(jobs().retry(job));
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(status(next), "succeeded");
  EXPECT_EQ(notes.all(), Strings{"1"});
  EXPECT_FALSE(jobs().retry(job));
}

TEST_F(Workflows, CancelReachesEveryStepAndRetryResumes) {
  Workflow workflow;
  workflow.step("a", echo, 1).step("b", nap, 5, {"a"}).step("c", echo, 1, {{"b", Needs::any_end}});
  const Job<void> job = jobs().enqueue(workflow);
  settle();
  EXPECT_THROW(jobs().remove(job), Conflict);
  EXPECT_TRUE(job.cancel());
  EXPECT_EQ(steps_of(job),
            (Strings{"a succeeded", "b cancelled: stop_requested", "c cancelled: stop_requested"}));
  EXPECT_EQ(status(job), "cancelled: stop_requested");
  EXPECT_TRUE(jobs().retry(job));
  EXPECT_EQ(steps_of(job), (Strings{"a succeeded", "b running", "c waiting"}));
  pass(5s);
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_TRUE(jobs().remove(job));
  EXPECT_EQ(jobs().counts(), Counts{});
}

TEST_F(Workflows, CancelReachesChildrenOfAStepThatNeverLooked) {
  Promise<void> gate;
  handle("blind", [open = gate.future()](Context& ctx, const Json&) {
    open.get();
    ctx.add_child(AnyKind{"note"}, 1);
    return nullptr;
  });
  const Job<void> job = jobs().enqueue(Workflow{}.step("a", AnyKind{"blind"}, {}));
  settle();
  job.cancel();
  gate.set_value();
  EXPECT_EQ(status(job), "cancelled: stop_requested");
  EXPECT_EQ(notes.all(), Strings{});
}

TEST_F(Workflows, WaitsForItsStepsChildrenAndIgnoresAnUnneededStep) {
  Workflow workflow;
  workflow.step("a", AnyKind{"parent"}, Json::parse(R"([["sleep", 5]])"))
      .step("alarm", echo, 1, {{"a", Needs::failure}});
  const Job<void> job = jobs().enqueue(workflow);
  EXPECT_EQ(steps_of(job), (Strings{"a succeeded", "alarm cancelled: not_needed", " running"}));
  EXPECT_FALSE(has_ended(job.info().state));
  pass(5s);
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(Workflows, RunsNoStepWhenItsOwnPrerequisiteFails) {
  Workflow workflow;
  workflow.step("a", AnyKind{"note"}, 1).step("tidy", AnyKind{"note"}, 2, {{"a", Needs::any_end}});
  const auto first = add("flaky");
  const Job<void> job = jobs().enqueue(workflow, {.after = {first}});
  EXPECT_EQ(status(job), "cancelled: prerequisite");
  EXPECT_EQ(notes.all(), Strings{});
  mended = true;
  jobs().retry(first);
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(notes.all(), (Strings{"1", "2"}));
}

TEST_F(Workflows, NoneOfItsOptionsIsIgnored) {
  const Job<void> late = jobs().enqueue(Workflow{}.step("a", nap, 9).step("b", echo, 1, {"a"}),
                                        {.delay = 1s, .deadline = clock->now() + 3s});
  const Job<void> retried = jobs().enqueue(Workflow{}.step("a", flaky, 1), {.max_attempts = 2});
  EXPECT_EQ(steps_of(late), (Strings{"a waiting", "b waiting"}));
  mended = true;
  pass(3s);
  EXPECT_EQ(steps_of(late), (Strings{"a failed: deadline", "b failed: deadline"}));
  EXPECT_EQ(late.info().state, JobState::failed);
  EXPECT_EQ(status(retried), "succeeded");
  EXPECT_THROW(jobs().enqueue(chain(2, echo), {.concurrency_key = "one"}), InvalidArgument);
}

TEST_F(Workflows, AUniqueKeyCoversTheWholeOfIt) {
  const Job<void> failed = jobs().enqueue(chain(2, flaky), {.unique_key = "k"});
  EXPECT_EQ(status(failed), "failed: step_failed");
  const Job<void> holder = jobs().enqueue(chain(2, echo), {.delay = 1h, .unique_key = "k"});
  EXPECT_EQ(jobs().enqueue(chain(2, echo), {.unique_key = "k"}).id(), holder.id());
  EXPECT_THROW(jobs().retry(failed), Conflict);
  const Job<void> newer =
      jobs().enqueue(chain(2, echo), {.unique_key = "k", .on_duplicate = OnDuplicate::replace});
  EXPECT_EQ(status(holder), "cancelled: replaced");
  EXPECT_EQ(status(newer), "succeeded");
}

TEST_F(Workflows, AKindCanPlanOneFromItsArguments) {
  jobs().handle_workflow(Kind<Json, void>{"plan"}, [](const Json& links) { return chain(links, flaky); });
  const auto job = add("plan", 3);
  EXPECT_EQ(status(job), "failed: step_failed");
  mended = true;
  jobs().retry(job);
  EXPECT_EQ(steps_of(job), (Strings{"0 succeeded", "1 succeeded", "2 succeeded"}));
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(Workflows, ALongChainCompletesFailsAndIsDeleted) {
  EXPECT_EQ(status(jobs().enqueue(chain(300, echo))), "succeeded");
  constexpr int links = million / 200;
  const Job<void> job = jobs().enqueue(chain(links, fail));
  EXPECT_EQ(status(job), "failed: step_failed");
  EXPECT_EQ(jobs().workflow(job).counts, (Counts{.failed = 1, .cancelled = links - 1}));
  EXPECT_TRUE(jobs().remove(job));
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 301}));
}

TEST_F(Workflows, ManyStepsFanIntoOne) {
  constexpr std::int64_t width = million / 100;
  Workflow workflow;
  std::vector<StepPrerequisite> parts;
  for (int i = 1; i <= width; ++i) workflow.step(parts.emplace_back(std::to_string(i)).step, echo, i);
  workflow.step("total", AnyKind{"total"}, {}, parts);
  jobs().enqueue(workflow).result().get();
  EXPECT_EQ(result_of(jobs().job(jobs().list({.kind = "total"}).jobs.at(0).id)), width * (width + 1) / 2);
}

}  // namespace
}  // namespace taskwell::test
