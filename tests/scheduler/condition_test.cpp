// What a job can wait for.

#include <taskwell/instant.hpp>

#include "scheduler/trigger_support.hpp"

namespace taskwell::test {
namespace {

class Condition : public TriggerTest {
 protected:
  std::string why(JobId id) {
    settle();
    return waiting_for(jobs().get(id));
  }

  /// Adds the kind "gated", whose jobs are ready while their argument is at most `level`.
  void handle_gated(PoolName pool = {}) {
    handle("gated", [](Context&, const Json& args) { return args; },
           {.pool = std::move(pool), .ready = [this](const Json& args) { return args.get<int>() <= level; }});
  }

  /// Declares the pool "one", and fills its only slot for a minute.
  void fill_pool() {
    runtime().pool("one", {.limit = 1});
    add("sleep", 60, {.pool = "one"});
    settle();
  }

  std::atomic<int> level = 0;
};

TEST_F(Condition, ATimeAndADelayMustBothPass) {
  add("note", nullptr, {.at = start - day});
  add("note", nullptr, {.at = start + 1h, .delay = 10min});
  const JobId last = add("note", nullptr, {.at = start + 10min, .delay = 2h});
  EXPECT_HAS(why(last), "2030-01-01T02:00:00Z");
  pass(day);
  EXPECT_EQ(ran(), "0s 1h 2h");
}

TEST_F(Condition, AllMustHoldWhicheverComesLast) {
  handle_gated();
  for (std::size_t last = 0; last < 5; ++last) {
    level = 0;
    jobs().set_flag("open", false);
    const JobId first = add("echo", nullptr, {.delay = year});
    const JobId job = add("gated", 1, {.delay = 1min, .after = {first}, .event = "go", .flag = "open"});
    const std::vector<std::pair<std::string, std::function<void()>>> conditions{
        {"its time", [&] { pass(1min); }},
        {"job " + first.str(), [&] { jobs().run_now(first); }},
        {"the event \"go\"", [&] { jobs().emit("go"); }},
        {"the flag \"open\"", [&] { jobs().set_flag("open", true); }},
        {"ready", [&] { level = 1, jobs().recheck(); }}};
    for (std::size_t step = 1; step <= 5; ++step) {
      const auto& [words, meet] = conditions[(last + step) % 5];
      EXPECT_EQ(status(job), "waiting") << words;
      EXPECT_HAS(why(job), words);
      meet();
    }
    EXPECT_EQ(status(job), "succeeded") << conditions[last].first;
    EXPECT_EQ(why(job), "");
  }
}

TEST_F(Condition, OnlyALaterEventCountsAndTheFirstGivesThePayload) {
  jobs().emit("go", "early");
  const JobId job = add("note", nullptr, {.delay = 1h, .event = "go"});
  add("note", nullptr, {.event = "Go"});
  pass(1min);
  EXPECT_EQ(jobs().emit("go", "first"), 1);
  EXPECT_EQ(jobs().emit("go", "second"), 0);
  EXPECT_FALSE(contains(why(job), "event"));
  be_down(1min);
  pass(2h);
  ASSERT_EQ(ran(), "1h");
  EXPECT_EQ(runs.all()[0].origin.payload, R"("first")");
  EXPECT_EQ(jobs().get(job).origin.event, "go");
}

TEST_F(Condition, AnEventReachesEveryWaiter) {
  node->add_many("echo", 6000 / scale, {.event = "go"});
  EXPECT_EQ(jobs().emit("go"), 6000 / scale);
  settle();
  EXPECT_EQ(jobs().counts(), Counts{.succeeded = 6000 / scale});
}

TEST_F(Condition, ARetryKeepsThePayloadAndNeedsNoSecondEvent) {
  handle("reader", [](Context& ctx, const Json&) -> Json {
    if (ctx.attempt() < 3) throw Boom{};
    return ctx.event_payload<int>().value_or(-1);
  });
  const Job<Json> job = add("reader", nullptr, {.event = "go", .max_attempts = 2});
  jobs().emit("go", 42);
  pass(1min);
  ASSERT_EQ(status(job), "failed: error");
  jobs().retry(job);
  pass(1min);
  EXPECT_EQ(job.info().result, "42");
}

TEST_F(Condition, AJobCancelledWhileItWaitedStillNeedsThemWhenRetried) {
  const JobId for_event = add("note", nullptr, {.event = "go"});
  const JobId for_time = add("note", nullptr, {.at = start + 1h});
  for (const JobId job : {for_event, for_time}) {
    jobs().cancel(job);
    jobs().retry(job);
    EXPECT_EQ(status(job), "waiting");
  }
  jobs().emit("go");
  pass(1h);
  EXPECT_EQ(ran(), "0s 1h");
}

TEST_F(Condition, BadEventsAndFlagsAreRefusedAndChangeNothing) {
  const JobId job = add("echo", nullptr, {.event = "go"});
  EXPECT_THROW(jobs().emit(""), InvalidArgument);
  EXPECT_THROW(jobs().emit("a\nb"), InvalidArgument);
  EXPECT_THROW(jobs().emit("go", std::string(2'000'000, 'x')), LimitExceeded);
  EXPECT_THROW(jobs().set_flag("", true), InvalidArgument);
  EXPECT_HAS(thrown<InvalidArgument>([&] { add("echo", nullptr, {.fire_on = "go"}); }), "delay");
  EXPECT_EQ(status(job), "waiting");
  EXPECT_TRUE(jobs().flags().empty());
}

TEST_F(Condition, FireOnStartsAJobOnceWhicheverComesFirst) {
  const JobId early = add("note", nullptr, {.delay = 2h, .fire_on = "alarm"});
  add("note", nullptr, {.delay = 10min, .fire_on = "alarm"});
  EXPECT_HAS(why(early), "or the event \"alarm\"");
  pass(1h);
  EXPECT_EQ(jobs().emit("alarm", 1), 1);
  EXPECT_EQ(jobs().emit("alarm", 2), 0);
  pass(day);
  ASSERT_EQ(ran(), "10m 1h");
  EXPECT_EQ(runs.all()[0].origin.payload, "");
  EXPECT_EQ(runs.all()[1].origin.payload, "1");
}

TEST_F(Condition, FireOnAndRunNowLiftOnlyTheTime) {
  const JobId by_event = add("note", nullptr, {.delay = day, .flag = "open", .fire_on = "alarm"});
  const JobId by_hand = add("note", nullptr, {.delay = day, .flag = "open"});
  jobs().emit("alarm");
  EXPECT_TRUE(jobs().run_now(by_hand));
  for (const JobId job : {by_event, by_hand}) EXPECT_EQ(why(job), "the flag \"open\" to be set");
  jobs().set_flag("open", true);
  pass(2 * day);
  EXPECT_EQ(ran(), "0s 0s");
  EXPECT_FALSE(jobs().run_now(by_hand));
}

TEST_F(Condition, AFlagIsStoredAndHoldsOnlyWhileSet) {
  jobs().set_flag("open", true);
  be_down(1min);
  EXPECT_EQ(status(add("note", nullptr, {.flag = "open"})), "succeeded");
  const JobId job = add("note", nullptr, {.delay = 1h, .flag = "open"});
  jobs().set_flag("open", false);
  pass(2h);
  EXPECT_EQ(status(job), "waiting");
  ASSERT_EQ(jobs().flags().size(), 1);
  EXPECT_FALSE(jobs().flags()[0].set);
}

TEST_F(Condition, AClearedFlagHoldsBackQueuedJobsButNotARunningOne) {
  jobs().set_flag("open", true);
  runtime().pool("one", {.limit = 1});
  const auto batch = node->add_many("sleep", 4, {.pool = "one", .flag = "open"});
  ASSERT_EQ(status(batch[1]), "running");
  jobs().set_flag("open", false);
  pass(1min);
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 2, .succeeded = 2}));
  jobs().set_flag("open", true);
  pass(1min);
  EXPECT_EQ(jobs().counts(), Counts{.succeeded = 4});
}

TEST_F(Condition, AFlagClearedByAQuickJobHoldsBackTheNext) {
  runtime().pool("one", {.limit = 1});
  handle("closer", [this](Context&, const Json& index) -> Json {
    if (index == 99) jobs().set_flag("open", false);
    return nullptr;
  });
  node->add_many("closer", 200, {.pool = "one", .flag = "open"});
  jobs().set_flag("open", true);
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 100, .succeeded = 100}));
}

TEST_F(Condition, AKindsPredicateIsAskedForEachJobAndAgainEverySecond) {
  handle_gated();
  const auto batch = node->add_many("gated", 3);
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 2, .succeeded = 1}));
  level = 1;
  pass(1s);
  EXPECT_EQ(status(batch[1]), "succeeded");
  EXPECT_EQ(batch[1].info().attempt, 1);
  level = 2;
  jobs().recheck();
  EXPECT_EQ(status(batch[2]), "succeeded");
}

TEST_F(Condition, APredicateMustStillHoldWhenTheJobStarts) {
  fill_pool();
  handle_gated("one");
  const JobId job = add("gated", 0);
  settle();
  level = -1;
  pass(2min);
  EXPECT_EQ(status(job), "waiting");
}

TEST_F(Condition, AReadyJobIsFoundBehindManyThatAreNot) {
  handle_gated();
  jobs().enqueue_many(AnyKind{"gated"}, std::vector<Json>(3000 / scale, 9));
  const JobId job = add("gated", 1);
  EXPECT_EQ(status(job), "waiting");
  level = 1;
  jobs().recheck();
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(Condition, APredicateThatThrowsHoldsOnlyItsJobAndIsReported) {
  handle_gated();
  const JobId bad = add("gated", "not a number");
  const JobId good = add("gated", 0);
  pass(5s);
  EXPECT_EQ(status(good), "succeeded");
  EXPECT_EQ(status(bad), "waiting");
  EXPECT_HAS(node->logged.all().at(0), "the ready predicate of \"gated\" fails");
}

TEST_F(Condition, AJobIsFreedWhenItsKindLosesThePredicate) {
  handle_gated();
  const JobId job = add("gated", 1);
  EXPECT_EQ(status(job), "waiting");
  restart();
  handle("gated", [](Context&, const Json& args) { return args; });
  pass(2s);
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(Condition, ADeadlineEndsTheWait) {
  const JobId job = add("echo", nullptr, {.event = "never", .deadline = start + 1h});
  pass(1h);
  EXPECT_EQ(status(job), "failed: deadline");
  EXPECT_EQ(jobs().emit("never"), 0);
}

TEST_F(Condition, ObserversSeeReadinessChange) {
  jobs().pause_pool("jobs");
  const JobId job = add("echo", nullptr, {.event = "go", .flag = "open"});
  Record<std::string> seen;
  const Subscription watch = jobs().observe(job, [&](const JobSummary& now) {
    seen.add(std::string{to_string(now.state)} + ": " + waiting_for(now));
  });
  const auto latest = [&] {
    pass(1s);
    return seen.all().empty() ? "" : seen.all().back();
  };
  EXPECT_EQ(latest(), R"(waiting: the event "go"; the flag "open" to be set)");
  jobs().emit("go");
  EXPECT_EQ(latest(), R"(waiting: the flag "open" to be set)");
  jobs().set_flag("open", true);
  EXPECT_EQ(latest(), R"(queued: the pool "jobs", which is paused)");
  jobs().set_flag("open", false);
  EXPECT_EQ(latest(), R"(waiting: the flag "open" to be set)");
}

TEST_F(Condition, WaitingForNamesAFullPoolAPausedOneAndAMissingHandler) {
  fill_pool();
  EXPECT_EQ(why(add("echo", nullptr, {.pool = "one"})), R"(a free slot in the pool "one", which is full)");
  EXPECT_EQ(why(add("absent")), R"(a node that handles the kind "absent")");
  jobs().pause_pool("jobs");
  EXPECT_EQ(why(add("echo")), R"(the pool "jobs", which is paused)");
}

TEST_F(Condition, EventsAndFlagsComeFromOtherProcessesToo) {
  const JobId job = add("echo", nullptr, {.event = "go", .flag = "open"});
  Node other{place, clock};
  EXPECT_EQ(other.jobs.emit("go"), 1);
  other.jobs.set_flag("open", true);
  EXPECT_EQ(status(job), "succeeded");
}

}  // namespace
}  // namespace taskwell::test
