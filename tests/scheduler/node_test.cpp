// Several nodes, dead and frozen ones, and a store that fails.

#include <set>

#include "scheduler/faulty_database.hpp"
#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

constexpr Duration lease = 15s;

class Nodes : public SchedulerTest {
 protected:
  /// Makes a node whose store can be unplugged.
  void boot() {
    faults.down = false;
    reopen({.store_timeout = 2s}, faults.wrap());
    if (equip) equip();
    jobs().start();
    settle();
  }

  /// The node goes without a word to the store, and another takes its place.
  void crash() {
    settle();
    faults.down = true;
    jobs().shutdown({.deadline = 0s});
    node.reset();
    boot();
    if (on_postgres()) node->keep_watch(lease + lease / 2);
  }

  Faults faults;
  std::function<void()> equip;
  std::atomic<int> starts{0};
};

TEST_F(Nodes, OneThatOnlyEnqueuesSeesProgressLogsAndResults) {
  Node client{place, clock};
  handle("report", [](Context& ctx, const Json&) {
    ctx.advance(1, "page 1");
    ctx.log("working");
    return ctx.sleep_for(1s);
  });
  const auto job = client.add("report");
  const auto doomed = client.add("sleep", 3600);
  const Future<Json> result = job.result();
  settle();
  EXPECT_EQ(job.info().progress.last_item, "page 1");
  EXPECT_EQ(client.jobs.log(job), "working\n");
  EXPECT_TRUE(doomed.cancel());
  EXPECT_THROW(result_of(doomed), Cancelled);
  pass(1s);
  EXPECT_EQ(result.get(), true);
}

TEST_F(Nodes, AnOldOneLeavesNewKindsAlone) {
  const auto job = add("new-kind", 1);
  EXPECT_EQ(status(job), "queued");
  Node newer{place, clock, {.version = "2.0"}};
  newer.handle("new-kind", [](Context&, const Json& args) { return args; });
  newer.jobs.start();
  EXPECT_EQ(result_of(job), 1);
  const std::vector<NodeInfo> nodes = jobs().nodes();
  ASSERT_EQ(nodes.size(), 2U);
  const NodeInfo& other = nodes[nodes[0].self ? 1 : 0];
  EXPECT_EQ(other.version, "2.0");
  EXPECT_EQ(other.kinds, Strings{"new-kind"});
  EXPECT_EQ(job.info().node, other.id);
}

TEST_F(Nodes, ASilentJobOutlivesTenLeases) {
  Node other{place, clock};
  Promise<void> gate;
  for (Node* one : {node.get(), &other}) {
    one->handle("silent", [this, open = gate.future()](Context& ctx, const Json&) {
      ++starts;
      open.get();
      return ctx.should_stop();
    });
  }
  other.jobs.start();
  const auto job = add("silent");
  for (int beat = 0; beat < 50; ++beat) {
    settle_all({node.get(), &other});
    clock->advance(lease / 5);
    if (beat == 20) clock->jump(9h);
    if (beat == 30) clock->jump(-24h);
  }
  gate.set_value();
  EXPECT_EQ(result_of(job), false);
  EXPECT_EQ(starts, 1);
}

TEST_F(Nodes, TheLeaseIsRenewedWhileEveryWorkerSpins) {
  std::atomic<bool> release{false};
  const auto spin = [&] {
    ++starts;
    while (!release) std::this_thread::yield();
  };
  handle("spin", [&](Context&, const Json&) { return spin(), Json{}; }, {.pool = runtime().default_pool()});
  const auto workers = static_cast<int>(runtime().default_pool().limit());
  const auto spinning = node->add_many("spin", workers);
  EXPECT_TRUE(eventually([&] { return starts == workers; }));
  for (int beat = 0; beat < 20; ++beat) {
    clock->advance(lease / 2);
    EXPECT_TRUE(eventually([&] { return jobs().nodes().at(0).heartbeat_at == clock->now(); }));
  }
  release = true;
  for (const Job<Json>& job : spinning) result_of(job);
  EXPECT_EQ(starts, workers);
}

TEST_F(Nodes, AFrozenOneLosesItsJobAndCannotWriteAfterwards) {
  Node frozen{place, std::make_shared<testing::ManualClock>()};
  Promise<void> thaw;
  std::atomic<bool> stopped{false};
  std::atomic<bool> checkpoint_refused{false};
  frozen.handle("contested", [&, open = thaw.future()](Context& ctx, const Json&) {
    open.get();
    try {
      ctx.checkpoint(Json("stale"));
    } catch (const Error&) {
      checkpoint_refused = true;
    }
    ctx.sleep_for(1h);
    // The token fires just after `should_stop` turns true, on the thread that asks.
    stopped = eventually([token = ctx.stop_token()] { return token.stop_requested(); });
    ctx.add_child(AnyKind{"echo"}, "stale");
    ctx.complete();
    return "stale";
  });
  frozen.jobs.start();
  const auto job = add("contested", {}, {.concurrency_key = "k"});
  frozen.settle();
  frozen.jobs.unhandle("contested");
  frozen.settle();
  handle("contested",
         [](Context& ctx, const Json&) { return ctx.last_checkpoint<Json>().value_or("fresh"); });
  const auto holder = add("sleep", 3600, {.concurrency_key = "k"});
  const auto in_line = add("echo", 1, {.concurrency_key = "k"});

  node->keep_watch(lease - lease / 5);
  EXPECT_EQ(status(job), "running");
  node->keep_watch(lease);
  EXPECT_EQ(status(job), "succeeded");
  thaw.set_value();
  frozen.pass(lease / 5);
  EXPECT_TRUE(stopped);
  EXPECT_TRUE(checkpoint_refused);
  EXPECT_EQ(result_of(job), "fresh");
  EXPECT_EQ(status(holder), "running");
  EXPECT_EQ(status(in_line), "waiting");
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 1, .running = 1, .succeeded = 1}));

  frozen.handle("only-there", [](Context&, const Json& args) { return args; });
  EXPECT_EQ(result_of(add("only-there", "it works again")), "it works again");
}

TEST_F(Nodes, OneThatCannotRenewItsLeaseStopsItsJobsInTime) {
  faults.remote = true;
  boot();
  Signal stopped;
  handle("careful", [&](Context& ctx, const Json&) {
    if (++starts == 1 && !ctx.sleep_for(1h)) stopped.raise();
    return nullptr;
  });
  const auto job = add("careful");
  settle();
  faults.down = true;
  for (int beat = 0; beat < 5; ++beat) clock->advance(lease / 5);
  stopped.wait();
  faults.down = false;
  EXPECT_TRUE(eventually([&] {
    clock->advance(100ms);
    return node->status(job) == "succeeded";
  }));
  EXPECT_EQ(job.info().attempt, 1);
}

TEST_F(Nodes, ACrashUsesNoAttemptAndKeepsTheCheckpoint) {
  equip = [this] {
    handle("long", [this](Context& ctx, const Json&) {
      const int runs = ctx.last_checkpoint<int>().value_or(0) + 1;
      ctx.checkpoint(runs);
      if (++starts < 7) ctx.sleep_for(1h);
      return runs;
    });
  };
  boot();
  const auto job = add("long");
  for (int i = 0; i < 6; ++i) crash();
  const JobInfo info = jobs().get(job);
  EXPECT_EQ(info.result, "7");
  EXPECT_EQ(info.attempt, 1);
  EXPECT_EQ(info.attempts.at(0).reason, Reason::interrupted);
}

TEST_F(Nodes, ACrashFailsRunOnceAndTrackedWorkOnlyIfItHadStarted) {
  equip = [this] {
    handle("charge",
           [this](Context& ctx, const Json& args) {
             ++starts;
             return args == 0 && ctx.sleep_for(1h);
           },
           {.pool = runtime().pool("one", {.limit = 1}), .run_once = true});
  };
  boot();
  const auto batch = node->add_many("charge", 3);
  const auto launched =
      jobs().launch("export", std::function<Json(Context&)>{[](Context& ctx) { return ctx.sleep_for(1h); }});
  crash();
  EXPECT_EQ(status(batch[0]), "failed: interrupted");
  EXPECT_EQ(status(launched), "failed: interrupted");
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 2, .failed = 2}));
  EXPECT_EQ(starts, 3);
}

TEST_F(Nodes, ASuspectRunsBesideOrdinaryWorkButNoOtherSuspect) {
  boot();
  const JobId first = add("sleep", 3600);
  const JobId second = add("sleep", 3600);
  crash();
  EXPECT_EQ(jobs().counts(), (Counts{.running = 2}));
  crash();
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 1, .running = 1}));
  EXPECT_EQ(status(add("echo")), "succeeded");
  // Where a dead node's lease must run out first, the two take turns.
  for (int i = 0; i < (on_postgres() ? 5 : 3); ++i) {
    EXPECT_EQ(jobs().counts().failed, 0);
    crash();
  }
  const bool in_order = status(second) == "running";
  const JobId parked = in_order ? first : second;
  const JobId other = in_order ? second : first;
  EXPECT_EQ(status(parked), "failed: parked");
  EXPECT_EQ(status(other), "running");
  EXPECT_TRUE(jobs().retry(parked));
  jobs().cancel(other);
  EXPECT_EQ(status(parked), "running");
}

TEST_F(Nodes, ASuspectThatReachesACheckpointLetsTheOthersRun) {
  equip = [this] {
    handle("long", [](Context& ctx, const Json&) {
      if (ctx.sleep_for(2min)) ctx.checkpoint(1);
      return ctx.sleep_for(6h);
    });
  };
  boot();
  const JobId second = node->add_many("long", 2).back();
  crash();
  crash();
  EXPECT_HAS(waiting_for(jobs().get(second)), "crash");
  pass(2min);
  EXPECT_EQ(jobs().counts(), (Counts{.running = 2}));
}

/// These run on the machine's clock, as recovery must need no push from a test.
class Outages : public ::testing::Test {
 protected:
  Outages() {
    node.handle("count", [this](Context& ctx, const Json& args) {
      runs.add(ctx.job_id());
      if (args == "parent") ctx.add_child(AnyKind{"count"}, "child");
      return args;
    });
    node.handle_basics();
    node.jobs.start();
  }

  /// An enqueue that throws Unavailable has not happened, so it is simply made again.
  Job<Json> add(std::string_view kind, const Json& args, const JobOptions& options = {}) {
    while (true) {
      try {
        return node.add(kind, args, options);
      } catch (const Unavailable&) {
        continue;
      }
    }
  }

  /// Arms `countdown` with 1, 2, 3 and so on, until a round of work ends before the fault strikes.
  void strike_each_in_turn(std::atomic<std::int64_t>& countdown) {
    std::int64_t rounds = 0;
    do {
      countdown = ++rounds;
      result_of(add("count", "last", {.after = {add("count", "parent", {.unique_key = "k"})}}));
    } while (countdown.exchange(0) == 0 && !HasFailure());
    EXPECT_GT(rounds, 2);
    EXPECT_EQ(node.jobs.counts(), (Counts{.succeeded = 3 * rounds}));
    const std::vector<JobId> all = runs.all();
    EXPECT_EQ(std::ssize(all), 3 * rounds);
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
  }

  Place place;
  Faults faults;
  Record<JobId> runs;
  Signal started;
  Signal release;
  Node node{place, nullptr, {.lease = 1h, .store_timeout = 1s}, faults.wrap()};
};

TEST_F(Outages, AnyOneCallMayFail) { strike_each_in_turn(faults.fail_call); }

TEST_F(Outages, AnyCommitMayLoseItsReply) { strike_each_in_turn(faults.doubt_commit); }

TEST_F(Outages, AnyCommitMayBeLostWithItsReply) {
  faults.doubted_commit_happens = false;
  strike_each_in_turn(faults.doubt_commit);
}

TEST_F(Outages, AnOutcomeReachedMeanwhileIsSavedAfterwards) {
  node.handle("held", [this](Context& ctx, const Json& args) {
    runs.add(ctx.job_id());
    started.raise();
    release.wait();
    return args;
  });
  const auto job = add("held", 7);
  const Future<Json> result = job.result();
  started.wait();
  EXPECT_TRUE(node.jobs.health().ok());
  faults.down = true;
  release.raise();
  EXPECT_HAS(thrown<Unavailable>([&] { node.add("echo"); }), "unplugged");
  ASSERT_TRUE(eventually([&] { return !node.jobs.health().ok(); }));
  EXPECT_HAS(node.jobs.health().problems.at(0), "unplugged");
  EXPECT_FALSE(result.ready());
  faults.down = false;
  EXPECT_EQ(result.get(), 7);
  EXPECT_TRUE(eventually([&] { return node.jobs.health().ok(); }));
  EXPECT_EQ(node.jobs.counts(), (Counts{.succeeded = 1}));
  EXPECT_EQ(runs.all().size(), 1U);
}

TEST_F(Outages, WithNoHintsAPollStillSeesEnqueueCancelAndPause) {
  faults.drop_hints = true;
  Node client{place, nullptr};
  EXPECT_EQ(result_of(client.add("echo", 1)), 1);
  const auto job = client.add("sleep", 3600);
  ASSERT_TRUE(eventually([&] { return client.status(job) == "running"; }));
  client.jobs.pause_pool("jobs");
  const auto held = client.add("echo", 2);
  job.cancel();
  EXPECT_THROW(result_of(job), Cancelled);
  EXPECT_EQ(client.status(held), "queued");
  client.jobs.resume_pool("jobs");
  EXPECT_EQ(result_of(node.jobs.job(held)), 2);
}

TEST_F(Outages, ShutdownReturnsWithTheStoreDownAndNamesAJobThatIgnoresIt) {
  node.handle("deaf", [this](Context& ctx, const Json&) {
    started.raise();
    release.wait();
    ctx.log("still here");
    (void)thrown<Error>([&] { ctx.checkpoint(Json(1)); });
    return nullptr;
  });
  const auto job = add("deaf", {});
  started.wait();
  faults.down = true;
  const StopReport report = node.jobs.shutdown({.deadline = 200ms});
  release.raise();
  EXPECT_TRUE(eventually([this] { return !node.jobs.shutdown({.deadline = 0s}).saved; }));
  ASSERT_EQ(report.stragglers.size(), 1U);
  EXPECT_EQ(report.stragglers[0].id, job.id());
  EXPECT_EQ(report.stragglers[0].kind, "deaf");
}

TEST(Lifetime, MakingUsingAndDestroyingSchedulersNeverHangs) {
  Place place;
  if (!on_postgres()) place.store = ":memory:";
  for (int i = 0; i < 100; ++i) {
    Node node{place, nullptr};
    node.handle_basics();
    node.jobs.start();
    const auto job = node.add("echo", i);
    if (i % 2 == 0) {
      ASSERT_EQ(result_of(job), i);
    }
  }
}

}  // namespace
}  // namespace taskwell::test
