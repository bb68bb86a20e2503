#include "http/call.hpp"
#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

constexpr const char* secret_job = R"({"kind": "echo", "delay": "1h", "args": "secret"})";

class Entry : public Site {
 protected:
  Entry() { jobs.trigger("cpu", Kind<>{"echo"}, {}, {}); }

  /// A request to `route` about the fixture's job, trigger or pool.
  Response visit(const Route& route, const Headers& headers, std::string_view method = {}) {
    std::string target;
    for (const std::string_view segment : split(route.path, '/')) {
      target += "/" + (segment == "{id}" ? id : segment == "{name}" ? "cpu" : std::string{segment});
    }
    return router->handle({std::string{method.empty() ? route.method : method}, target, headers, secret_job});
  }

  std::string everything() {
    return get("/jobs").dump() + get("/triggers").dump() + get("/pools").dump() + get("/flags").dump();
  }

  std::string id = start(secret_job, ann);
};

TEST_F(Entry, AStrangerChangesAndLearnsNothing) {
  const std::string before = everything();
  const std::vector<std::pair<Headers, int>> strangers{
      {{}, 401},
      {{{"Authorization", "Bearer admin-toke"}}, 401},
      {{{"Authorization", "Bearer "}}, 401},
      {{{"Authorization", "Basic admin-token"}}, 401},
      {with(admin, "Host", "evil.example:8080"), 403},
      {with(admin, "Host", "localhost.evil.example"), 403},
      {with(with(admin, "Host", "localhost:8080"), "Origin", "http://evil.example"), 403},
      {with(with(admin, "Host", "localhost:8080"), "Origin", "http://localhost:8081"), 403},
      {with(admin, "Origin", "null"), 403},
      {with(admin, "Sec-Fetch-Site", "cross-site"), 403},
      {with(admin, "Sec-Fetch-Site", "same-site"), 403},
  };
  for (const Route& route : all_routes()) {
    for (const auto& [headers, status] : strangers) {
      const Response response = visit(route, headers);
      EXPECT_TRUE(refused(response, status)) << route.path;
      EXPECT_EQ(response.header("Access-Control-Allow-Origin"), "");
    }
  }
  EXPECT_EQ(everything(), before);
}

TEST_F(Entry, NoGetAndNoViewerChangesAnything) {
  const std::string before = everything();
  for (const Route& route : all_routes()) {
    EXPECT_LT(visit(route, admin, "GET").status, 500) << route.path;
    EXPECT_EQ(visit(route, viewer).status == 403, route.method != "GET") << route.path;
  }
  EXPECT_EQ(everything(), before);
  EXPECT_EQ(get("/session", viewer)["role"], "viewer");
  EXPECT_EQ(get("/session")["role"], "operator");
}

TEST_F(Entry, OurOwnPageGetsInBehindAnyProxy) {
  Access access = everyone();
  access.hosts = {"https://Jobs.Example.com/"};
  router.emplace(jobs, RouterOptions{.access = access});
  const std::vector<Headers> browsers{
      {{"Host", "localhost:8080"}, {"Origin", "http://localhost:8080"}},
      {{"Host", "[::1]:8080"}, {"Origin", "http://[::1]:8080"}},
      {{"Host", "jobs.example.com:8443"}},
      {{"Host", "127.0.0.1:8080"}, {"Origin", "http://jobs.example.com"}},
      {{"Host", "127.0.0.1:8080"}, {"Origin", "https://other.example"}, {"Sec-Fetch-Site", "same-origin"}},
      {{"Host", "127.0.0.1:8080"}, {"Origin", "http://other.example"}, {"X-Forwarded-Host", "other.example"}},
  };
  for (const Headers& headers : browsers) {
    EXPECT_EQ(call("POST", "/jobs", secret_job, with(headers, "authorization", "bearer admin-token")).status,
              202);
  }
}

TEST_F(Entry, AUserSeesNothingOfAnothersJob) {
  const std::string before = everything();
  for (const Route& route : all_routes()) {
    if (route.role != Role::user) {
      EXPECT_TRUE(refused(visit(route, ann), 403)) << route.path;
    } else if (route.path.find("{id}") != std::string_view::npos) {
      EXPECT_TRUE(refused(visit(route, bob), 404, "there is no job")) << route.path;
    }
  }
  for (const std::string& query : std::vector<std::string>{"", "?owner=ann", "?q=" + id, "?ids=" + id}) {
    EXPECT_EQ(get("/jobs" + query, bob)["jobs"], Json::array()) << query;
    EXPECT_EQ(get("/jobs" + query, ann)["jobs"].size(), 1) << query;
  }
  EXPECT_TRUE(
      refused(call("POST", "/jobs", Json{{"kind", "echo"}, {"after", {id}}}.dump(), bob), 400, "no job"));
  EXPECT_EQ(everything(), before);

  start(Json{{"kind", "echo"}, {"name", "an operator's"}, {"after", {id}}}.dump());
  EXPECT_EQ(get("/jobs/" + id, ann)["dependants"], Json::array());
  call("POST", "/jobs/delete", R"({"all": true})");
  EXPECT_TRUE(refused(call("GET", "/jobs/" + id, {}, bob), 404));
}

TEST_F(Entry, AUserDoesNotLearnTheNameOfAnothersJobThatTheirsWaitsFor) {
  const std::string first = start(R"({"kind": "echo", "name": "a (secret) to keep", "delay": "1h"})", bob);
  const std::string second = start(Json{{"kind", "echo"}, {"owner", "ann"}, {"after", {first}}}.dump());
  const Json steps = Json::array({Json{{"name", "only"}, {"kind", "echo"}}});
  const std::string flow = json(
      call("POST", "/workflows", Json{{"owner", "ann"}, {"after", {first}}, {"steps", steps}}.dump()))["id"];
  for (const std::string& path : {"/jobs/" + second, "/jobs?ids=" + second, "/workflows/" + flow,
                                  std::string{"/jobs"}, std::string{"/stream"}}) {
    const auto text = [&](const Headers& caller) {
      const Response response = call("GET", path, {}, caller);
      return response.stream ? *response.stream->next(60s) : response.body;
    };
    EXPECT_NE(text(admin).find("secret"), std::string::npos) << path;
    EXPECT_EQ(text(ann).find("secret"), std::string::npos) << path;
    EXPECT_NE(text(ann).find("job " + first + " to succeed"), std::string::npos) << path;
  }
}

TEST_F(Entry, AUserStartsOnlyListedKindsOnTheirOwnTerms) {
  EXPECT_EQ(get("/jobs/" + id)["owner"], "ann");
  EXPECT_EQ(get("/kinds", ann)["kinds"].size(), 3);
  EXPECT_FALSE(get("/kinds", ann)["kinds"][0].contains("counts"));
  EXPECT_TRUE(
      refused(call("POST", "/jobs", R"([{"kind": "echo"}, {"kind": "add"}])", ann), 403, "may not start"));
  for (const std::string field :
       {R"("owner": "bob")", R"("priority": 9)", R"("pool": "cpu")", R"("event": "x")"}) {
    EXPECT_TRUE(
        refused(call("POST", "/jobs", R"({"kind": "echo", )" + field + "}", ann), 403, "only an operator"));
  }
  EXPECT_EQ(json(call("POST", "/jobs/" + id + "/cancel", {}, ann))["state"], "cancelled");
  const std::string file = finished(start(R"({"kind": "file", "args": {"size": 3}})", ann), ann)["id"];
  EXPECT_EQ(call("GET", "/jobs/" + file + "/files/out%20put.bin", {}, ann).file->length, 3);
}

TEST_F(Entry, UsersKeysNeverCollide) {
  const std::string keyed = R"({"kind": "echo", "delay": "1h", "unique_key": "cart"})";
  EXPECT_EQ(start(keyed, ann), start(keyed, ann));
  EXPECT_NE(start(keyed, ann), start(keyed, bob));
  EXPECT_NE(start(secret_job, with(ann, "Idempotency-Key", "1")),
            start(secret_job, with(bob, "Idempotency-Key", "1")));
}

TEST_F(Entry, ACallbackThatNamesNobodyOrThrowsLetsNobodyIn) {
  router.emplace(jobs, RouterOptions{.access = {.authenticate = [](const Request&) { return Caller{}; }}});
  EXPECT_TRUE(refused(call("GET", "/jobs"), 401));
  const auto broken = [](const Request&) -> Caller { throw std::runtime_error{"a detail of the login"}; };
  router.emplace(jobs, RouterOptions{.access = {.authenticate = broken, .open = true}});
  EXPECT_TRUE(refused(call("GET", "/jobs"), 500, "the server's log"));
  EXPECT_THROW(Router(jobs, {}), InvalidArgument);
  EXPECT_THROW(Router(jobs, {.access = {.token = "same", .read_only_token = "same"}}), InvalidArgument);
}

TEST_F(Entry, ABrowserSwapsTheLinkForACookie) {
  router.emplace(jobs, RouterOptions{.prefix = "ops/jobs/", .access = {.token = "a+b/c;=\n"}});
  EXPECT_EQ(router->handle({"GET", "/ops/jobs?token=x"}).header("Location"), "jobs/?token=x");
  const Response wrong = router->handle({"GET", "/ops/jobs/?token=x"});
  EXPECT_EQ(wrong.status, 401);
  EXPECT_EQ(wrong.header("Set-Cookie"), "");

  const Response swap = router->handle({"GET", "/ops/jobs/?token=a+b/c;="});
  EXPECT_EQ(swap.header("Location"), "./");
  const std::string cookie{swap.header("Set-Cookie")};
  EXPECT_NE(cookie.find("; HttpOnly; SameSite=Strict"), std::string::npos);
  const Headers browser{{"Cookie", "other=1; " + cookie.substr(0, cookie.find(';'))}};
  const Response accepted = router->handle({"POST", "/ops/jobs/api/v1/jobs", browser, secret_job});
  EXPECT_TRUE(accepted.header("Location").starts_with("/ops/jobs/api/v1/jobs/"));
  EXPECT_TRUE(refused(router->handle({"GET", "/api/v1/jobs", browser}), 404));
  EXPECT_TRUE(refused(router->handle({"GET", "/ops/jobs/api/v1/jobs?token=a%2Bb/c;="}), 401));
}

TEST_F(Entry, ServesThePageUnderAStrictPolicy) {
  const Response page = router->handle({"GET", "/"});
  EXPECT_TRUE(page.header("Content-Type").starts_with("text/html"));
  EXPECT_TRUE(page.header("Content-Security-Policy").starts_with("default-src 'none'; script-src 'self';"));
  EXPECT_EQ(router->handle({"GET", "/", {{"If-None-Match", std::string{page.header("ETag")}}}}).status, 304);
  EXPECT_TRUE(router->handle({"GET", "/taskwell.js", {{"Accept-Encoding", "br, gzip"}}})
                  .body.starts_with("\x1f\x8b"));
  EXPECT_EQ(
      router->handle({"GET", "/taskwell.d.ts", {{"Accept-Encoding", "gzip;q=0"}}}).header("Content-Encoding"),
      "");
  EXPECT_TRUE(refused(router->handle({"GET", "/", {{"Host", "evil.example"}}}), 403));
  EXPECT_EQ(router->handle({"GET", "/healthz", {{"Host", "balancer.example"}}}).status, 200);
  EXPECT_EQ(call("GET", "/jobs/" + id + "/log").header("X-Content-Type-Options"), "nosniff");
}

}  // namespace
}  // namespace taskwell::http::test
