#include "http/site.hpp"

namespace taskwell::http::test {
namespace {

/// What a page knows from its stream.
class Client {
 public:
  explicit Client(const Response& response) : stream_(response.stream) {
    if (!stream_) throw std::runtime_error{response.body};
  }

  /// Reads an event, and gives its name.
  std::string read() {
    const auto frame = stream_->next(60s);
    if (!frame) throw std::runtime_error{"no event came"};
    std::string name = frame->substr(7, frame->find('\n') - 7);
    last = Json::parse(frame->substr(frame->find("\ndata: ") + 7));
    if (name == "ping") return name;
    check_schema(last, {{"$ref", "#/components/schemas/StreamEvent"}});
    if (name == "snapshot") jobs.clear();
    for (const Json& job : last["jobs"]) jobs[job["id"]] = job;
    for (const Json& id : last["gone"]) jobs.erase(id.get<std::string>());
    stats = last["stats"];
    return name;
  }

  void read_until(const std::function<bool()>& condition) {
    eventually([&] { return read(), condition(); });
  }

  bool sees(const std::string& id, const char* state) {
    return jobs.contains(id) && jobs[id]["state"] == state;
  }

  Json last;
  Json stats;
  std::map<std::string, Json> jobs;

 private:
  std::shared_ptr<EventStream> stream_;
};

using Stream = Site;

TEST_F(Stream, BeginsWithASnapshotAndThenSendsOnlyWhatDiffers) {
  const std::string old = start(later_job);
  Client page{call("GET", "/stream")};
  EXPECT_EQ(page.read(), "snapshot");
  EXPECT_TRUE(page.sees(old, "waiting"));
  EXPECT_EQ(page.stats["counts"]["waiting"], 1);

  const std::string id = start(R"({"kind": "steps"})");
  allowed_steps = 2;
  page.read_until(
      [&] { return page.sees(id, "running") && page.jobs[id]["progress"]["last_item"] == "step 2"; });
  allowed_steps = 3;
  page.read_until([&] { return page.sees(id, "succeeded"); });
  EXPECT_EQ(page.jobs[id]["progress"]["percent"], 100);

  eventually([&] {
    const std::string added = start(later_job);
    std::string event;
    while (!page.jobs.contains(added)) event = page.read();
    return event == "update" && page.last["jobs"].size() == 1;
  });
  call("DELETE", "/jobs/" + id);
  page.read_until([&] { return !page.jobs.contains(id); });
}

TEST_F(Stream, FollowsAJobThatNewerOnesHavePushedOut) {
  const std::string id = start(later_job);
  Client page{call("GET", "/stream")};
  page.read();
  call("POST", "/jobs", Json(100, Json::parse(later_job)).dump());
  page.read_until([&] { return page.jobs.size() == 51; });

  Client watcher{call("GET", "/stream?feed=false&watch=999," + id)};
  watcher.read();
  EXPECT_EQ(watcher.jobs.size(), 1);
  EXPECT_EQ(watcher.last["gone"], Json::array({"999"}));
  call("POST", "/jobs/" + id + "/run");
  watcher.read_until([&] { return watcher.sees(id, "succeeded"); });
  page.read_until(
      [&] { return !page.sees(id, "waiting") && !page.sees(id, "queued") && !page.sees(id, "running"); });
}

TEST_F(Stream, IsSilentWhileIdleAndAnnouncesChangesThatAreNotOfJobs) {
  Client page{call("GET", "/stream?feed=false")};
  eventually([&] { return page.read() == "ping"; });
  const auto announces = [&](const std::function<void()>& change) {
    change();
    eventually([&] { return page.read() == "update"; });
  };
  announces([&] { jobs.set_flag("open", true); });
  announces([&] { jobs.pause_pool("cpu"); });
  announces([&] { jobs.trigger("by hand", Kind<Json, Json>{"echo"}, {}, {}); });
  announces([&] { jobs.pause_trigger("by hand"); });
  announces([&] { runtime.post([] {}, {.name = "in memory", .delay = 1h}); });
}

TEST_F(Stream, TellsAWatcherOfNothingButItsJobs) {
  const std::string id = start(later_job);
  Client watcher{call("GET", "/stream?feed=false&watch=" + id)};
  Client page{call("GET", "/stream")};
  watcher.read();
  const std::string other = start(later_job);
  page.read_until([&] { return page.jobs.contains(other); });
  call("POST", "/jobs/" + id + "/cancel");
  eventually([&] { return watcher.read() != "ping"; });
  EXPECT_TRUE(watcher.sees(id, "cancelled"));
}

TEST_F(Stream, ShowsAUserOnlyTheirOwnJobs) {
  const std::string others = start(later_job, bob);
  Client page{call("GET", "/stream?watch=" + others, {}, ann)};
  page.read();
  EXPECT_EQ(page.last["gone"], Json::array({others}));
  call("POST", "/jobs/" + others + "/run");
  finished(start(R"({"kind": "echo"})"));
  const std::string own = start(R"({"kind": "echo"})", ann);
  page.read_until([&] { return page.sees(own, "succeeded"); });
  EXPECT_EQ(page.jobs.size(), 1);
  EXPECT_EQ(page.stats, nullptr);
}

TEST_F(Stream, EventsGrowWithTimeNotWithChanges) {
  jobs.handle(Kind<>{"busy"}, [](Context& ctx, NoArgs /*args*/) {
    ctx.set_total(1'000'000);
    while (ctx.done() < 1'000'000) ctx.advance();
  });
  const auto began = std::chrono::steady_clock::now();
  Client page{call("GET", "/stream")};
  call("POST", "/jobs", Json(2000, Json{{"kind", "echo"}}).dump());
  const std::string id = start(R"({"kind": "busy"})");
  int events = 0;
  page.read_until(
      [&] { return ++events, page.sees(id, "succeeded") && page.stats["counts"]["succeeded"] == 2001; });
  EXPECT_EQ(page.jobs[id]["progress"]["done"], 1'000'000);
  EXPECT_LE(events, 3 + (std::chrono::steady_clock::now() - began) / 100ms);
}

TEST_F(Stream, AReaderThatFallsBehindGetsOneFreshSnapshot) {
  Client slow{call("GET", "/stream")};
  Client quick{call("GET", "/stream")};
  slow.read();
  std::string id;
  for (int i = 0; i < 3; ++i) {
    id = start(later_job);
    quick.read_until([&] { return quick.jobs.contains(id); });
  }
  EXPECT_EQ(slow.read(), "snapshot");
  EXPECT_EQ(slow.jobs.size(), 3);
}

TEST_F(Stream, LimitsStreamsAndFreesThePlacesOfThoseThatLeave) {
  router.emplace(jobs, RouterOptions{.access = everyone(), .max_streams = 33});
  std::vector<Response> open(32);
  for (Response& response : open) response = call("GET", "/stream", {}, ann);
  EXPECT_TRUE(refused(call("GET", "/stream", {}, ann), 429, "32 streams"));
  open.push_back(call("GET", "/stream", {}, bob));
  EXPECT_TRUE(refused(call("GET", "/stream"), 503, "33 open streams"));
  open.pop_back();
  eventually([&] { return call("GET", "/stream").status == 200; });

  router.reset();
  EXPECT_TRUE(open.front().stream->ended());
}

}  // namespace
}  // namespace taskwell::http::test
