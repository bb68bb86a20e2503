#include <sqlite3.h>

#include <deque>

#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

const std::string head_of_post = "POST /api/v1/jobs HTTP/1.1\r\nAuthorization: Bearer admin-token\r\n";
const Request stats{"GET", "/api/v1/stats", admin};
const Request stream{"GET", "/api/v1/stream", admin};

class Serving : public Site {
 protected:
  /// Gives the port.
  int serve(ServerOptions options = {}) {
    options.listen = "127.0.0.1:0";
    options.access = everyone();
    return server.emplace(jobs, options).port();
  }

  std::optional<Server> server;
};

/// Another program that holds the store's write lock.
class Outage {
 public:
  explicit Outage(const std::string& path) {
    sqlite3_open(path.c_str(), &database_);
    sqlite3_busy_timeout(database_, 60'000);
    EXPECT_EQ(sqlite3_exec(database_, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr), SQLITE_OK);
  }
  Outage(const Outage&) = delete;
  Outage& operator=(const Outage&) = delete;
  ~Outage() { sqlite3_close(database_); }

 private:
  sqlite3* database_ = nullptr;
};

TEST(Server, MakesATokenAndLogsItsLinkUnlessItIsGivenOne) {
  std::string logged;
  Runtime runtime{{.log = [&](LogLevel /*level*/, std::string_view line) { logged += line; }}};
  Scheduler jobs{runtime, ":memory:"};
  unsetenv("TASKWELL_TOKEN");
  const Server made{jobs, {.listen = "localhost:0", .prefix = "/jobs"}};
  EXPECT_EQ(made.link(), "http://127.0.0.1:" + std::to_string(made.port()) + "/jobs/?token=" + made.token());
  EXPECT_EQ(made.token().size(), 32);
  EXPECT_NE(logged.find(made.link()), std::string::npos);
  EXPECT_EQ(Wire{made.port()}.ask({"GET", "/jobs/api/v1/stats"}).status, 401);

  EXPECT_EQ(Server(jobs, {.listen = "127.0.0.1:0", .access = {.open = true}}).token(), "");
  EXPECT_NE(Server(jobs, {.listen = "0.0.0.0:0", .access = {.open = true}}).token(), "");

  setenv("TASKWELL_TOKEN", "admin-token\r\n", 1);
  const Server given{jobs, {.listen = "127.0.0.1:0", .access = {.open = true}}};
  unsetenv("TASKWELL_TOKEN");
  EXPECT_EQ(given.link(), given.url());
  EXPECT_EQ(Wire{given.port()}.ask(stats).status, 200);
  EXPECT_EQ(Wire{given.port()}.ask({"GET", "/api/v1/stats"}).status, 401);

  for (const char* listen : {"8080", ":8080", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:http"}) {
    EXPECT_THROW(Server(jobs, {.listen = listen}), InvalidArgument) << listen;
  }
  EXPECT_THROW(Server(jobs, {.listen = "127.0.0.1:" + std::to_string(made.port())}), Error);
}

TEST_F(Serving, KeepsAConnectionThroughPipelinedChunkedAndHeadRequests) {
  Wire client{serve()};
  client.send(head_of_post +
              "Transfer-Encoding: chunked\r\n\r\n9\r\n{\"kind\": \r\n7\r\n\"echo\"}\r\n0\r\n\r\n" +
              "HEAD /healthz HTTP/1.1\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n");
  EXPECT_EQ(client.receive().status, 202);
  const Response head = client.receive(true);
  EXPECT_EQ(head.header("Content-Length"), std::to_string(client.receive().body.size()));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(Serving, ReadsARequestThatComesAByteAtATime) {
  Wire client{serve()};
  for (const char letter :
       head_of_post + "Transfer-Encoding: chunked\r\n\r\nf\r\n{\"kind\":\"echo\"}\r\n0\r\n\r\n") {
    client.send({&letter, 1});
  }
  EXPECT_EQ(client.receive().status, 202);
}

TEST_F(Serving, TakesALargeBodyFromCurl) {
  serve();
  const Json job{{"kind", "echo"}, {"delay", "1h"}, {"args", std::string(1000, 'x')}};
  Process curl{{"curl", "-sSv", "--noproxy", "*", "-H", "Authorization: Bearer admin-token", "-d",
                "@" + folder.write("jobs.json", Json(2000, job).dump(2)), server->url() + "api/v1/jobs"}};
  EXPECT_NE(curl.read_to_end().find("HTTP/1.1 100 Continue"), std::string::npos);
  EXPECT_EQ(jobs.counts().waiting, 2000);
}

TEST_F(Serving, StreamsAFileWholeOrInPart) {
  const std::string id = finished(start(R"({"kind": "file", "args": {"size": 3000000}})"))["id"];
  const std::string path = "/api/v1/jobs/" + id + "/files/out%20put.bin";
  const std::string content = file_content(3'000'000);
  Wire client{serve()};
  EXPECT_TRUE(client.ask({"GET", path, admin}).body == content);
  EXPECT_EQ(client.ask({"HEAD", path, admin}).header("Content-Length"), "3000000");
  EXPECT_TRUE(client.ask({"GET", path, with(admin, "Range", "bytes=1000-299999")}).body ==
              content.substr(1000, 299'000));
}

TEST_F(Serving, RefusesWhatIsMalformedOrPastALimit) {
  const int port = serve({.max_body = 100'000, .max_header = 4000});
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {head_of_post + "Content-Length: 100001\r\n\r\n", 413, "100000 bytes"},
      {head_of_post + "Content-Length: 3000000\r\n\r\n" + std::string(3'000'000, ' '), 413, "100000 bytes"},
      {head_of_post + "Transfer-Encoding: chunked\r\n\r\n20000\r\n", 413, "100000 bytes"},
      {head_of_post + "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(200'000, 'x'), 431, "4000 bytes"},
      {head_of_post + "Cookie: " + std::string(5000, 'x') + "\r\n\r\n", 431, "4000 bytes"},
      {"GET /" + std::string(50'000, 'x'), 431, "4000 bytes"},
      {"POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 90000\r\nExpect: 100-continue\r\n\r\n", 401, ""},
      {head_of_post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}", 400, "HTTP/1.1"},
      {head_of_post + "Transfer-Encoding: gzip\r\n\r\n", 400, "chunked"},
      {"hello there\r\n\r\n", 400, "HTTP/1.1"},
  };
  for (const auto& [bytes, status, words] : cases) {
    Wire client{port};
    EXPECT_TRUE(refused(client.send(bytes).receive(), status, words)) << bytes.substr(0, 150);
    EXPECT_EQ(client.read_to_end(), "");
  }
}

TEST_F(Serving, DropsSlowClients) {
  const int port = serve({.client_timeout = 200ms});
  Wire silent{port};
  Wire slow_head{port};
  Wire slow_body{port};
  slow_head.send(head_of_post);
  slow_body.send(head_of_post + "Content-Length: 100\r\n\r\n{");
  EXPECT_TRUE(refused(slow_head.receive(), 408, "too slowly"));
  EXPECT_TRUE(refused(slow_body.receive(), 408, "too slowly"));
  EXPECT_EQ(silent.read_to_end(), "");
}

TEST_F(Serving, RefusesConnectionsPastTheLimitUntilOneLeaves) {
  const int port = serve({.max_connections = 4});
  std::deque<Wire> clients;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(clients.emplace_back(port).ask(stream).status, 200);
  EXPECT_TRUE(refused(clients.emplace_back(port).ask(stream), 503, "3 open streams"));
  EXPECT_EQ(clients.back().ask(stats).status, 200);
  EXPECT_TRUE(refused(Wire{port}.ask(stats), 503, "4 connections"));
  clients.pop_front();
  eventually([&] { return Wire{port}.ask(stream).status == 200; });
}

TEST_F(Serving, StreamsThatNobodyReadsHarmNoOtherClient) {
  const int port = serve();
  std::deque<Wire> streams;
  for (int i = 0; i < 200; ++i) streams.emplace_back(port).ask(stream);
  Wire client{port};
  const std::string large =
      Json(50, Json{{"kind", "echo"}, {"args", {{"fail", std::string(8000, 'x')}}}}).dump();
  ASSERT_EQ(client.ask({"POST", "/api/v1/jobs", admin, large}).status, 202);
  streams.front().read_through("\"failed\":50");
  client.ask({"POST", "/api/v1/jobs", admin, R"({"kind": "echo", "name": "the last"})"});
  streams.front().read_through("the last");
  // One that wakes up converges.
  streams.back().read_through("the last");
}

TEST_F(Serving, WorksBehindADefaultNginxUnderAPrefix) {
  const std::string upstream = std::to_string(serve());
  const int port = free_port();
  const std::string configuration = R"(daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
      server {
        listen 127.0.0.1:)" + std::to_string(port) +
                                    R"(;
        location /ops/ { proxy_pass http://127.0.0.1:)" +
                                    upstream + "/; }}}";
  std::filesystem::create_directory(folder / "nginx");
  const Process nginx{{"/usr/sbin/nginx", "-e", "stderr", "-p", folder / "nginx", "-c",
                       folder.write("nginx.conf", configuration)}};
  std::optional<Wire> browser;
  eventually([&] {
    try {
      browser.emplace(port);
    } catch (const std::runtime_error&) {
      return false;
    }
    return true;
  });

  const std::string cookie{browser->ask({"GET", "/ops/?token=admin-token"}).header("Set-Cookie")};
  const Headers page{{"Cookie", cookie.substr(0, cookie.find(';'))},
                     {"Origin", "http://127.0.0.1:" + std::to_string(port)},
                     {"Sec-Fetch-Site", "same-origin"}};
  EXPECT_EQ(browser->ask({"GET", "/ops/app.js"}).status, 200);
  Wire events{port};
  EXPECT_EQ(events.ask({"GET", "/ops/api/v1/stream", page}).status, 200);
  events.read_through("event: snapshot");
  EXPECT_EQ(browser->ask({"POST", "/ops/api/v1/jobs", page, later_job}).status, 202);
  // Held in nginx's buffer, so small an event would not arrive for minutes.
  events.read_through("\"waiting\":1");
}

TEST_F(Serving, StopsWithAStreamOpenAnAnswerHeldAndTheStoreDown) {
  const int port = serve();
  const std::string id = start(later_job);
  Wire events{port};
  Wire waiting{port};
  Wire writing{port};
  Wire idle{port};
  events.ask(stream);
  const Outage outage{folder / "jobs.db"};
  waiting.send("GET /api/v1/jobs/" + id +
               " HTTP/1.1\r\nAuthorization: Bearer admin-token\r\nPrefer: wait=30\r\n\r\n");
  writing.send(head_of_post + "Content-Length: 15\r\n\r\n{\"kind\":\"echo\"}");
  EXPECT_EQ(idle.ask(stats).status, 200);

  server->stop();
  EXPECT_TRUE(events.read_to_end().ends_with("\r\n0\r\n\r\n"));
  EXPECT_EQ(idle.read_to_end(), "");
  EXPECT_EQ(waiting.read_to_end().find("\"done\":true"), std::string::npos);
  EXPECT_EQ(writing.read_to_end().find("202 Accepted"), std::string::npos);
  EXPECT_THROW(Wire{port}, std::runtime_error);
}

TEST_F(Serving, ClosingGivesHeldAnswersAtOnce) {
  const std::string id = start(later_job);
  std::atomic<bool> admitted = false;
  const auto admit = [&](const Request&) {
    admitted = true;
    return Caller{.role = Role::admin};
  };
  router.emplace(jobs, RouterOptions{.access = {.authenticate = admit}});
  Response held;
  router->handle({"GET", "/api/v1/jobs/" + id, {{"Prefer", "wait=30"}}},
                 [&](Response answer) { held = std::move(answer); });
  eventually([&] { return admitted.load(); });
  router->close();
  EXPECT_TRUE(refused(call("GET", "/stats"), 503, "shutting down"));
  router.reset();
  EXPECT_EQ(json(held)["state"], "waiting");
}

TEST(Health, Turns503WhileTheStoreIsDown) {
  const TempFolder folder;
  Runtime runtime{{.log = [](LogLevel /*level*/, std::string_view /*line*/) {}}};
  Scheduler jobs{runtime, folder / "jobs.db", {.lease = 300ms, .store_timeout = 300ms}};
  jobs.handle(Kind<>{"echo"}, [](Context& /*ctx*/, NoArgs /*args*/) {});
  jobs.start();
  Router router{jobs, {.access = everyone()}};
  const auto health = [&] { return router.handle({"GET", "/healthz"}).status; };
  {
    const Outage outage{folder / "jobs.db"};
    EXPECT_TRUE(refused(router.handle({"POST", "/api/v1/jobs", admin, later_job}), 503));
    eventually([&] { return health() == 503; });
  }
  eventually([&] { return health() == 200; });
  EXPECT_EQ(jobs.counts(), Counts{});
}

}  // namespace
}  // namespace taskwell::http::test
