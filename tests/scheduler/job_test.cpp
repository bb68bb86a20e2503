// One job: enqueueing, results, times, cancelling, progress and logs.

#include <fstream>
#include <set>

#include "scheduler/faulty_database.hpp"
#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

struct Printing {
  int pages = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Printing, pages)

struct Sum {
  int a = 0;
  int b = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sum, a, b)

constexpr Kind<Sum, int> sum{"sum"};

class Jobs : public SchedulerTest {
 protected:
  void handle_sum() {
    jobs().handle(sum, [](Context&, Sum args) { return args.a + args.b; },
                  {.max_attempts = 5, .check = [](const Sum& args) {
                     if (args.a < 0) throw std::domain_error{"a must not be negative"};
                   }});
  }

  Faults faults;
};

TEST_F(Jobs, GivesATypedResultAndKeepsItsRecord) {
  handle_sum();
  const Job<int> job =
      jobs().enqueue(sum, {2, 3}, {.name = "five", .owner = "ada", .triggered_by = "a test"});
  EXPECT_EQ(job.result().get(), 5);

  const JobInfo info = job.info();
  EXPECT_EQ(info.state, JobState::succeeded);
  EXPECT_EQ((Strings{info.kind, info.name, info.pool, info.owner, info.origin.triggered_by}),
            (Strings{"sum", "five", "jobs", "ada", "a test"}));
  EXPECT_EQ(info.args, R"({"a":2,"b":3})");
  EXPECT_EQ(info.result, "5");
  EXPECT_EQ(info.created_at, clock->now());
  EXPECT_EQ(info.finished_at, clock->now());
  ASSERT_EQ(info.attempts.size(), 1U);
  EXPECT_EQ(info.attempts[0].node, jobs().nodes().at(0).id);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 1}));
}

TEST_F(Jobs, RunsEachOfABatchOnce) {
  Record<int> seen;
  handle("note", [&](Context&, const Json& args) {
    seen.add(args);
    return args;
  });
  const auto batch = node->add_many("note", 5000);
  settle();
  const std::vector<int> all = seen.all();
  EXPECT_EQ(all.size(), 5000U);
  EXPECT_EQ(std::set<int>(all.begin(), all.end()).size(), 5000U);
  EXPECT_EQ(result_of(batch[4321]), 4321);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 5000}));
  EXPECT_TRUE(node->add_many("note", 0).empty());
}

TEST_F(Jobs, RunNothingBeforeStartAndSurviveARestart) {
  reopen();
  const auto job = add("echo", "kept");
  EXPECT_EQ(status(job), "queued");
  restart();
  EXPECT_EQ(status(job), "succeeded");
  reopen();
  EXPECT_EQ(result_of(jobs().job(job)), "kept");
  EXPECT_THROW((void)job.info(), Unavailable);
}

TEST_F(Jobs, AResultThatIsAwaitedEndsWithItsScheduler) {
  const Future<Json> result = add("echo", 1, {.delay = 1h}).result();
  node.reset();
  EXPECT_THROW(result.get(), Unavailable);
}

TEST_F(Jobs, AFailureCarriesItsErrorAndUsesOneAttemptByDefault) {
  const auto job = add("fail");
  EXPECT_EQ(thrown<JobFailed>([&] { result_of(job); }), "boom");
  EXPECT_EQ(status(job), "failed: error");
  EXPECT_EQ(job.info().attempt, 1);

  handle("half", [](Context&, const Json&) -> Json { throw FailureWithResult{"exit 3", "[3]"}; });
  const auto half = add("half");
  EXPECT_EQ(status(half), "failed: error");
  EXPECT_EQ(half.info().result, "[3]");
}

TEST_F(Jobs, UnreadableArgumentsFailOneJobWithoutRetries) {
  handle_sum();
  reopen();
  const auto good = add("sum", {{"a", 1}, {"b", 1}});
  std::vector<JobId> bad;
  for (const char* args :
       {R"("text")", R"({"a":1})", R"({"a":2.9,"b":0})", R"({"a":4294967297,"b":0})", R"({"a":-1,"b":0})"}) {
    bad.push_back(add("sum", Json::parse(args)));
  }
  handle_sum();
  jobs().start();
  for (const JobId id : bad) {
    EXPECT_EQ(status(id), "failed: invalid_arguments") << jobs().get(id).args;
    EXPECT_EQ(jobs().get(id).attempts.size(), 1U);
  }
  EXPECT_HAS(jobs().get(bad.back()).error, "a must not be negative");
  EXPECT_EQ(result_of(good), 2);
  EXPECT_THROW(jobs().validate("sum", {{"a", -1}, {"b", 0}}), InvalidArgument);
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().validate("sun", {}); }), R"(did you mean "sum")");
  jobs().handle(AnyKind{"loose"}, [](Context&, const Json& args) { return args; },
                {.example = Json{{"cc", 1}}});
  EXPECT_NO_THROW(jobs().validate("loose", {{"bcc", 1}}));
  jobs().handle(Kind<Printing>{"report"}, [](Context&, Printing) {});
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().validate("report", {{"pagez", 3}}); }),
             R"(did you mean "pages")");
  EXPECT_NO_THROW(jobs().validate("report", {{"colour", true}}));
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().validate("sum", {{"a", 1}, {"b", "two"}}); }),
             R"(the field "b")");
}

TEST_F(Jobs, AKindThatNobodyHandlesIsLeftAlone) {
  const auto job = add("later", 7);
  EXPECT_EQ(status(job), "queued");
  EXPECT_HAS(waiting_for(job.info()), R"(handles the kind "later")");
  handle("later", [](Context&, const Json& args) { return args; });
  EXPECT_EQ(result_of(job), 7);
  jobs().unhandle("later");
  EXPECT_EQ(status(add("later")), "queued");
}

TEST_F(Jobs, WaitsForItsTimeAndSaysSo) {
  const auto delayed = add("echo", 1, {.delay = 10s});
  const auto timed = add("echo", 2, {.at = clock->now() + 20s, .delay = 1s});
  const auto never = add("echo", 3, {.delay = Duration::max()});
  EXPECT_EQ(status(add("echo", 4, {.at = Instant{}})), "succeeded");
  EXPECT_HAS(waiting_for(timed.info()), "2030-01-01T00:00:20Z");
  pass(10s - 1ms);
  EXPECT_EQ(status(delayed), "waiting");
  pass(1ms);
  EXPECT_EQ(status(delayed), "succeeded");
  EXPECT_EQ(status(timed), "waiting");
  restart();
  pass(10s);
  EXPECT_EQ(jobs().get(timed).started_at, clock->now());
  EXPECT_EQ(status(never), "waiting");
  EXPECT_TRUE(jobs().run_now(never));
  EXPECT_EQ(status(never), "succeeded");
  EXPECT_FALSE(jobs().run_now(never));
}

TEST_F(Jobs, CancelEndsAJobThatHasNotStarted) {
  for (const auto& job : {add("echo", 1, {.delay = 1s}), add("unhandled")}) {
    const Future<Json> result = job.result();
    EXPECT_TRUE(job.cancel());
    EXPECT_EQ(node->status(job), "cancelled: stop_requested");
    EXPECT_THROW(result.get(), Cancelled);
    EXPECT_FALSE(job.cancel());
  }
  pass(2s);
  EXPECT_EQ(jobs().counts(), (Counts{.cancelled = 2}));
  EXPECT_THROW(jobs().cancel(JobId{999'999}), NotFound);
}

TEST_F(Jobs, CancelKeepsAPrefetchedJobFromStarting) {
  Signal started;
  Signal release;
  handle("step",
         [&](Context&, const Json& args) {
           if (args == 500) {
             started.raise();
             release.wait();
           }
           return args;
         },
         {.pool = runtime().pool("one", {.limit = 1})});
  const auto batch = node->add_many("step", 600);
  started.wait();
  EXPECT_TRUE(batch[501].cancel());
  release.raise();
  EXPECT_EQ(status(batch[501]), "cancelled: stop_requested");
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 599, .cancelled = 1}));
}

TEST_F(Jobs, AStopThatWasSeenIsNoSuccessUnlessTheBodySaysSo) {
  Promise<void> gate;
  handle("whole", [](Context& ctx, const Json&) {
    ctx.sleep_for(1h);
    ctx.complete();
    return "whole";
  });
  handle("blind", [open = gate.future()](Context&, const Json&) {
    open.get();
    return "blind";
  });
  const auto seen = add("sleep", 3600, {.max_attempts = 3});
  const auto whole = add("whole");
  const auto blind = add("blind");
  const auto dependant = add("echo", 1, {.after = {seen}});
  EXPECT_EQ(status(seen), "running");
  for (const auto& job : {seen, whole, blind}) EXPECT_TRUE(job.cancel());
  EXPECT_EQ(status(seen), "cancelled: stop_requested");
  EXPECT_EQ(seen.info().result, "false");
  EXPECT_EQ(status(dependant), "cancelled: prerequisite");
  EXPECT_EQ(status(whole), "succeeded");
  EXPECT_TRUE(blind.info().stopping);
  gate.set_value();
  EXPECT_EQ(status(blind), "succeeded");
}

TEST_F(Jobs, ShowsProgressWhileItRuns) {
  handle("count", [](Context& ctx, const Json&) {
    ctx.set_total(25);
    ctx.advance(5, "fifth");
    ctx.report(Json{{"phase", "early"}});
    ctx.log("five done");
    ctx.sleep_for(10s);
    ctx.advance(20, "last");
    ctx.log("all done");
    return nullptr;
  });
  const Instant start = clock->now();
  const auto job = add("count");
  pass(5s);
  JobInfo info = job.info();
  EXPECT_EQ(info.state, JobState::running);
  EXPECT_EQ(info.progress.percent, 20);
  EXPECT_EQ(info.progress.last_item, "fifth");
  EXPECT_EQ(info.progress.heartbeat, start);
  EXPECT_EQ(info.progress_value, R"({"phase":"early"})");
  LogCursor cursor;
  EXPECT_EQ(jobs().log(job, cursor), "five done\n");
  pass(5s);
  info = job.info();
  EXPECT_EQ(info.progress.done, 25);
  EXPECT_EQ(info.progress.percent, 100);
  EXPECT_EQ(jobs().log(job, cursor), "all done\n");
  EXPECT_EQ(jobs().log(job, cursor), "");
}

TEST_F(Jobs, WritesOfProgressGrowWithTimeAlone) {
  restart({}, faults.wrap());
  handle("busy", [](Context& ctx, const Json& total) {
    ctx.set_total(total);
    for (int i = total; i > 0; --i) ctx.advance();
    return nullptr;
  });
  settle();
  const std::int64_t before = faults.commits;
  const SteadyTime start = std::chrono::steady_clock::now();
  const auto job = add("busy", 10 * million);
  result_of(job);
  const std::int64_t commits = faults.commits - before;
  EXPECT_LT(commits, 10 + (std::chrono::steady_clock::now() - start) / 20ms);
  EXPECT_EQ(job.info().progress.done, 10 * million);

  const auto empty = add("busy", 0);
  result_of(empty);
  EXPECT_EQ(empty.info().progress.percent, 100);
}

TEST_F(Jobs, ALogKeepsItsBeginningAndItsEnd) {
  restart({.max_log = 1000});
  handle("chatty", [](Context& ctx, const Json&) {
    for (int i = 0; i < 10'000; ++i) ctx.log("line " + std::to_string(i));
    return nullptr;
  });
  const auto job = add("chatty");
  result_of(job);
  const std::string log = jobs().log(job);
  EXPECT_TRUE(log.starts_with("line 0\n") && log.ends_with("line 9999\n")) << log;
  EXPECT_HAS(log, "the log is capped");
  EXPECT_LT(log.size(), 1100U);
}

TEST_F(Jobs, OddBytesEndOneJobAndSpareItsBatch) {
  const std::string odd{"a\0b\xff\xc3", 5};
  handle("odd", [&](Context& ctx, const Json& args) -> Json {
    ctx.log(odd);
    ctx.advance(1, odd);
    if (args == 1) throw Boom{"bad \xff byte"};
    if (args == 2) throw Boom{std::string(50 * million, 'x')};
    if (args == 3) throw 42;
    if (args == 4) return odd;
    if (args == 5) return std::nan("");
    if (args == 6) throw FailureWithResult{"not JSON", odd};
    return std::string{"nul\0", 4};
  });
  const auto batch = node->add_many("odd", 20);
  for (const int failing : {1, 2, 3, 6}) EXPECT_HAS(status(batch[failing]), "failed");
  for (const int failing : {4, 5}) EXPECT_EQ(status(batch[failing]), "failed: invalid_result");
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 14, .failed = 6}));
  EXPECT_EQ(result_of(batch[0]), std::string("nul\0", 4));
  for (const auto& job : batch) {
    const JobInfo info = job.info();
    EXPECT_LE(info.error.size(), 8192U);
    EXPECT_NO_THROW((void)Json({info.error, info.progress.last_item, jobs().log(job)}).dump());
    EXPECT_TRUE(info.result.empty() || Json::accept(info.result)) << info.result;
  }
}

TEST_F(Jobs, InputPastALimitIsRefusedAndNothingIsStored) {
  const std::string mebibyte(1U << 20U, 'x');
  EXPECT_HAS(thrown<LimitExceeded>([&] { add("echo", mebibyte); }), "1048576");
  EXPECT_THROW(add("echo", 1, {.name = std::string(256, 'n')}), LimitExceeded);
  EXPECT_THROW(add(std::string(256, 'k')), LimitExceeded);
  EXPECT_THROW(node->add_many("echo", 1'000'001), LimitExceeded);
  EXPECT_THROW(add("echo", Json::parse(std::string(101, '[') + std::string(101, ']'))), LimitExceeded);
  EXPECT_THROW(add(""), InvalidArgument);
  EXPECT_THROW(add("echo", std::nan("")), InvalidArgument);
  const std::vector<JobOptions> wrong{{.name = "line\nbreak"},
                                      {.unique_key = "\xff"},
                                      {.timeout = 0s},
                                      {.max_attempts = 0},
                                      {.backoff = Backoff{.factor = 0.5}},
                                      {.concurrency_limit = 0}};
  for (const JobOptions& options : wrong) EXPECT_THROW(add("echo", 1, options), InvalidArgument);
  EXPECT_THROW(jobs().enqueue_all({{"echo", 1}, {"echo", mebibyte}}), LimitExceeded);
  EXPECT_THROW(jobs().enqueue_all({{"echo", 1}, {"echo", 2, {.after = {JobId{999'999}}}}}), NotFound);
  EXPECT_EQ(jobs().counts(), Counts{});
  EXPECT_EQ(result_of(add("echo", mebibyte.substr(2), {.name = std::string(255, 'n')})), mebibyte.substr(2));
}

TEST_F(Jobs, AnOversizedResultFailsItsJobWithTheReason) {
  restart({.max_payload = 100});
  handle("big", [](Context&, const Json&) { return std::string(99, 'x'); }, {.max_attempts = 3});
  const auto job = add("big");
  EXPECT_EQ(status(job), "failed: invalid_result");
  EXPECT_HAS(job.info().error, "limit of 100");
}

TEST_F(Jobs, AnOutputFileIsPublishedOnSuccessAndGoesWithItsJob) {
  handle("export", [](Context& ctx, const Json& name) {
    std::ofstream{ctx.output_file(name.get<std::string>())} << "a,b\n";
    return nullptr;
  });
  const auto job = add("export", "rows.csv");
  result_of(job);
  const std::vector<OutputFile> files = job.info().files;
  ASSERT_EQ(files.size(), 1U);
  EXPECT_EQ(files[0].name, "rows.csv");
  EXPECT_EQ(std::filesystem::file_size(files[0].path), 4U);
  EXPECT_TRUE(jobs().remove(job));
  settle();
  EXPECT_FALSE(std::filesystem::exists(files[0].path));
  EXPECT_EQ(status(add("export", "../escape")), "failed: error");
}

TEST_F(Jobs, ARemovedJobIsGoneAndItsIdIsNeverReused) {
  const auto running = add("sleep", 5);
  const auto job = add("echo", 1, {.delay = 1h});
  const Future<Json> result = job.result();
  settle();
  EXPECT_HAS(thrown<Conflict>([&] { jobs().remove(running); }), "running");
  EXPECT_TRUE(jobs().remove(job));
  EXPECT_FALSE(jobs().remove(job));
  EXPECT_THROW(result.get(), Gone);
  EXPECT_THROW((void)job.info(), Gone);
  EXPECT_EQ(jobs().counts(), (Counts{.running = 1}));
  restart();
  EXPECT_GT(add("echo").id(), job.id());
  EXPECT_HAS(thrown<NotFound>([&] { (void)jobs().get(JobId{999'999}); }), "no job");
}

}  // namespace
}  // namespace taskwell::test
