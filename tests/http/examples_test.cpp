#include <csignal>

#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

/// One of the example programs, on a free port.
class Program {
 public:
  Program(std::vector<std::string> command, const std::string& folder)
      : process(listening(std::move(command)), folder) {
    std::string line;
    while ((line = process.read_line()).find("http://127.0.0.1:") == std::string::npos) {
      if (line.empty()) throw std::runtime_error{"the program gave no link"};
    }
    port = std::stoi(line.substr(line.rfind(':') + 1));
  }

  [[nodiscard]] Response ask(const Request& request) const { return Wire{port}.ask(request); }
  [[nodiscard]] Json get(const std::string& path) const { return json(ask({"GET", "/api/v1" + path})); }
  [[nodiscard]] Json start(const Json& job) const {
    return json(ask({"POST", "/api/v1/jobs", {}, job.dump()}));
  }
  /// The job once it has ended.
  [[nodiscard]] Json run(const Json& job) const {
    return json(ask({"POST", "/api/v1/jobs", {{"Prefer", "wait=30"}}, job.dump()}));
  }

  Process process;
  int port = 0;

 private:
  static std::vector<std::string> listening(std::vector<std::string> command) {
    unsetenv("TASKWELL_TOKEN");
    unsetenv("TASKWELL_DB");
    command.insert(command.end(), {"--listen", "127.0.0.1:0"});
    return command;
  }
};

bool mentions(const Json& text, std::string_view words) {
  return text.dump().find(words) != std::string::npos;
}

TEST(Demo, CountsAndChecksPrimes) {
  const TempFolder folder;
  const Program demo{{DEMO, "--bare"}, folder / "."};
  const auto calculate = [&](int limit) {
    return demo.run({{"kind", "prime-calculator"}, {"args", {{"limit", limit}}}});
  };
  for (const auto& [limit, count] :
       {std::pair{0, 0}, {1, 0}, {2, 1}, {4, 2}, {121, 30}, {1'000'000, 78'498}}) {
    const Json job = calculate(limit);
    EXPECT_EQ(job["result"]["count"], count) << job;
    EXPECT_EQ(job["progress"]["percent"], 100) << job;
  }
  const auto check = [&](std::int64_t number, int limit) {
    return demo.run(
        {{"kind", "prime-checker"}, {"args", {{"number", number}}}, {"after", {calculate(limit)["id"]}}});
  };
  EXPECT_EQ(check(113, 10)["result"]["prime"], true);
  EXPECT_EQ(check(2, 1)["result"]["prime"], true);
  EXPECT_EQ(check(1, 10)["result"]["prime"], false);
  EXPECT_EQ(check(121, 11)["result"]["prime"], false);
  EXPECT_EQ(check(std::numeric_limits<std::int64_t>::max(), 10)["result"]["prime"], false);
  EXPECT_TRUE(mentions(check(121, 10)["error"], "limit of 10 is too small"));
  EXPECT_TRUE(mentions(demo.run({{"kind", "prime-checker"}, {"args", {{"number", 7}}}})["error"],
                       "prime-calculator"));
}

TEST(Demo, CountsFilesOnlyBelowItsFolder) {
  const TempFolder folder;
  for (const char* name : {"home/tree/a", "home/tree/deep/b", "home/tree/deep/\xff", "home-too/c"})
    folder.write(name, "");
  std::filesystem::create_directory_symlink("../../home-too", folder / "home/tree/out");
  std::filesystem::create_directory_symlink(".", folder / "home/tree/loop");
  std::filesystem::create_symlink("a", folder / "home/tree/link");
  const Program demo{{DEMO, "--bare"}, folder / "home"};
  const auto count = [&](const std::string& path) {
    return demo.run({{"kind", "count-files"}, {"args", {{"path", path}}}});
  };
  for (const std::string& path : {std::string{"tree"}, std::string{"tree/deep/../"}, folder / "home/tree"}) {
    EXPECT_EQ(count(path)["result"]["count"], 3) << path;
  }
  for (const std::string& path :
       std::vector<std::string>{"..", "../home-too", "tree/out", "tree/out/..", "missing",
                                folder / "home-too", std::string{"..\0/home", 8}}) {
    EXPECT_TRUE(mentions(count(path)["error"], "is not a folder below")) << path;
  }
}

TEST(Demo, KeepsItsJobsThroughAKillAndStopsCleanly) {
  const TempFolder folder;
  std::string path;
  for (const int signal : {SIGKILL, SIGTERM, SIGINT}) {
    Program demo{{DEMO, "--bare"}, folder / "."};
    if (path.empty()) {
      path = "/jobs/" +
             demo.start({{"kind", "staged"}, {"args", {{"stage_ms", 600'000}}}})["id"].get<std::string>();
    }
    eventually([&] { return demo.get(path)["state"] == "running"; });
    Wire events{demo.port};
    events.ask({"GET", "/api/v1/stream"});
    EXPECT_EQ(demo.process.end(signal), signal == SIGKILL ? 128 + SIGKILL : 0);
  }
  EXPECT_EQ(Process({DEMO, "--lisen", "x"}, folder / ".").end(), 2);
  EXPECT_EQ(Process({DEMO, "--db", folder.write("notes.txt", "not a store")}, folder / ".").end(), 2);
}

TEST(Demo, HasSomethingForEveryViewAndDoublesNothingOnARestart) {
  const TempFolder folder;
  EXPECT_EQ(Program({DEMO}, folder / ".").process.end(SIGTERM), 0);
  const Program demo{{DEMO}, folder / "."};
  eventually([&] { return demo.get("/jobs?kind=heartbeat&state=running")["jobs"].size() == 1; });
  EXPECT_EQ(demo.get("/triggers")["triggers"].size(), 7);
  EXPECT_EQ(demo.get("/jobs?trigger=nightly-report&kind=report")["jobs"].size(), 1);

  const Json alarms = demo.get("/jobs?kind=alarm")["jobs"];
  ASSERT_EQ(alarms.size(), 1);
  EXPECT_EQ(demo.ask({"POST", "/api/v1/events/wake-up"}).status, 200);
  eventually([&] {
    return mentions(demo.get("/jobs/" + alarms[0]["id"].get<std::string>())["result"], "rang early");
  });

  for (const std::string kind : {"ping", "pong", "ping"}) {
    eventually([&] {
      const Json waiting = demo.get("/jobs?state=waiting&kind=" + kind)["jobs"];
      return !waiting.empty() &&
             demo.ask({"POST", "/api/v1/jobs/" + waiting[0]["id"].get<std::string>() + "/run"}).status == 200;
    });
  }
}

TEST(Orders, ACustomerOrdersFollowsAndDownloadsThroughCppHttplib) {
  const TempFolder folder;
  Program shop{{ORDERS}, folder / "."};
  const std::string cookie{shop.ask({"GET", "/"}).header("Set-Cookie")};
  const Headers customer{{"Cookie", cookie.substr(0, cookie.find(';'))}};
  const std::string order = R"({"kind": "purchase-order", "args": {"item": "Lamp", "quantity": 2}})";
  EXPECT_TRUE(refused(shop.ask({"POST", "/taskwell/api/v1/jobs", {}, order}), 401));
  const std::string job{shop.ask({"POST", "/taskwell/api/v1/jobs", customer, order}).header("Location")};
  EXPECT_TRUE(refused(shop.ask({"GET", job, {{"Cookie", "customer=another"}}}), 404));

  Wire events{shop.port};
  EXPECT_EQ(events.ask({"GET", "/taskwell/api/v1/stream", customer}).header("Content-Type"),
            "text/event-stream");
  events.read_through("\"state\":\"succeeded\"");
  const std::string receipt = shop.ask({"GET", job + "/files/receipt.txt", customer}).body;
  EXPECT_NE(receipt.find("2 x Lamp"), std::string::npos);
  EXPECT_EQ(shop.ask({"GET", job + "/files/receipt.txt", with(customer, "Range", "bytes=6-")}).body,
            receipt.substr(6));
  EXPECT_EQ(shop.process.end(SIGTERM), 0);
}

}  // namespace
}  // namespace taskwell::http::test
