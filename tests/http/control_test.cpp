#include "http/history.hpp"
#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

using Control = Site;

TEST_F(Control, RunsAWorkflowAndShowsItsGraph) {
  const std::string body = R"({"name": "etl", "steps": [
    {"name": "load", "kind": "echo", "after": ["extract"]},
    {"name": "extract", "kind": "echo", "args": 1},
    {"name": "alert", "kind": "echo", "after": [{"step": "load", "needs": "failure"}]}]})";
  const Headers once = with(admin, "Idempotency-Key", "k");
  const std::string id = json(call("POST", "/workflows", body, once))["id"];
  EXPECT_EQ(json(call("POST", "/workflows", body, once))["id"], id);
  const Json job = finished(id);
  EXPECT_EQ(job["role"], "workflow");
  EXPECT_EQ(job["name"], "etl");

  const Json graph = get("/workflows/" + id);
  std::map<std::string, Json> steps;
  for (const Json& step : graph["steps"]) steps[step["job"]["name"]] = step;
  EXPECT_EQ(steps["load"]["after"][0]["id"], steps["extract"]["job"]["id"]);
  EXPECT_EQ(steps["alert"]["job"]["reason"], "not_needed");
  EXPECT_EQ(get("/jobs?workflow=" + id)["jobs"].size(), 3);
}

TEST_F(Control, RefusesABadWorkflow) {
  const auto post = [&](const std::string& steps) {
    return call("POST", "/workflows", "{\"steps\": " + steps + "}");
  };
  EXPECT_TRUE(refused(post("null"), 400, "steps"));
  EXPECT_TRUE(refused(post(R"([{"kind": "echo"}])"), 400, R"(step 1: "name" is missing)"));
  EXPECT_TRUE(refused(post(R"([{"name": "a", "kind": "echo", "after": ["a"]}])"), 400, "cycle"));
  EXPECT_EQ(jobs.counts(), Counts{});
}

TEST_F(Control, DefinesEditsRunsAndDeletesATrigger) {
  const std::string path = "/triggers/new%20year%2Ftokyo";
  Json trigger = json(call("PUT", path, R"({"kind": "echo", "args": [1], "schedule": "0 17 31 12 *",
    "zone": "Asia/Tokyo", "missed": "catch up", "overlap": "allow", "job": {"priority": 2}})"));
  EXPECT_EQ(trigger["name"], "new year/tokyo");
  EXPECT_TRUE(trigger["next_runs"][0].get<std::string>().ends_with("-12-31T08:00:00Z")) << trigger;
  EXPECT_EQ(json(call("PUT", path, trigger.dump())), trigger);

  EXPECT_EQ(json(call("POST", path + "/pause"))["paused"], true);
  const Json job = finished(json(call("POST", path + "/run"))["id"]);
  EXPECT_EQ(job["result"], Json::array({1}));
  EXPECT_EQ(job["priority"], 2);
  EXPECT_EQ(json(call("POST", path + "/resume"))["recent"][0]["job"], job["id"]);

  call("PUT", "/triggers/other", R"({"kind": "echo"})");
  const Json page = get("/triggers?limit=1");
  EXPECT_EQ(page["next"], "new year/tokyo");
  EXPECT_EQ(get("/triggers?cursor=new+year/tokyo")["triggers"][0]["name"], "other");

  EXPECT_EQ(call("DELETE", path).status, 204);
  for (const char* method : {"GET", "DELETE"}) EXPECT_TRUE(refused(call(method, path), 404));
  EXPECT_TRUE(refused(call("POST", path + "/run"), 404));
  EXPECT_TRUE(refused(call("PUT", path, R"({"kind": "echo", "shedule": "x"})"), 400, R"(mean "schedule")"));
  EXPECT_TRUE(refused(call("PUT", path, R"({"kind": "echo", "paused": true})"), 400, "paused"));
}

TEST_F(Control, PreviewsASchedule) {
  const Json preview = get("/schedules/preview?schedule=0+9+*+*+*&zone=Asia/Tokyo&count=3");
  EXPECT_EQ(preview["zone"], "Asia/Tokyo");
  ASSERT_EQ(preview["next"].size(), 3);
  EXPECT_TRUE(preview["next"][2].get<std::string>().ends_with("T00:00:00Z"));
  EXPECT_EQ(get("/schedules/preview?schedule=at+2150-01-01T09:00")["next"].size(), 1);
  EXPECT_TRUE(refused(call("GET", "/schedules/preview?schedule=0+25+*+*+*"), 400, "hour"));
  EXPECT_TRUE(refused(call("GET", "/schedules/preview?schedule=0+9+*+*+*&zone=Mars"), 400, "Mars"));
}

TEST_F(Control, EventsAndFlagsReleaseJobs) {
  const std::string id = start(R"({"kind": "echo", "event": "paid", "flag": "open"})");
  EXPECT_EQ(json(call("POST", "/events/paid", R"({"order": 7})"))["reached"], 1);
  EXPECT_EQ(json(call("POST", "/events/unheard"))["reached"], 0);
  EXPECT_TRUE(refused(call("PUT", "/flags/open", "\"yes\""), 400, "true or false"));
  EXPECT_EQ(get("/jobs/" + id)["state"], "waiting");
  call("PUT", "/flags/open", "true\r\n");
  EXPECT_EQ(finished(id)["event_payload"]["order"], 7);
  EXPECT_EQ(get("/flags")["flags"], Json::parse(R"([{"name": "open", "set": true}])"));
}

TEST_F(Control, PausesAndResizesAPool) {
  EXPECT_EQ(json(call("POST", "/pools/cpu/pause"))["paused"], true);
  const std::string id = start(R"({"kind": "add", "args": {"a": 1, "b": 1}})");
  EXPECT_EQ(get("/overview")["attention"][0]["type"], "paused_pool");
  EXPECT_EQ(json(call("PUT", "/pools/cpu", R"({"limit": 5})"))["limit"], 5);
  const Json limited = json(call("PUT", "/pools/cpu", R"({"cluster": {"concurrency": 3}})"));
  EXPECT_EQ(limited["limit"], 5);
  EXPECT_EQ(limited["cluster"]["concurrency"], 3);
  call("PUT", "/pools/cpu", R"({"limit": null})");
  eventually([&] { return json(call("PUT", "/pools/cpu", "{}"))["limit"] == 2; });
  EXPECT_TRUE(refused(call("PUT", "/pools/cpu", R"({"limit": 0})"), 400, "pause"));
  EXPECT_TRUE(refused(call("POST", "/pools/cpy/pause"), 404));
  EXPECT_EQ(get("/jobs/" + id)["state"], "queued");
  call("POST", "/pools/cpu/resume");
  finished(id);
  EXPECT_FALSE(get("/pools")["pools"].empty());
}

TEST_F(Control, ListsKindsNodesAndNamedTasks) {
  const Json kind = get("/kinds")["kinds"][0];
  EXPECT_EQ(kind["name"], "add");
  EXPECT_EQ(kind["example"], (Json{{"a", 0}, {"b", 0}}));
  EXPECT_EQ(get("/nodes")["nodes"][0]["self"], true);
  runtime.post([] {}, {.name = "bad \xff name", .delay = 1h});
  EXPECT_EQ(get("/tasks")["tasks"][0]["name"], "bad \uFFFD name");
}

TEST_F(Control, PointsOutWhatNeedsAttention) {
  EXPECT_EQ(get("/overview")["attention"], Json::array());
  jobs.handle(Kind<>{"silent"}, [](Context& ctx, NoArgs /*args*/) {
    ctx.set_max_silence(1ms);
    const std::stop_token stop = ctx.stop_token();
    eventually([&] { return stop.stop_requested(); });
  });
  const std::string silent = start(R"({"kind": "silent"})");
  finished(start(R"({"kind": "echo", "args": {"fail": "no route"}})"));
  jobs.unhandle("file");
  jobs.enqueue(Kind<>{"file"});
  std::vector<JobRequest> crowd(150);
  for (std::size_t i = 0; i < crowd.size(); ++i) crowd[i].kind = "unknown " + std::to_string(i);
  jobs.enqueue_all(crowd);
  const std::map<std::string, std::string> expected{
      {"failing_kind", "echo"}, {"unhandled_kind", "file"}, {"stalled_job", silent}};
  eventually([&] {
    std::map<std::string, std::string> found;
    const Json overview = get("/overview");
    for (const Json& concern : overview["attention"]) found.emplace(concern["type"], concern["subject"]);
    return found == expected;
  });
  jobs.cancel(*JobId::parse(silent));
}

TEST_F(Control, MetricsSatisfyPromtool) {
  jobs.handle(Kind<>{"a \"quoted\\\" kind"}, [](Context& /*ctx*/, NoArgs /*args*/) {});
  finished(start(R"({"kind": "echo"})"));
  const std::string text = router->handle({"GET", "/metrics", viewer}).body;
  for (const char* line :
       {"\ntaskwell_jobs{kind=\"echo\",state=\"succeeded\"} 1\n", "\ntaskwell_run_seconds_count 1\n",
        "\ntaskwell_queue_wait_seconds_bucket{le=\"+Inf\"} 1\n", "\ntaskwell_healthy 1\n",
        "\ntaskwell_pool_limit{pool=\"cpu\"} 2\n", "\ntaskwell_trigger_lateness_seconds_sum 0"}) {
    EXPECT_NE(text.find(line), std::string::npos) << line;
  }
  Process promtool{{"sh", "-c", "exec promtool check metrics <\"$0\"", folder.write("metrics", text)}};
  EXPECT_EQ(promtool.read_to_end(), "");
  EXPECT_EQ(promtool.end(), 0);
}

TEST(History, GivesRatesAndTheTimeToDrain) {
  History history;
  const auto add = [&](int second, const Stats& stats) {
    history.add(Instant{1000s + second * 1s}, SteadyTime{second * 1s}, stats);
  };
  EXPECT_EQ(history.drain_seconds({}), 0);
  add(0, {});
  add(2, {});
  EXPECT_EQ(history.drain_seconds({.queued = 5}), std::nullopt);
  add(4, {.counts = {.queued = 50},
          .totals = {.succeeded = 16, .failed = 4, .attempts = 20, .wait_seconds = 10}});
  EXPECT_EQ(history.drain_seconds({.queued = 50}), 5);
  EXPECT_EQ(Json::parse(json_of(history)), Json::parse(R"({"time": [1002, 1004], "succeeded": [0, 8],
    "failed": [0, 2], "wait_seconds": [null, 0.5], "queued": [0, 50], "running": [0, 0]})"));
  for (int second = 6; second < 2000; second += 2) add(second, {});
  EXPECT_EQ(Json::parse(json_of(history))["time"].size(), History::length);
}

}  // namespace
}  // namespace taskwell::http::test
