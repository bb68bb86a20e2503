// Several nodes on one store, over good and bad connections.

#include <future>
#include <numeric>

#include "nodes.hpp"
#include "proxy.hpp"

namespace taskwell::test {
namespace {

constexpr Kind<NoArgs, std::string> linger{"linger"};

class Cluster : public EitherWay {};
INSTANTIATE_TEST_SUITE_P(, Cluster, both_ways, way_name);

std::vector<int> numbers(std::size_t count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

TEST_P(Cluster, NodesShareALoadAndRunEachJobOnce) {
  Machine producer{url, options};
  Machine first{url, options};
  Machine second{url, options};
  first.jobs.start();
  second.jobs.start();
  const auto many = producer.jobs.enqueue_many(twice, numbers(5000));
  EXPECT_EQ(producer.jobs.enqueue(twice, 4, {.after = {many.front(), many.back()}}).result().get(), 8);
  EXPECT_TRUE(eventually([&] { return producer.jobs.counts() == Counts{.succeeded = 5001}; }));
  EXPECT_EQ(first.runs + second.runs, 5001);
  EXPECT_EQ(producer.jobs.nodes().size(), 2U);
}

TEST_P(Cluster, AnotherNodeSeesAJobLiveAndSteersIt) {
  Machine worker{url, options};
  Machine desk{url, options};
  worker.jobs.handle(linger, [](Context& ctx, NoArgs) {
    ctx.advance(3, "third");
    ctx.log("hello");
    ctx.sleep_for(1h);
    return std::string{};
  });
  worker.jobs.start();
  const auto job = desk.jobs.enqueue(linger, {}, {.event = "go", .flag = "open"});
  std::atomic<std::int64_t> done{0};
  const Subscription watch =
      desk.jobs.observe(job, [&](const JobSummary& seen) { done = seen.progress.done; });
  desk.jobs.set_flag("open", true);
  desk.jobs.emit("go");
  EXPECT_TRUE(eventually([&] { return done == 3 && desk.jobs.log(job).find("hello") != std::string::npos; }));
  EXPECT_TRUE(job.cancel());
  EXPECT_THROW(job.result().get(), Cancelled);
}

TEST(PgBouncer, SessionsThatOthersUseAreLeftClean) {
  Machine machine{pooler_url(), {.store_timeout = 60s, .schema = fresh_schema()}};
  machine.jobs.start();
  for (int round = 0; round < 10; ++round) EXPECT_EQ(machine.jobs.enqueue(twice, 1).result().get(), 2);
  const Client client{pooler_url()};
  for (int turn = 0; turn < 10; ++turn) {
    EXPECT_EQ(client("SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name' "
                     "AND setting <> reset_val UNION SELECT name FROM pg_prepared_statements "
                     "UNION SELECT pg_listening_channels()"),
              "");
  }
}

TEST(Connections, StayFewWhateverTheConcurrency) {
  const std::string schema = fresh_schema();
  Machine machine{server_url() + "?application_name=" + schema, {.store_timeout = 60s, .schema = schema}};
  machine.jobs.start();
  std::vector<std::future<void>> callers;
  callers.reserve(32);
  for (int caller = 0; caller < 32; ++caller) {
    callers.push_back(std::async(std::launch::async, [&] {
      for (int round = 0; round < 5; ++round) EXPECT_EQ(machine.jobs.enqueue(twice, 1).info().kind, "twice");
    }));
  }
  for (auto& caller : callers) caller.get();
  const int count =
      std::stoi(Client{}("SELECT count(*) FROM pg_stat_activity WHERE application_name = '" + schema + "'"));
  EXPECT_GE(count, 1);
  EXPECT_LE(count, 7);
}

TEST(Outage, LostRepliesCutsAndARestartLoseNothingAndDoubleNothing) {
  Proxy proxy;
  Machine machine{proxy.url(), {.lease = 5min, .store_timeout = 2min, .schema = fresh_schema()}};
  machine.jobs.start();
  proxy.lose_commit_replies(5);
  std::vector<Job<int>> jobs;
  for (const int number : numbers(60)) {
    jobs.push_back(machine.jobs.enqueue(twice, number));
    if (number % 11 == 10) proxy.cut();
    if (number == 30) restart_server("immediate");
  }
  proxy.lose_commit_replies(0);
  for (std::size_t index = 0; index < jobs.size(); ++index) EXPECT_EQ(jobs[index].result().get(), 2 * index);
  EXPECT_GT(proxy.replies_lost(), 5);
  EXPECT_EQ(machine.jobs.counts(), Counts{.succeeded = 60});
  EXPECT_EQ(machine.runs, 60);
}

TEST(Outage, ACallOverAStalledConnectionEndsAndTheNextOneWorks) {
  Proxy proxy;
  const std::string schema = fresh_schema();
  const Machine direct{server_url(), {.store_timeout = 60s, .schema = schema}};
  Machine machine{proxy.url(), {.store_timeout = 2s, .schema = schema}};
  machine.jobs.enqueue(twice, 1);
  proxy.isolate();
  EXPECT_THROW(machine.jobs.enqueue(twice, 2), Unavailable);
  EXPECT_THROW((void)machine.jobs.counts(), Unavailable);
  proxy.resume();
  EXPECT_TRUE(eventually([&] {
    return error_of<Unavailable>([&] { machine.jobs.enqueue(twice, 3, {.unique_key = "k"}); }).empty();
  }));
  EXPECT_EQ(direct.jobs.counts(), Counts{.queued = 2});
}

TEST(Outage, ANodeThatIsCutOffStopsItsJobBeforeAnotherTakesIt) {
  Proxy proxy;
  const SchedulerOptions options{.lease = 3s, .store_timeout = 60s, .schema = fresh_schema()};
  std::promise<std::stop_token> started;
  Machine lost{proxy.url(), options};
  lost.jobs.handle(linger, [&](Context& ctx, NoArgs) {
    started.set_value(ctx.stop_token());
    ctx.sleep_for(1h);
    ctx.complete();
    return std::string{"stale"};
  });
  lost.jobs.start();
  const JobId id = lost.jobs.enqueue(linger);
  const std::stop_token stop = started.get_future().get();
  proxy.isolate();

  Machine heir{server_url(), options};
  heir.jobs.handle(linger, [&](Context&, NoArgs) {
    return std::string{stop.stop_requested() ? "after the stop" : "too soon"};
  });
  heir.jobs.start();
  EXPECT_EQ(heir.jobs.job<std::string>(id).result().get(), "after the stop");
  EXPECT_FALSE(lost.jobs.health().ok());
  heir.jobs.shutdown();

  proxy.resume();
  proxy.cut();
  EXPECT_EQ(lost.jobs.enqueue(twice, 2).result().get(), 4);
  EXPECT_EQ(lost.jobs.get(id).result, R"("after the stop")");
  EXPECT_EQ(lost.jobs.counts(), Counts{.succeeded = 2});
}

}  // namespace
}  // namespace taskwell::test
