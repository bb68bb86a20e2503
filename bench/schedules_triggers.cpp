// Times triggers on a SQLite file in FOLDER, on the machine's clock.
#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <mutex>
#include <thread>

#include <taskwell/taskwell.hpp>
#include <taskwell/testing.hpp>

namespace {

namespace tw = taskwell;
using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr tw::Kind<> tick{"tick"};

/// A node that notes how late each job starts.
class Node {
 public:
  explicit Node(const std::filesystem::path& store) : jobs{runtime_, store.string()} {
    jobs.handle(tick, [this](tw::Context& ctx, tw::NoArgs) {
      const Milliseconds late = runtime_.clock()->now() - ctx.origin().scheduled_at.value_or(tw::Instant{});
      const std::scoped_lock lock{mutex_};
      lateness_.push_back(late.count());
      if (lateness_.size() == wanted_) enough_.notify_all();
    });
  }

  /// From many threads, which share commits.
  void define(int count, const std::function<tw::Schedule(int)>& schedule) {
    constexpr int threads = 50;
    std::vector<std::jthread> definers;
    definers.reserve(threads);
    for (int first = 0; first < threads; ++first) {
      definers.emplace_back([&, first] {
        for (int i = first; i < count; i += threads) {
          jobs.trigger("trigger-" + std::to_string(i), tick, {},
                       {.schedule = schedule(i), .missed = tw::Missed::skip, .overlap = tw::Overlap::allow});
        }
      });
    }
  }

  /// The lateness in ms of the next `count` jobs, in rising order.
  std::vector<double> next(std::size_t count) {
    std::unique_lock lock{mutex_};
    lateness_.clear();
    wanted_ = count;
    if (!enough_.wait_for(lock, 60s, [&] { return lateness_.size() >= count; }))
      throw tw::Error{"jobs are missing"};
    std::sort(lateness_.begin(), lateness_.end());
    return lateness_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable enough_;
  std::vector<double> lateness_;
  std::size_t wanted_ = 0;
  tw::Runtime runtime_;

 public:
  tw::Scheduler jobs;
};

void idle(const std::filesystem::path& folder) {
  Node node{folder / "idle.db"};
  const auto began = std::chrono::steady_clock::now();
  node.define(100'000, [](int i) {
    return tw::cron(std::to_string(i % 60) + " " + std::to_string(i / 60 % 24) + " 29 2 1#5", "Europe/Berlin")
        .from(std::chrono::system_clock::now() + 24h);
  });
  const Milliseconds defining = std::chrono::steady_clock::now() - began;
  node.jobs.start();
  std::this_thread::sleep_for(1s);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(10s);
  std::printf("100,000 idle triggers: %.2f%% of a core (target: under 1%%); defined in %.1f s\n",
              10.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC, defining.count() / 1000);
}

void burst(const std::filesystem::path& folder) {
  Node node{folder / "burst.db"};
  node.define(10'000, [](int) { return tw::cron("*/3 * * * * *", "Europe/Berlin"); });
  // Start between two firings, and leave out whatever was due already.
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  std::this_thread::sleep_for(3s - since % 3s + 1100ms);
  node.jobs.start();
  std::this_thread::sleep_for(1500ms);
  std::vector<double> rounds(5);
  for (double& round : rounds) round = node.next(10'000).back();
  std::sort(rounds.begin(), rounds.end());
  std::printf("10,000 due at once: all started in %.0f ms, median of 5; worst %.0f ms (target: under 500)\n",
              rounds[2], rounds[4]);
}

void lone(const std::filesystem::path& folder) {
  Node node{folder / "lone.db"};
  node.jobs.start();
  node.define(1, [](int) { return tw::every(25ms); });
  const std::vector<double> late = node.next(400);
  std::printf("A lone trigger: %.2f ms late at the median, %.2f ms at p99 (target: under 5)\n", late[200],
              late[395]);
}

void year(const char* expression) {
  const auto clock = std::make_shared<tw::testing::ManualClock>();
  tw::Runtime runtime{{.clock = clock}};
  tw::Scheduler jobs{runtime, ":memory:"};
  jobs.handle(tick, [](tw::Context&, tw::NoArgs) {});
  jobs.trigger("tick", tick, {}, {.schedule = tw::cron(expression, "Europe/Berlin")});
  jobs.start();
  const auto began = std::chrono::steady_clock::now();
  tw::testing::run_for(*clock, jobs, 365 * 24h);
  std::printf("A year of %s on a manual clock: %.0f ms for %s runs (target: about a second)\n", expression,
              Milliseconds{std::chrono::steady_clock::now() - began}.count(),
              std::to_string(jobs.kinds().at(0).totals.succeeded).c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw tw::InvalidArgument{"Usage: bench_triggers FOLDER [idle|burst|lone|year]"};
  const auto wanted = [&](std::string_view name) { return argc == 2 || name == argv[2]; };
  if (wanted("idle")) idle(argv[1]);
  if (wanted("burst")) burst(argv[1]);
  if (wanted("lone")) lone(argv[1]);
  if (wanted("year")) {
    year("@daily");
    year("@hourly");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
