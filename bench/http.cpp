// bench_http PART FOLDER: one part of the HTTP benchmark, with its stores in FOLDER. See http.sh.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include <taskwell/taskwell.hpp>

#include "http_peers.hpp"

namespace tw = taskwell;
using namespace std::chrono_literals;
using bench::request;

namespace {

constexpr tw::Kind<int, int> twice{"twice"};

std::optional<tw::http::Caller> end_user(const tw::http::Request& asking) {
  return tw::http::Caller{.name = std::string{asking.header("X-User")}, .role = tw::http::Role::user};
}

/// A scheduler on a new store, and its server.
struct Service {
  explicit Service(const std::string& folder)
      : jobs{runtime, folder + "/" + std::to_string(std::random_device{}())} {
    jobs.handle(twice, [](tw::Context& /*ctx*/, int number) {
      if (number < 0) throw std::runtime_error{"a negative number"};
      return 2 * number;
    });
  }

  void drain() const {
    while (jobs.counts().queued + jobs.counts().running > 0) std::this_thread::sleep_for(5ms);
  }

  tw::Runtime runtime;
  tw::Scheduler jobs;
  tw::Server server{jobs,
                    {.listen = "127.0.0.1:0",
                     .access = {.token = "bench", .authenticate = end_user},
                     .raise_file_limit = true}};
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

template <class Work>
double milliseconds(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - began}.count();
}

double resident_megabytes() {
  double size = 0;
  double resident = 0;
  std::ifstream{"/proc/self/statm"} >> size >> resident;
  return resident * getpagesize() / 1e6;
}

void requests(const std::string& folder) {
  Service service{folder};
  service.jobs.start();
  const auto stored = service.jobs.enqueue_many(twice, std::vector<int>(100'000, 21));
  service.drain();
  std::mt19937 random{1};
  const auto read = [&] { return request("/jobs/" + stored[random() % stored.size()].id().str()); };
  const auto enqueue = [] { return request("/jobs", R"({"kind": "twice", "args": 21})"); };
  const int port = service.server.port();
  const bench::BareServer bare{bench::Client{port}.ask(read())};

  std::printf("Answers a second over 64 connections, median of 3; the jobs are run as they come.\n");
  std::printf("%-24s %9s %11s %6s %7s\n", "", "Taskwell", "bare Beast", "share", "target");
  const auto compare = [&](const char* name, const std::function<std::string()>& next, int target) {
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < 3; ++round) {
      theirs.push_back(bench::answers_per_second(bare.port(), next, 500ms));
      ours.push_back(bench::answers_per_second(port, next, 1500ms));
      service.drain();
    }
    std::printf("%-24s %9.0f %11.0f %5.0f%% %7d\n", name, median(ours), median(theirs),
                100 * median(ours) / median(theirs), target);
  };
  compare("status of a random job", read, 20'000);
  compare("acknowledged enqueue", enqueue, 10'000);
}

void latency(const std::string& folder) {
  Service service{folder};
  service.jobs.start();
  bench::Client page{service.server.port()};
  page.send(request("/stream"));
  page.skip_through("event: snapshot");
  std::mt19937 random{1};
  std::vector<double> times;
  for (int i = 0; i < 40; ++i) {
    std::this_thread::sleep_for(random() % 150 * 1ms);
    const std::string name = "change " + std::to_string(i);
    times.push_back(milliseconds([&] {
      service.jobs.enqueue(twice, 1, {.name = name});
      page.skip_through(name);
    }));
  }
  std::printf("From an enqueue to its event: median %.0f ms, worst %.0f ms. Target: 200.\n", median(times),
              *std::max_element(times.begin(), times.end()));
}

/// The streams of an audience, in which each member has a waiting job.
struct Crowd {
  const char* name;
  int size;
  std::string (*ask)(int member);
};

const std::array<Crowd, 4> crowds{{
    {"no stream", 0, nullptr},
    {"operators, of all jobs", 1000, [](int /*member*/) { return request("/stream"); }},
    {"watchers of a job each", 1000,
     [](int member) { return request("/stream?feed=false&watch=" + std::to_string(member + 1)); }},
    {"end users, of their jobs", 1000,
     [](int member) {
       return "GET /api/v1/stream HTTP/1.1\r\nHost: 127.0.0.1\r\nX-User: " + std::to_string(member) +
              "\r\n\r\n";
     }},
}};

void stream_memory(const std::string& folder) {
  Service service{folder};
  service.jobs.start();
  service.jobs.enqueue_many(twice, std::vector<int>(1000, 21));
  service.drain();
  const double before = resident_megabytes();
  const bench::Audience audience{service.server.port(), crowds[1].size, crowds[1].ask};
  for (int i = 0; i < 20; ++i) {
    service.jobs.enqueue_many(twice, std::vector<int>(100, 21));
    std::this_thread::sleep_for(50ms);
  }
  std::printf("1,000 open streams add %.1f MB to the process. Target: under 50.\n",
              resident_megabytes() - before);
}

struct Drain {
  double jobs_per_second;
  /// Of the whole process, with the clients. Other work on the machine disturbs this less.
  double processor_seconds;
};

/// The drain is long enough to cover the two seconds between a crowd's updates.
Drain drain_beside(const std::string& folder, const Crowd& crowd) {
  constexpr int millions = 2;
  Service service{folder};
  std::vector<tw::JobRequest> owned;
  owned.reserve(1000);
  for (int member = 0; member < 1000; ++member)
    owned.push_back({"twice", 21, {.delay = 1h, .owner = std::to_string(member)}});
  service.jobs.enqueue_all(owned);
  for (int i = 0; i < millions; ++i) service.jobs.enqueue_many(twice, std::vector<int>(1'000'000, 21));
  const bench::Audience audience{service.server.port(), crowd.size, crowd.ask};
  const std::clock_t began = std::clock();
  const double time = milliseconds([&] {
    service.jobs.start();
    service.drain();
  });
  return {millions * 1e9 / time, static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC};
}

void streams(const std::string& folder) {
  stream_memory(folder);
  std::array<std::vector<double>, crowds.size()> rates;
  std::array<std::vector<double>, crowds.size()> times;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < crowds.size(); ++i) {
      const std::filesystem::path stores = std::filesystem::path{folder} / "drain";
      std::filesystem::create_directory(stores);
      const Drain drain = drain_beside(stores, crowds[i]);
      rates[i].push_back(drain.jobs_per_second);
      times[i].push_back(drain.processor_seconds);
      std::filesystem::remove_all(stores);
    }
  }
  std::printf("Draining beside 1,000 streams, median of 3. Target: they cost under 10%%.\n");
  std::printf("%-26s %9s %6s %12s %6s\n", "", "jobs/s", "cost", "processor s", "cost");
  for (std::size_t i = 0; i < crowds.size(); ++i) {
    std::printf("%-26s %9.0f %5.1f%% %12.2f %5.1f%%\n", crowds[i].name, median(rates[i]),
                100 * (1 - median(rates[i]) / median(rates[0])), median(times[i]),
                100 * (1 - median(times[0]) / median(times[i])));
  }
}

void views(const std::string& folder) {
  Service service{folder};
  tw::Scheduler& jobs = service.jobs;
  service.runtime.pool("rare", {.limit = 1});
  jobs.start();
  jobs.trigger("nightly", twice, 1, {.schedule = tw::cron("0 3 * * *")});
  jobs.run_trigger("nightly");
  const tw::JobId flow = jobs.enqueue(tw::Workflow{"flow"}.step("a", twice, 1).step("b", twice, 1, {"a"}));
  jobs.enqueue(twice, -1, {.name = "needle", .pool = "rare", .owner = "ann"});
  for (int batch = 0; batch < 9; ++batch)
    jobs.enqueue_many(twice, std::vector<int>(100'000, 21), {.name = "hay"});
  service.drain();
  jobs.enqueue_many(twice, std::vector<int>(50'000, 21), {.delay = 1h});
  jobs.pause_pool("jobs");
  const tw::JobId queued = jobs.enqueue_many(twice, std::vector<int>(50'000, 21)).back();

  bench::Client client{service.server.port()};
  std::printf("With a million stored jobs, median ms of 5. Target: 50.\n");
  for (const std::string& path : std::vector<std::string>{"/overview",
                                                          "/stats",
                                                          "/kinds",
                                                          "/pools",
                                                          "/nodes",
                                                          "/triggers",
                                                          "/jobs",
                                                          "/jobs?limit=1000",
                                                          "/jobs?cursor=1000",
                                                          "/jobs?state=waiting",
                                                          "/jobs?state=queued",
                                                          "/jobs?state=running",
                                                          "/jobs?state=succeeded",
                                                          "/jobs?state=failed",
                                                          "/jobs?state=cancelled",
                                                          "/jobs?kind=twice",
                                                          "/jobs?kind=other",
                                                          "/jobs?kind=twice&state=failed",
                                                          "/jobs?pool=rare",
                                                          "/jobs?state=queued&pool=rare",
                                                          "/jobs?q=needle",
                                                          "/jobs?q=hay",
                                                          "/jobs?q=500000",
                                                          "/jobs?owner=ann",
                                                          "/jobs?trigger=nightly",
                                                          "/jobs?workflow=" + flow.str(),
                                                          "/workflows/" + flow.str(),
                                                          "/jobs/" + queued.str(),
                                                          "/jobs/500000"}) {
    std::vector<double> times(5);
    for (double& time : times) time = milliseconds([&] { client.ask(request(path)); });
    std::printf("%8.2f  %s\n", median(times), path.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(const std::string&)> parts{
      {"requests", requests}, {"latency", latency}, {"streams", streams}, {"views", views}};
  if (argc != 3 || !parts.contains(argv[1])) {
    std::fputs("Usage: bench_http requests|latency|streams|views FOLDER\n", stderr);
    return 2;
  }
  parts.at(argv[1])(argv[2]);
}
