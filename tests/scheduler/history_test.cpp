// Looking at jobs: lists, observers and tracked work; and how long they are kept.

#include <algorithm>

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

using JobIds = std::vector<JobId>;
using std::chrono::days;

class Lists : public SchedulerTest {
 protected:
  JobIds all(JobFilter filter) {
    JobIds ids;
    while (true) {
      const JobPage page = jobs().list(filter);
      for (const JobSummary& job : page.jobs) ids.push_back(job.id);
      if (!page.next) return ids;
      filter.cursor = *page.next;
    }
  }
};

TEST_F(Lists, EveryFilterAgreesWithLookingAtEachJob) {
  runtime().pool("io.mail", {.limit = 2});
  const Strings kinds{"echo", "fail", "sleep", "idle"};
  std::vector<JobRequest> requests;
  requests.reserve(120);
  for (int i = 0; i < 120; ++i) {
    requests.push_back({kinds[i % 4],
                        60,
                        {.name = (i % 7 == 0 ? "50%_" : "50 ") + std::to_string(i),
                         .pool = i % 5 == 0 ? "io.mail" : "",
                         .delay = i % 11 == 0 ? 1h : 0h,
                         .owner = i % 3 == 0 ? "ada" : ""}});
  }
  const JobIds ids = jobs().enqueue_all(requests);
  jobs().cancel(ids[11]);
  settle();
  const std::vector<JobSummary> everything = jobs().summaries(ids);
  std::vector<JobFilter> filters{{},
                                 {.kind = "fail"},
                                 {.kind = "unknown"},
                                 {.pool = "io"},
                                 {.pool = "jobs"},
                                 {.search = "50%_"},
                                 {.kind = "echo", .owner = "ada"}};
  for (JobFilter filter : std::vector{filters}) {
    for (const JobState state : job_states) {
      filter.state = state;
      filters.push_back(filter);
    }
  }
  for (JobFilter filter : filters) {
    JobIds expected;
    for (const JobSummary& job : everything) {
      if (job.state == filter.state.value_or(job.state) && job.kind.starts_with(filter.kind) &&
          job.pool.starts_with(filter.pool) && job.name.starts_with(filter.search) &&
          job.owner.starts_with(filter.owner)) {
        expected.push_back(job.id);
      }
    }
    filter.limit = 7;
    EXPECT_EQ(all(filter), expected) << filter.kind << filter.pool << filter.search;
  }
  for (const JobState state : job_states)
    EXPECT_EQ(std::ssize(all({.state = state})), jobs().counts()[state]);
  EXPECT_EQ(all({.search = ids[3].str()}), JobIds{ids[3]});
  EXPECT_THROW((void)jobs().list({.limit = 1001}), InvalidArgument);
}

TEST_F(Lists, BulkCallsReachEveryPageAndPassOverWhatTheyCannotChange) {
  node->add_many("idle", 2500);
  const auto running = add("sleep", 60);
  settle();
  EXPECT_EQ(jobs().cancel_all({.kind = "idle"}), 2500);
  EXPECT_EQ(jobs().retry_all({}), 2500);
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 2500, .running = 1}));
  EXPECT_EQ(jobs().remove_all({}), 2500);
  EXPECT_EQ(all({}), JobIds{running});
}

using Observers = SchedulerTest;

TEST_F(Observers, SeeAJobsStatesAndItsLastProgress) {
  handle("two", [](Context& ctx, const Json&) {
    ctx.set_total(2);
    ctx.advance();
    ctx.sleep_for(1s);
    ctx.advance();
    return nullptr;
  });
  const auto job = add("two", {}, {.delay = 1s});
  Record<std::string> seen;
  const Subscription broken = jobs().observe(job, [](const JobSummary&) { throw Boom{}; });
  const Subscription watching = jobs().observe(job, [&](const JobSummary& now) {
    seen.add(std::string{to_string(now.state)} + " " + std::to_string(now.progress.done));
  });
  for (const char* expected : {"waiting 0", "running 1", "succeeded 2"}) {
    settle();
    EXPECT_TRUE(eventually([&] { return !seen.all().empty() && seen.all().back() == expected; })) << expected;
    pass(1s);
  }
}

TEST_F(Observers, ASlowOneHoldsUpNoJobAndMissesNoEnd) {
  Signal release;
  std::atomic<int> ends{0};
  const Subscription watching = jobs().observe([&](const JobChange& change) {
    release.wait();
    if (has_ended(change.state)) ++ends;
  });
  for (const auto& job : node->add_many("echo", 200)) result_of(job);
  release.raise();
  settle();
  EXPECT_EQ(ends, 200);
}

TEST_F(Observers, EnqueueAsyncGivesTheJobOrTheRefusal) {
  std::vector<Future<Job<Json>>> pending;
  pending.reserve(200);
  for (int i = 0; i < 200; ++i) {
    pending.push_back(jobs().enqueue_async(
        echo, i,
        {.after = i == 100 ? std::vector<Prerequisite>{JobId{999'999}} : std::vector<Prerequisite>{}}));
  }
  for (int i = 0; i < 200; ++i) {
    if (i != 100) {
      EXPECT_EQ(result_of(pending[i].get()), i);
    }
  }
  EXPECT_THROW(pending[100].get(), NotFound);
}

using Tracking = SchedulerTest;

TEST_F(Tracking, WorkOnTheCallersThreadAppearsAmongTheJobs) {
  JobId id;
  {
    Tracker tracker = jobs().track("GET /report", {.type = "request", .triggered_by = "ada"});
    id = tracker.id();
    const Instant start = clock->now();
    tracker->advance(3, "row 3");
    tracker->log("nearly");
    pass(4s);
    const JobSummary job = jobs().list({.state = JobState::running}).jobs.at(0);
    EXPECT_EQ(job.role, JobRole::tracked);
    EXPECT_EQ((Strings{job.kind, job.name, job.origin.triggered_by, job.progress.last_item}),
              (Strings{"request", "GET /report", "ada", "row 3"}));
    EXPECT_EQ(job.progress.heartbeat, start);
    tracker.set_result(Json(3));
  }
  EXPECT_EQ(status(id), "succeeded");
  EXPECT_EQ(jobs().get(id).result, "3");
  EXPECT_EQ(jobs().get(id).progress.done, 3);
  EXPECT_EQ(jobs().log(id), "nearly\n");
}

TEST_F(Tracking, RecordsHowTheScopeWasLeft) {
  const auto end_of_work = [this](const TrackOptions& options, const std::function<void(Tracker&)>& work) {
    JobId id;
    (void)thrown<Boom>([&] {
      Tracker tracker = jobs().track("work", options);
      id = tracker.id();
      work(tracker);
    });
    return status(id);
  };
  const auto look_later = [this](Tracker& tracker) {
    pass(2s);
    (void)tracker->should_stop();
  };
  EXPECT_EQ(end_of_work({}, [](Tracker&) { throw Boom{}; }), "failed: error");
  EXPECT_EQ(end_of_work({}, [](Tracker& tracker) { tracker.fail("no such file"); }), "failed: error");
  EXPECT_EQ(jobs().list().jobs.at(0).error, "no such file");
  EXPECT_THROW(jobs().retry(jobs().list().jobs.at(0).id), Conflict);
  EXPECT_EQ(end_of_work({.deadline = 1s}, look_later), "failed: deadline");
  EXPECT_EQ(end_of_work({.deadline = 1s, .stop_at_deadline = false}, look_later), "succeeded");
  EXPECT_EQ(end_of_work({},
                        [&](Tracker& tracker) {
                          jobs().cancel(tracker.id());
                          look_later(tracker);
                        }),
            "cancelled: stop_requested");
}

TEST_F(Tracking, NeedsNoStartAndMayOutliveItsScheduler) {
  Runtime lasting{{.clock = clock}};
  JobId id;
  {
    std::optional<Tracker> tracker;
    Scheduler brief{lasting, place.store, place.options()};
    id = brief.track("quick").id();
    tracker.emplace(brief.track("long"));
    (void)brief.shutdown({.deadline = 200ms});
  }
  EXPECT_EQ(status(id), "succeeded");
  node->keep_watch(40s);
  EXPECT_EQ(jobs().counts().unfinished(), 0);
}

class Counting : public AsyncTask<int, int, Json> {
  Json do_in_background(const int& last) override {
    for (int i = 1; i <= last && context().sleep_for(1s); ++i) update_progress(i);
    return "counted";
  }
};

TEST_F(Tracking, LaunchGivesAnIdToPollAndToStop) {
  const Job<Json> polled = jobs().launch("count", std::make_shared<Counting>(), 3);
  const Job<Json> stopped = jobs().launch("count", std::make_shared<Counting>(), 60);
  pass(2s);
  EXPECT_EQ(polled.info().progress_value, "2");
  stopped.cancel();
  pass(1s);
  EXPECT_EQ(result_of(polled), "counted");
  EXPECT_EQ(polled.info().progress_value, "3");
  EXPECT_EQ(status(stopped), "cancelled: stop_requested");
}

TEST_F(Tracking, LaunchedWorkWaitsForItsPool) {
  const Pool one = runtime().pool("one", {.limit = 1});
  const std::function<Json(Context&)> nap = [](Context& ctx) { return ctx.sleep_for(1s); };
  const auto first = jobs().launch("first", nap, {.pool = one});
  const auto second = jobs().launch("second", nap, {.pool = one});
  const auto third = jobs().launch("third", nap, {.pool = one});
  EXPECT_EQ(status(second), "queued");
  second.cancel();
  EXPECT_EQ(status(second), "cancelled: stop_requested");
  reopen();
  EXPECT_EQ(status(first), "failed: interrupted");
  EXPECT_EQ(status(third), "failed: interrupted");
}

class Keeping : public SchedulerTest {
 protected:
  /// One leap, which spares the test days of heartbeats.
  void age(Duration span) {
    settle();
    clock->advance(span);
    settle();
  }
};

TEST_F(Keeping, ByDefaultSuccessesStayAWeekAndFailuresAMonth) {
  const auto good = add("echo");
  const auto bad = add("fail");
  const auto cancelled = add("idle");
  const auto queued = add("idle");
  cancelled.cancel();
  age(days{7} - 1h);
  EXPECT_EQ(status(good), "succeeded");
  age(2h);
  EXPECT_HAS(thrown<Gone>([&] { (void)good.info(); }), "gone");
  EXPECT_THROW(result_of(good), Gone);
  age(days{22});
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 1, .failed = 1, .cancelled = 1}));
  age(days{1});
  EXPECT_EQ(status(bad), "gone");
  EXPECT_EQ(status(queued), "queued");
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 1}));
}

TEST_F(Keeping, AgeCountsFromTheEnd) {
  const auto job = add("echo", 1, {.delay = days{6}});
  age(days{6});
  age(days{6});
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(Keeping, TheCapTakesTheOldestAndSparesTheYoung) {
  restart({.retention = {.max_succeeded = 100}});
  const auto batch = node->add_many("echo", 12'000);
  age(9min);
  EXPECT_EQ(jobs().counts().succeeded, 12'000);
  age(3min);
  EXPECT_EQ(jobs().counts().succeeded, 100);
  EXPECT_EQ(status(batch[11'899]), "gone");
  EXPECT_EQ(status(batch[11'900]), "succeeded");
}

TEST_F(Keeping, AResultStaysWhileADependantCouldReadIt) {
  handle("reader", [](Context& ctx, const Json&) { return ctx.result_of(AnyKind{"echo"}); });
  const auto needed = add("echo", 42);
  const auto reader = add("reader", {}, {.delay = days{40}, .after = {needed}});
  const auto for_a_retry = add("echo");
  add("fail", {}, {.after = {for_a_retry}});
  age(days{20});
  EXPECT_EQ(status(for_a_retry), "succeeded");
  age(days{20});
  EXPECT_EQ(result_of(reader), 42);
  age(days{8});
  age(days{1});
  EXPECT_EQ(jobs().counts(), Counts{});
}

TEST_F(Keeping, TheLastFiveRunsOfATriggerStay) {
  jobs().trigger("yearly", AnyKind{"echo"}, 1, {.on_event = {"never"}});
  JobIds runs;
  runs.reserve(8);
  for (int i = 0; i < 8; ++i) runs.push_back(jobs().run_trigger("yearly"));
  age(days{400});
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 5}));
  EXPECT_EQ(status(runs[3]), "succeeded");
}

TEST_F(Keeping, AClockThatLeapsAheadPrunesNothing) {
  const auto job = add("echo");
  age(1h);
  clock->jump(days{365});
  age(2h);
  restart();
  age(2h);
  EXPECT_EQ(status(job), "succeeded");
  clock->jump(-days{365});
  age(days{2});
  EXPECT_EQ(status(job), "succeeded");
  age(days{6});
  EXPECT_EQ(status(job), "gone");
}

TEST_F(Keeping, ALongDowntimeIsBelievedAfterADay) {
  const auto job = add("echo");
  age(1h);
  node.reset();
  clock->advance(days{60});
  restart();
  age(25h);
  EXPECT_EQ(status(job), "gone");
}

}  // namespace
}  // namespace taskwell::test
