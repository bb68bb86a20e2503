// Stores that earlier versions wrote, kept in formats/, open whole and carry on. Those files never change.
// To add those of a new format, run this once on each store with TASKWELL_FREEZE set.

#include <algorithm>
#include <cstdlib>

#include "scheduler/fixture.hpp"
#include "store/schema.hpp"

namespace taskwell::test {
namespace {

class Formats : public SchedulerTest, public ::testing::WithParamInterface<std::size_t> {
 protected:
  static void shell(const std::string& command) { ASSERT_EQ(std::system(command.c_str()), 0) << command; }

  void equip() {
    handle("long", [](Context& ctx, const Json&) -> Json {
      if (const auto saved = ctx.last_checkpoint<int>()) return *saved;
      ctx.set_total(10);
      ctx.advance(4, "row 4");
      ctx.log("halfway, naïvely");
      ctx.checkpoint(4);
      return ctx.sleep_for(24h);
    });
    handle("flaky", [](Context& ctx, const Json&) -> Json {
      if (ctx.attempt() == 1) throw std::runtime_error{"not yet"};
      return ctx.attempt();
    });
    handle("reader", [](Context& ctx, const Json&) -> Json { return ctx.result_of(echo); });
  }

  /// Makes fifteen jobs.
  void fill() {
    const JobId done =
        add("echo", {{"text", "żółć"}}, {.name = "done", .unique_key = "order-1", .owner = "ann"});
    add("fail");
    jobs().cancel(add("echo", nullptr, {.delay = 1h}));
    const JobId running = add("long");
    add("flaky", nullptr, {.max_attempts = 2, .backoff = Backoff{.first = 30min}});
    add("reader", nullptr, {.after = {done, running}});
    add("echo", 7, {.at = clock->now() + 2h, .unique_key = "order-2"});
    add("echo", 8, {.event = "go", .deadline = clock->now() + 48h});
    add("echo", 9, {.flag = "open", .concurrency_key = "one"});
    add("unknown", 10, {.priority = 5});
    Workflow flow{"flow"};
    flow.step("first", echo, 12).step("second", echo, 13, {"first"}, {.delay = 1h});
    flow.step("third", AnyKind{"reader"}, nullptr, {"second"});
    jobs().enqueue(flow);
    settle();
    jobs().enqueue_all({{"echo", 15}}, {.key = "request", .fingerprint = "same"});
    jobs().trigger("nightly", echo, 16, {.schedule = cron("0 3 * * *", "Europe/Warsaw")});
    jobs().trigger("listener", echo, 17, {.on_event = {"go"}});
    jobs().pause_trigger("listener");
    jobs().set_flag("open", false);
    jobs().limit_pool("jobs", {.concurrency = 20});
    settle();
  }

  void freeze(const std::string& file) {
    restart();
    equip();
    fill();
    if (on_postgres()) {
      shell(R"(pg_dump "$TASKWELL_TEST_POSTGRES" --clean --if-exists --no-owner -n )" + place.schema +
            R"( | grep -Ev '^(--|$|\\(un)?restrict)' >)" + file);
    } else {
      shell("sqlite3 " + place.store + " \"VACUUM INTO '" + file + "'\"");
    }
    node.reset();
  }

  /// Of the nth job made, counting from 1.
  JobId id(std::size_t nth) {
    const std::vector<JobSummary> newest_first = jobs().list().jobs;
    return newest_first.at(newest_first.size() - nth).id;
  }

  std::string statuses() {
    std::string text;
    for (std::size_t nth = 1; nth <= 15; ++nth) text += node->status(id(nth)) + ",";
    return text;
  }
};

TEST_P(Formats, OpensWholeAndCarriesOn) {
  const std::string format = std::to_string(GetParam());
  const std::string file = "tests/scheduler/formats/" + format + (on_postgres() ? ".sql" : ".db");
  node.reset();
  // A dump names its schema.
  place.schema = "format_" + format;
  if (std::getenv("TASKWELL_FREEZE") != nullptr && !std::filesystem::exists(file)) freeze(file);
  if (on_postgres()) {
    shell(R"(psql "$TASKWELL_TEST_POSTGRES" -Xq -v ON_ERROR_STOP=1 -o /dev/null -f )" + file);
  } else {
    std::filesystem::copy_file(file, place.store, std::filesystem::copy_options::overwrite_existing);
  }
  reopen();
  EXPECT_EQ(statuses(),
            "succeeded,failed: error,cancelled: "
            "stop_requested,running,waiting,waiting,waiting,waiting,waiting,queued,"
            "waiting,succeeded,waiting,waiting,succeeded,");
  EXPECT_EQ(jobs().counts(),
            (Counts{.waiting = 8, .queued = 1, .running = 1, .succeeded = 3, .failed = 1, .cancelled = 1}));
  const JobInfo done = jobs().find_by_key("order-1", "ann").value();
  EXPECT_EQ(done.name + done.args + done.result, R"(done{"text":"żółć"}{"text":"żółć"})");
  EXPECT_EQ(jobs().get(id(2)).error, "boom");
  EXPECT_EQ(jobs().get(id(4)).progress.percent, 40);
  EXPECT_HAS(jobs().log(id(4)), "halfway, naïvely");
  EXPECT_EQ(jobs().get(id(5)).attempts.at(0).error, "not yet");
  EXPECT_EQ(jobs().get(id(10)).priority, 5);
  EXPECT_EQ(jobs().workflow(id(11)).steps.size(), 3U);
  EXPECT_EQ(add("echo", nullptr, {.unique_key = "order-2"}).id(), id(7));
  EXPECT_EQ(jobs().enqueue_all({{"echo", 15}}, {.key = "request", .fingerprint = "same"}).at(0), id(15));
  EXPECT_EQ(jobs().find_trigger("nightly")->next_runs.at(0), clock->now() + 2h);
  EXPECT_TRUE(jobs().find_trigger("listener")->paused);
  EXPECT_EQ(
      std::ranges::count(jobs().pools(), 20, [](const PoolInfo& pool) { return pool.cluster.concurrency; }),
      1);

  equip();
  handle("unknown", [](Context&, const Json& args) { return args; });
  jobs().start();
  node->keep_watch(30s);
  jobs().emit("go");
  jobs().set_flag("open", true);
  pass(3h);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 14, .failed = 1, .cancelled = 1}));
  EXPECT_EQ(jobs().get(id(4)).result, "4");
  EXPECT_EQ(jobs().get(id(6)).result, done.result);
  EXPECT_EQ(jobs().get(id(14)).result, "13");
  EXPECT_EQ(jobs().list({.trigger = "nightly"}).jobs.size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Each, Formats, ::testing::Range<std::size_t>(1, store::migrations().size() + 1));

}  // namespace
}  // namespace taskwell::test
