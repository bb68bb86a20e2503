#include <future>
#include <set>

#include "http/call.hpp"
#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

using Api = Site;

TEST_F(Api, TheDocumentHasExactlyTheRoutersRoutes) {
  std::set<std::string> served{"get /healthz anyone "};
  for (const Route& route : all_routes()) {
    const char* role = route.role == Role::user     ? " user "
                       : route.role == Role::viewer ? " viewer "
                                                    : " operator ";
    served.insert(lower(route.method) + " " + std::string{route.path} + role + std::string{route.parameters});
  }
  std::set<std::string> documented;
  const Json document = get("/openapi.json");
  for (const auto& [path, methods] : document["paths"].items()) {
    for (const auto& [method, operation] : methods.items()) {
      std::string query;
      for (const Json& parameter : operation.value("parameters", Json::array())) {
        if (parameter["in"] == "query") query += parameter["name"].get<std::string>() + " ";
      }
      std::string line = method + " ";
      documented.insert(
          line.append(path + " ").append(operation["x-role"].get<std::string>() + " ").append(trim(query)));
    }
  }
  EXPECT_EQ(served, documented);
}

TEST_F(Api, AcceptsAJobAndGivesItsResult) {
  const Response accepted =
      call("POST", "/jobs", R"({"kind": "add", "args": {"a": 2, "b": 3}, "name": "sum"})");
  ASSERT_EQ(accepted.status, 202);
  const std::string id = json(accepted)["id"];
  EXPECT_EQ(accepted.header("Location"), "/api/v1/jobs/" + id);
  EXPECT_EQ(accepted.header("Retry-After"), "1");

  const Json job = finished(id);
  EXPECT_EQ(job["state"], "succeeded");
  EXPECT_EQ(job["result"], 5);
  EXPECT_EQ(job["args"], (Json{{"a", 2}, {"b", 3}}));
  EXPECT_EQ(job["attempts"].size(), 1);
  EXPECT_EQ(job["reason"], nullptr);
  EXPECT_EQ(job["pool"], "cpu");
  EXPECT_EQ(get("/stats")["counts"]["succeeded"], 1);
}

TEST_F(Api, KeepsEveryOption) {
  const Json options =
      Json::parse(R"({"name": "n", "pool": "cpu", "priority": -3, "at": "2150-01-01T00:00:00Z",
    "event": "e", "flag": "f", "fire_on": "go", "unique_key": "u", "timeout": "1m30s", "max_attempts": 4,
    "deadline": "2151-01-01T00:00:00Z", "backoff": {"first": "2s", "factor": 3, "cap": "1m", "jitter": 0.5},
    "concurrency_key": "c", "concurrency_limit": 2, "owner": "ann"})");
  const std::string first = start(later_job);
  Json request = options;
  request["kind"] = "echo";
  request["after"] = Json::array({Json{{"id", std::stoi(first)}, {"needs", "any_end"}}});
  const Json job = get("/jobs/" + start(request.dump()));
  EXPECT_EQ(job["options"], options);
  EXPECT_EQ(job["prerequisites"][0]["needs"], "any_end");
  EXPECT_FALSE(job["waiting_for"].empty());
  EXPECT_EQ(get("/jobs/" + first)["dependants"][0]["id"], job["id"]);
}

TEST_F(Api, NamesWhatIsWrongWithAJobAndStoresNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"kind": "ecko"})", R"(did you mean "echo")"},
      {R"({"knid": "echo"})", R"(did you mean "kind")"},
      {R"({"kind": "echo", "max_atempts": 2})", R"(did you mean "max_attempts")"},
      {"{}", R"("kind" is missing)"},
      {"", "must be a JSON object"},
      {R"({"kind": "echo",)", "the body"},
      {"'{kind:echo}'", "cmd.exe"},
      {R"({"kind": "echo", "delay": 5})", R"("delay" must be a duration)"},
      {R"({"kind": "echo", "at": "tomorrow"})", R"("at": )"},
      {R"({"kind": "echo", "priority": 4294967297})", "whole number"},
      {R"({"kind": "echo", "priority": 2.5})", "whole number"},
      {R"({"kind": "echo", "pool": "gpu"})", "gpu"},
      {R"({"kind": "echo", "after": ["x"]})", "a job's id"},
      {R"({"kind": "echo", "after": [""]})", "a job's id"},
      {R"({"kind": "echo", "after": ["999"]})", "999"},
      {R"({"kind": "add", "args": {"a": 2.9, "b": 1}})", "2.9"},
      {R"({"kind": "echo", "args": 123456789012345678901234567890})", "123456789012345678901234567890"},
      {"{\"kind\": \"echo\", \"name\": \"caf\xe9\"}", "UTF-8"},
      {R"([{"kind": "echo"}, {"kind": "ecko"}])", "job 2: "},
  };
  for (const auto& [body, words] : cases)
    EXPECT_TRUE(refused(call("POST", "/jobs", body), 400, words)) << body;
  EXPECT_EQ(jobs.counts(), Counts{});
}

TEST_F(Api, RefusesBodiesPastALimit) {
  const std::string deep =
      R"({"kind": "echo", "args": )" + std::string(200'000, '[') + std::string(200'000, ']') + "}";
  EXPECT_TRUE(refused(call("POST", "/jobs", deep), 413, "nest"));
  const Json large{{"kind", "echo"}, {"args", std::string(2 << 20, 'x')}};
  EXPECT_TRUE(refused(call("POST", "/jobs", large.dump()), 413));
  EXPECT_TRUE(refused(call("POST", "/jobs", Json(100'001, 0).dump()), 413, "100,000"));
  const Json heavy{{"kind", "echo"}, {"args", "\\\"" + std::string(1'000'000, ',')}};
  EXPECT_EQ(call("POST", "/jobs", Json(4, heavy).dump()).status, 202);
  EXPECT_EQ(call("POST", "/jobs", heavy.dump(), ann).status, 202);
  EXPECT_TRUE(refused(call("POST", "/jobs", Json(4, heavy).dump(), ann), 413, "2097152 bytes"));
  std::string crumbs = "[";
  while (crumbs.size() < 5'000'000) crumbs += "{},";
  EXPECT_TRUE(refused(call("POST", "/events/x", crumbs + "0]"), 413, "3,000,000 JSON values"));
  router.emplace(jobs, RouterOptions{.access = everyone(), .max_body = 10});
  EXPECT_TRUE(refused(call("POST", "/jobs", later_job), 413, "10 bytes"));
}

TEST_F(Api, ReadsBodiesAsWindowsToolsSendThem) {
  const std::string latin1 = "{\r\n  \"kind\": \"echo\",\r\n  \"args\": \"caf\xe9\"\r\n}\r\n";
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char letter : latin1) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  const std::vector<std::pair<std::string, std::string>> bodies{
      {"\xef\xbb\xbf{\"kind\": \"echo\", \"args\": \"café\"}", "application/x-www-form-urlencoded"},
      {little, "application/json"},
      {big, ""},
      {little.substr(2), "application/json; charset=UTF-16LE"},
      {latin1, "application/json; charset=\"ISO-8859-1\""},
  };
  for (const auto& [body, type] : bodies) {
    EXPECT_EQ(finished(start(body, with(admin, "Content-Type", type)))["result"], "café") << type;
  }
}

TEST_F(Api, StoresAnArrayAndPagesThroughIt) {
  const Response accepted = call("POST", "/jobs", Json(25, Json::parse(later_job)).dump());
  ASSERT_EQ(accepted.status, 202);
  std::vector<std::string> listed;
  for (Json page = get("/jobs?limit=10");;
       page = get("/jobs?limit=10&cursor=" + page["next"].get<std::string>())) {
    for (const Json& job : page["jobs"]) listed.insert(listed.begin(), job["id"]);
    if (page["next"].is_null()) break;
  }
  EXPECT_EQ(Json(listed), json(accepted)["ids"]);
  EXPECT_EQ(json(call("POST", "/jobs", "[]"))["ids"], Json::array());
}

TEST_F(Api, FiltersTheList) {
  const std::string named = start(R"({"kind": "echo", "name": "Köln & co", "delay": "1h"})");
  const std::string sum = finished(start(R"({"kind": "add", "args": {"a": 1, "b": 1}})"))["id"];
  const std::vector<std::pair<std::string, std::string>> cases{
      {"state=waiting&kind=&pool=&q=&limit=&cursor=", named},
      {"kind=add", sum},
      {"pool=cpu&_=17", sum},
      {"q=K%C3%B6ln+%26", named},
      {"q=Köln", named},
      {"q=" + sum, sum},
      {"ids=999," + sum, sum}};
  for (const auto& [query, id] : cases) {
    const Json found = get("/jobs?" + query)["jobs"];
    ASSERT_EQ(found.size(), 1) << query;
    EXPECT_EQ(found[0]["id"], id) << query;
  }
  EXPECT_TRUE(refused(call("GET", "/jobs?stat=failed"), 400, R"(did you mean "state")"));
  EXPECT_TRUE(refused(call("GET", "/jobs?state=faild"), 400, "failed"));
  EXPECT_TRUE(refused(call("GET", "/jobs?state=failed&state=queued"), 400, "twice"));
  EXPECT_TRUE(refused(call("GET", "/jobs?limit=0"), 400, "from 1 to 1000"));
  EXPECT_TRUE(refused(call("GET", "/jobs?q=100%"), 400, "%25"));
}

TEST_F(Api, AnIdempotencyKeyReplaysAndRefusesAnotherBody) {
  const Headers once = with(admin, "Idempotency-Key", "order-7");
  std::vector<std::future<std::string>> racing(8);
  for (auto& id : racing) id = std::async(std::launch::async, [&] { return start(later_job, once); });
  std::set<std::string> ids;
  for (auto& id : racing) ids.insert(id.get());
  router.emplace(jobs, RouterOptions{.access = everyone()});
  ids.insert(start(R"({"delay":"1h","kind":"echo"})", once));
  EXPECT_EQ(ids.size(), 1);
  EXPECT_TRUE(refused(call("POST", "/jobs", R"({"kind": "echo"})", once), 422, "different body"));
  EXPECT_EQ(jobs.counts(), Counts{.waiting = 1});
}

TEST_F(Api, WaitingAnswersHoldNoThread) {
  const std::string id = start(R"({"kind": "steps"})");
  std::atomic<int> ended = 0;
  for (int i = 0; i < 300; ++i) {
    router->handle({"GET", "/api/v1/jobs/" + id, with(admin, "Prefer", "respond-async, wait=30")},
                   [&](const Response& response) { ended += json(response)["done"] == true ? 1 : 0; });
  }
  EXPECT_EQ(get("/jobs/" + id)["done"], false);
  allowed_steps = 3;
  eventually([&] { return ended == 300; });
}

TEST_F(Api, AWaitEndsWithTheJobAsItIsThen) {
  const Headers waiting = with(admin, "Prefer", "wait=1");
  const auto began = std::chrono::steady_clock::now();
  EXPECT_EQ(get("/jobs/" + start(later_job), waiting)["state"], "waiting");
  EXPECT_GE(std::chrono::steady_clock::now() - began, 1s);
  EXPECT_EQ(json(call("POST", "/jobs", R"({"kind": "echo", "args": 7})",
                      with(admin, "Prefer", "wait=99")))["result"],
            7);
}

TEST_F(Api, CancelsRetriesRunsAndDeletes) {
  const std::string job = "/jobs/" + start(later_job);
  EXPECT_TRUE(refused(call("POST", job + "/retry"), 409, "waiting"));
  EXPECT_EQ(call("POST", job + "/run").status, 200);
  EXPECT_EQ(finished(job.substr(6))["state"], "succeeded");
  EXPECT_TRUE(refused(call("POST", job + "/cancel"), 409, "too late"));
  EXPECT_EQ(call("DELETE", job).status, 204);
  EXPECT_TRUE(refused(call("GET", job), 410));

  const std::string id = start(R"({"kind": "steps"})");
  eventually([&] { return get("/jobs/" + id)["state"] == "running"; });
  EXPECT_TRUE(refused(call("DELETE", "/jobs/" + id), 409));
  EXPECT_EQ(call("POST", "/jobs/" + id + "/cancel").status, 200);
  EXPECT_EQ(finished(id)["reason"], "stop_requested");
  EXPECT_EQ(call("POST", "/jobs/" + id + "/cancel").status, 200);
  allowed_steps = 3;
  EXPECT_EQ(call("POST", "/jobs/" + id + "/retry").status, 200);
  EXPECT_EQ(finished(id)["progress"]["percent"], 100);
}

TEST_F(Api, ActsOnManyJobsOnlyWhenTheyAreSelected) {
  const std::string first = start(later_job);
  start(later_job);
  start(R"({"kind": "steps", "delay": "1h"})");
  for (const char* body :
       {"{}", R"({"kind": ""})", R"({"q": " "})", R"({"all": false})", R"({"ids": [], "all": true})"}) {
    EXPECT_TRUE(refused(call("POST", "/jobs/delete", body), 400, "select jobs")) << body;
  }
  EXPECT_TRUE(refused(call("POST", "/jobs/delete", R"({"state": "waiting", "knd": "x"})"), 400, "kind"));
  EXPECT_EQ(json(call("POST", "/jobs/cancel", R"({"ids": []})"))["count"], 0);
  EXPECT_EQ(json(call("POST", "/jobs/cancel", R"({"kind": "echo"})"))["count"], 2);
  EXPECT_EQ(json(call("POST", "/jobs/delete", Json{{"ids", {first, first, "999"}}}.dump()))["count"], 1);
  EXPECT_EQ(jobs.counts(), (Counts{.waiting = 1, .cancelled = 1}));
  EXPECT_EQ(json(call("POST", "/jobs/retry", R"({"all": true})"))["count"], 1);
}

TEST_F(Api, GivesTheLogFromACursor) {
  const std::string id = start(R"({"kind": "steps"})");
  allowed_steps = 1;
  Response first;
  eventually([&] { return !(first = call("GET", "/jobs/" + id + "/log")).body.empty(); });
  EXPECT_EQ(first.header("Content-Type"), "text/plain; charset=utf-8");
  allowed_steps = 3;
  finished(id);
  const Response rest =
      call("GET", "/jobs/" + id + "/log?cursor=" + std::string{first.header("Taskwell-Log-Cursor")});
  EXPECT_NE(rest.body.find("step 3"), std::string::npos);
  EXPECT_EQ(first.body + rest.body, call("GET", "/jobs/" + id + "/log").body);
  EXPECT_TRUE(refused(call("GET", "/jobs/" + id + "/log?cursor=7"), 400, "cursor"));
}

TEST_F(Api, PublishesAFileUntilItsJobIsDeleted) {
  const std::string id = start(R"({"kind": "file", "args": {"size": 1000}})");
  EXPECT_EQ(finished(id)["files"], Json::parse(R"([{"name": "out put.bin", "size": 1000}])"));
  const std::string path = "/jobs/" + id + "/files/out%20put.bin";
  const Response whole = call("GET", path);
  EXPECT_EQ(whole.header("Content-Disposition"), "attachment; filename*=UTF-8''out%20put.bin");
  const Headers range = with(admin, "Range", "bytes=-100");
  const Response part = call("GET", path, {}, with(range, "If-Range", std::string{whole.header("ETag")}));
  EXPECT_EQ(part.status, 206);
  EXPECT_EQ(part.header("Content-Range"), "bytes 900-999/1000");
  EXPECT_EQ(call("GET", path, {}, with(range, "If-Range", "\"other\"")).file->length, 1000);
  EXPECT_TRUE(refused(call("GET", path, {}, with(admin, "Range", "bytes=1000-")), 416));
  EXPECT_TRUE(refused(call("GET", "/jobs/" + id + "/files/..%2F..%2Fjobs.db"), 404));

  call("DELETE", "/jobs/" + id);
  EXPECT_TRUE(refused(call("GET", path), 410));
  eventually([&] { return !std::filesystem::exists(whole.file->path); });
}

TEST_F(Api, StaysValidJsonWhateverAJobEmits) {
  const std::string odd = std::string{"nul \0", 5} + " bad \xff\xc3 \"quote\" \\ </script>\n";
  jobs.handle(Kind<Json, void>{"odd"}, [&](Context& ctx, const Json& how) {
    ctx.advance(1, odd);
    ctx.log(odd);
    if (how == "int") throw 42;
    throw std::runtime_error{how == "huge" ? std::string(50 << 20, '\xff') : odd.substr(5)};
  });
  for (const std::string how : {"bytes", "huge", "int"}) {
    const Json job = finished(start(Json{{"kind", "odd"}, {"args", how}}.dump()));
    EXPECT_EQ(job["state"], "failed");
    EXPECT_LT(job.dump().size(), 100'000);
  }
  EXPECT_EQ(get("/jobs")["jobs"].size(), 3);
  EXPECT_EQ(get("/overview")["attention"][0]["subject"], "odd");
  EXPECT_EQ(finished(start(R"({"kind": "echo", "args": "a\u0000b"})"))["result"], std::string("a\0b", 3));
  EXPECT_TRUE(refused(call("GET", "/jobs/%ff%00"), 404));
  EXPECT_TRUE(refused(call("GET", "/triggers/%ff"), 400, "not valid UTF-8"));
}

TEST_F(Api, ExplainsAWrongPathOrMethod) {
  EXPECT_TRUE(refused(call("GET", "/trigers"), 404, "/api/v1/triggers"));
  EXPECT_TRUE(refused(call("GET", "/jobs/999"), 404));
  const Response wrong = call("PATCH", "/jobs/1");
  EXPECT_TRUE(refused(wrong, 405));
  EXPECT_EQ(wrong.header("Allow"), "GET, DELETE");
  EXPECT_EQ(call("GET", "/jobs/").status, 200);
}

}  // namespace
}  // namespace taskwell::http::test
