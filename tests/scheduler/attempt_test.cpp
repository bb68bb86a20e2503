// Retries, timeouts, checkpoints, unique keys, middleware and shutdown.

#include <set>

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

class Attempts : public SchedulerTest {
 protected:
  /// A kind that always fails, and notes the second of each start.
  void handle_doomed(KindOptions<Json> options) {
    handle(
        "doomed",
        [this, zero = clock->now()](Context& ctx, const Json&) -> Json {
          starts.add((clock->now() - zero) / 1s);
          ctx.log("try " + std::to_string(ctx.attempt()));
          throw Boom{"error " + std::to_string(ctx.attempt())};
        },
        std::move(options));
  }

  using Seconds = std::vector<std::int64_t>;
  Record<std::int64_t> starts;
};

TEST_F(Attempts, BackOffUpToTheCapAndEachKeepsItsRecord) {
  handle_doomed({.max_attempts = 5, .backoff = {.first = 1s, .factor = 3, .cap = 10s, .jitter = 0}});
  const Instant zero = clock->now();
  const auto job = add("doomed");
  EXPECT_EQ(status(job), "waiting");
  EXPECT_EQ(job.info().error, "error 1");
  EXPECT_HAS(waiting_for(job.info()), "its next attempt");
  pass(30s);
  EXPECT_EQ(starts.all(), (Seconds{0, 1, 4, 13, 23}));
  EXPECT_EQ(status(job), "failed: error");

  const JobInfo info = job.info();
  ASSERT_EQ(info.attempts.size(), 5U);
  for (int i = 0; i < 5; ++i) {
    const AttemptInfo& attempt = info.attempts[i];
    EXPECT_EQ(attempt.number, i + 1);
    EXPECT_EQ(attempt.error, "error " + std::to_string(i + 1));
    EXPECT_EQ(attempt.started_at, zero + starts.all()[i] * 1s);
    EXPECT_EQ(attempt.finished_at, attempt.started_at);
    EXPECT_EQ(attempt.node, info.node);
    EXPECT_HAS(jobs().log(job), "try " + std::to_string(i + 1));
  }
}

TEST_F(Attempts, JitterSpreadsRetriesOut) {
  node->add_many("fail", 40, {.max_attempts = 2, .backoff = Backoff{.first = 100s}});
  settle();
  std::set<Instant> times;
  for (const JobSummary& job : jobs().list().jobs) times.insert(job.due_at.value());
  EXPECT_GT(times.size(), 30U);
  EXPECT_GE(*times.begin(), clock->now() + 80s);
  EXPECT_LE(*times.rbegin(), clock->now() + 100s);
}

TEST_F(Attempts, ARuleDecidesUnlessTheJobHasItsOwnSettings) {
  handle_doomed({.retry = [](int failures, std::string_view error) -> std::optional<Duration> {
    if (error == "error 3") return std::nullopt;
    return failures * 2s;
  }});
  add("doomed");
  pass(10s);
  EXPECT_EQ(starts.all(), (Seconds{0, 2, 6}));
  add("doomed", {}, {.max_attempts = 2, .backoff = Backoff{.first = 5s, .jitter = 0}});
  pass(20s);
  EXPECT_EQ(starts.all(), (Seconds{0, 2, 6, 10, 15}));
  EXPECT_EQ(jobs().counts(), (Counts{.failed = 2}));
}

TEST_F(Attempts, ARuleThatThrowsFailsOnlyItsJob) {
  handle_doomed({.retry = [](int, std::string_view) -> std::optional<Duration> { throw Boom{"bad rule"}; }});
  EXPECT_EQ(status(add("doomed")), "failed: error");
  EXPECT_EQ(status(add("echo")), "succeeded");
}

TEST_F(Attempts, RetryByHandGivesAllTheAttemptsAgain) {
  handle_doomed({.max_attempts = 2, .backoff = {.first = 0s}});
  const auto job = add("doomed");
  settle();
  EXPECT_TRUE(jobs().retry(job));
  EXPECT_EQ(thrown<JobFailed>([&] { result_of(job); }), "error 4");
  EXPECT_EQ(job.info().attempts.size(), 4U);
  EXPECT_FALSE(jobs().retry(add("echo", 1, {.delay = 1h})));
}

TEST_F(Attempts, AHandlerCanFailForGoodOrSnooze) {
  handle("hopeless", [](Context&, const Json&) -> Json { throw PermanentFailure{"no such card"}; },
         {.max_attempts = 9});
  handle("patient", [this, until = clock->now() + 6s](Context& ctx, const Json&) {
    if (clock->now() < until) throw Snooze{2s};
    return ctx.attempt();
  });
  EXPECT_EQ(status(add("hopeless")), "failed: error");
  const auto job = add("patient");
  pass(5s);
  EXPECT_EQ(status(job), "waiting");
  pass(1s);
  EXPECT_EQ(result_of(job), 1);
  EXPECT_EQ(job.info().attempts.at(0).reason, Reason::snoozed);
}

TEST_F(Attempts, ATimeoutCoversOneAttemptFromItsStart) {
  handle("slow", [](Context& ctx, const Json&) { return ctx.sleep_for(ctx.attempt() == 1 ? 1h : 2s); },
         {.timeout = 3s, .max_attempts = 2, .backoff = {.jitter = 0}});
  const auto job = add("slow", {}, {.delay = 5s});
  const auto own = add("slow", {}, {.timeout = 1s, .max_attempts = 1});
  pass(1s);
  EXPECT_EQ(status(own), "failed: timeout");
  pass(6s);
  EXPECT_EQ(status(job), "running");
  pass(4s);
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(job.info().attempts.at(0).reason, Reason::timeout);
}

TEST_F(Attempts, ABodyThatIgnoresItsStopIsInterruptedAfterTheGrace) {
  Promise<void> never;
  handle("deaf", [future = never.future()](Context&, const Json&) {
    future.get();
    return nullptr;
  });
  const auto timed = add("deaf", {}, {.timeout = 1s});
  const auto cancelled = add("deaf", {}, {.max_attempts = 3});
  settle();
  cancelled.cancel();
  pass(9s);
  EXPECT_EQ(jobs().counts(), (Counts{.running = 2}));
  pass(2s);
  EXPECT_EQ(status(timed), "failed: timeout");
  EXPECT_EQ(status(cancelled), "cancelled: stop_requested");
}

TEST_F(Attempts, ADeadlineCoversTheWholeJobInAnyState) {
  const Instant deadline = clock->now() + 5s;
  const std::vector<JobId> ids{add("echo", 1, {.delay = 1h, .deadline = deadline}),
                               add("unhandled", 1, {.deadline = deadline}),
                               add("sleep", 3600, {.deadline = deadline, .max_attempts = 99}),
                               add("fail", 1, {.deadline = deadline, .max_attempts = 99})};
  pass(5s - 1ms);
  EXPECT_EQ(jobs().counts().unfinished(), 4);
  pass(1ms);
  for (const JobId id : ids) EXPECT_EQ(status(id), "failed: deadline") << jobs().get(id).kind;
}

TEST_F(Attempts, NoJobStartsAfterItsDeadline) {
  EXPECT_EQ(status(add("echo", 1, {.deadline = clock->now() - 1s})), "failed: deadline");
  reopen();
  node->add_many("echo", 6000, {.deadline = clock->now() + 1s});
  clock->advance(2s);
  jobs().start();
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.failed = 6001}));
}

TEST_F(Attempts, ACheckpointOutlivesFailuresAndDeploys) {
  const auto handle_pages = [this] {
    handle("pages",
           [this](Context& ctx, const Json&) {
             int page = ctx.last_checkpoint<int>().value_or(0);
             starts.add(page);
             while (page < 10 && ctx.sleep_for(1s)) {
               ctx.checkpoint(++page);
               if (page == 3) throw Boom{};
             }
             return page;
           },
           {.max_attempts = 2, .backoff = {.first = 0s}});
  };
  handle_pages();
  const auto job = add("pages");
  pass(7s);
  restart();
  handle_pages();
  pass(3s);
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(starts.all(), (Seconds{0, 3, 7}));
  EXPECT_EQ(jobs().get(job).attempt, 2);
}

TEST_F(Attempts, AnOversizedCheckpointIsRefused) {
  restart({.max_payload = 100});
  handle("big", [](Context& ctx, const Json&) {
    return thrown<LimitExceeded>([&] { ctx.checkpoint(Json(std::string(100, 'x'))); });
  });
  EXPECT_HAS(result_of(add("big")).get<std::string>(), "limit of 100");
}

TEST_F(Attempts, MiddlewareWrapsEachOneOutermostFirst) {
  Record<std::string> calls;
  for (const std::string name : {"outer", "inner"}) {
    jobs().use([&calls, name](Context&, const AttemptView& attempt, const std::function<void()>& next) {
      if (attempt.args == "13") throw PermanentFailure{"unlucky"};
      calls.add(name + " " + std::string{attempt.kind} + " " + std::to_string(attempt.attempt));
      next();
      calls.add("/" + name);
    });
  }
  EXPECT_EQ(result_of(add("echo", 1)), 1);
  EXPECT_EQ(calls.all(), (Strings{"outer echo 1", "inner echo 1", "/inner", "/outer"}));
  EXPECT_EQ(thrown<JobFailed>([&] { result_of(add("echo", 13)); }), "unlucky");
  EXPECT_EQ(thrown<JobFailed>([&] { result_of(add("fail")); }), "boom");
}

using UniqueKeys = SchedulerTest;

TEST_F(UniqueKeys, RacingEnqueuesAllGetOneJob) {
  Node other{place, clock};
  Record<JobId> ids;
  {
    std::vector<std::jthread> threads;
    threads.reserve(32);
    for (int i = 0; i < 32; ++i) {
      threads.emplace_back([&, i] {
        ids.add((i % 2 == 0 ? *node : other).add("echo", i, {.delay = 1h, .unique_key = "order-7"}));
      });
    }
  }
  EXPECT_EQ(ids.all(), std::vector<JobId>(32, jobs().find_by_key("order-7")->id));
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 1}));
}

TEST_F(UniqueKeys, BelongToAnOwnerAndHoldWithinABatch) {
  const std::vector<JobId> ids = jobs().enqueue_all({{"idle", 1, {.unique_key = "k"}},
                                                     {"idle", 2, {.unique_key = "k"}},
                                                     {"idle", 3, {.unique_key = "k", .owner = "ada"}}});
  EXPECT_EQ(ids[0], ids[1]);
  EXPECT_EQ(jobs().find_by_key("k")->args, "1");
  EXPECT_EQ(jobs().find_by_key("k", "ada")->id, ids[2]);
  EXPECT_FALSE(jobs().find_by_key("other"));
}

TEST_F(UniqueKeys, AKeyAndASlotAreFreeHoweverTheirHolderEnds) {
  const auto wait = [this](JobId) { pass(2s); };
  const auto cancel = [this](JobId id) { jobs().cancel(id); };
  struct Case {
    std::string kind;
    JobOptions options;
    std::function<void(JobId)> end;
  };
  for (Case one : std::vector<Case>{{"idle", {.deadline = clock->now() + 1s}, wait},
                                    {"sleep", {}, wait},
                                    {"sleep", {.timeout = 1s}, wait},
                                    {"fail", {.max_attempts = 2}, wait},
                                    {"sleep", {}, cancel},
                                    {"idle", {}, cancel},
                                    {"idle", {}, [this](JobId id) { jobs().remove(id); }},
                                    {"echo", {.after = {add("fail", 1, {.delay = 9s})}}, wait}}) {
    one.options.unique_key = one.options.concurrency_key = "k";
    const auto holder = add(one.kind, 2, one.options);
    const auto in_line = add("echo", 1, {.concurrency_key = "k"});
    settle();
    EXPECT_EQ(add("echo", 1, {.unique_key = "k"}).id(), holder.id());
    one.end(holder);
    EXPECT_EQ(status(in_line), "succeeded") << "after " << status(holder);
    const auto next = add("echo", 1, {.unique_key = "k"});
    EXPECT_NE(next.id(), holder.id());
    EXPECT_EQ(status(next), "succeeded");
    EXPECT_EQ(jobs().find_by_key("k")->id, next.id());
  }
}

TEST_F(UniqueKeys, AReplacementStartsOnlyOnceTheOldJobHasEnded) {
  const JobOptions replacing{.unique_key = "k", .on_duplicate = OnDuplicate::replace};
  Promise<void> gate;
  handle("tidy", [open = gate.future()](Context& ctx, const Json&) {
    ctx.sleep_for(1h);
    open.get();
    return nullptr;
  });
  const auto first = add("tidy", 1, replacing);
  settle();
  const auto second = add("echo", 2, replacing);
  const auto third = add("echo", 3, replacing);
  EXPECT_EQ(status(second), "cancelled: replaced");
  EXPECT_EQ(status(third), "waiting");
  gate.set_value();
  EXPECT_EQ(status(first), "cancelled: replaced");
  EXPECT_EQ(status(third), "succeeded");
}

TEST_F(UniqueKeys, RetryIsRefusedWhileAnotherJobHasTheKey) {
  const auto failed = add("fail", 1, {.unique_key = "k"});
  settle();
  const auto holder = add("idle", 1, {.unique_key = "k"});
  EXPECT_HAS(thrown<Conflict>([&] { jobs().retry(failed); }), "job " + holder.id().str());
}

TEST_F(UniqueKeys, AnIdempotencyKeyRepeatsTheAnswerForADay) {
  const std::vector<JobRequest> requests{{"echo", 1}, {"echo", 2}};
  const std::vector<JobId> first = jobs().enqueue_all(requests, {"request-1", "abc"});
  settle();
  restart();
  EXPECT_EQ(jobs().enqueue_all(requests, {"request-1", "abc"}), first);
  EXPECT_THROW(jobs().enqueue_all(requests, {"request-1", "xyz"}), Conflict);
  settle();
  clock->advance(25h);
  settle();
  EXPECT_NE(jobs().enqueue_all(requests, {"request-1", "abc"}), first);
}

using Shutdown = SchedulerTest;

TEST_F(Shutdown, PutsJobsBackWithoutUsingAnAttempt) {
  const auto job = add("sleep", 5);
  for (int deploy = 0; deploy < 6; ++deploy) {
    EXPECT_EQ(status(job), "running");
    const StopReport report = jobs().shutdown({.drain = 0s});
    EXPECT_TRUE(report.saved && report.stragglers.empty());
    EXPECT_EQ(node->status(job), "queued");
    restart();
  }
  pass(5s);
  EXPECT_EQ(status(job), "succeeded");
  EXPECT_EQ(jobs().get(job).attempt, 1);
  EXPECT_EQ(jobs().nodes().size(), 1U);
}

TEST_F(Shutdown, DrainsWhatRunsAndStartsNothingNew) {
  Node real{place, nullptr};
  node.reset();
  Signal started;
  Signal release;
  real.handle("work",
              [&](Context& ctx, const Json&) {
                started.raise();
                release.wait();
                return ctx.should_stop();
              },
              {.pool = real.runtime.pool("one", {.limit = 1})});
  real.jobs.start();
  const auto batch = real.add_many("work", 3);
  started.wait();
  std::jthread stopper{[&] { EXPECT_TRUE(real.jobs.shutdown({.deadline = 1h, .drain = 1h}).saved); }};
  EXPECT_TRUE(eventually([&] { return contains(waiting_for(batch[2].info()), "a node that handles"); }));
  release.raise();
  stopper.join();
  EXPECT_EQ(batch[0].info().result, "false");
  EXPECT_EQ(real.jobs.counts(), (Counts{.queued = 2, .succeeded = 1}));
}

TEST_F(Shutdown, FailsARunOnceJobOnlyIfItHadStarted) {
  handle("charge", [](Context& ctx, const Json&) { return ctx.sleep_for(1h); },
         {.pool = runtime().pool("one", {.limit = 1}), .run_once = true});
  const auto batch = node->add_many("charge", 2);
  settle();
  reopen();
  EXPECT_EQ(status(batch[0]), "failed: interrupted");
  EXPECT_EQ(status(batch[1]), "queued");
}

TEST_F(Shutdown, DoesNotUndoACancel) {
  Promise<void> gate;
  handle("tidy", [open = gate.future()](Context& ctx, const Json&) {
    ctx.sleep_for(1h);
    open.get();
    return nullptr;
  });
  const auto job = add("tidy");
  settle();
  const StopReport report = jobs().shutdown({.deadline = 100ms, .drain = 0s});
  ASSERT_EQ(report.stragglers.size(), 1U);
  Node other{place, clock};
  EXPECT_TRUE(other.jobs.cancel(job));
  gate.set_value();
  restart();
  node->keep_watch(40s);
  EXPECT_EQ(status(job), "cancelled: stop_requested");
}

}  // namespace
}  // namespace taskwell::test
