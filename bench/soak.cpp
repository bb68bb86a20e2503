// See soak.sh.

#include <filesystem>
#include <random>

#include <taskwell/server.hpp>

#include "http_peers.hpp"
#include "queue.hpp"

namespace bench {
namespace {

constexpr tw::Kind<int, int> flaky{"flaky"};
constexpr tw::Kind<int, int> slow{"slow"};
constexpr tw::Kind<std::string, std::string> parent{"parent"};

void equip(Node& node) {
  tw::Scheduler& jobs = node.jobs;
  jobs.handle(flaky,
              [](tw::Context& ctx, int failures) {
                if (ctx.attempt() <= failures) throw std::runtime_error{"not yet"};
                return failures;
              },
              {.max_attempts = 3, .backoff = {.first = 50ms}});
  jobs.handle(slow,
              [](tw::Context& ctx, int steps) {
                ctx.set_total(steps);
                for (int step = 0; step < steps && ctx.sleep_for(50ms); ++step) {
                  ctx.advance(1, "step " + std::to_string(step));
                  ctx.log("another step");
                  if (step % 10 == 9) ctx.checkpoint(step);
                }
                return steps;
              },
              {.pool = node.runtime.pool("slow", {.limit = 100}), .timeout = 2s});
  jobs.handle(parent, [](tw::Context& ctx, const std::string& text) {
    for (int n = 0; n < 5; ++n) ctx.add_child(noop, {n});
    ctx.emit("born", text.size());
    return text;
  });
  jobs.trigger("ticking", slow, 5, {.schedule = tw::every(1s)});
  jobs.trigger("listening", flaky, 1, {.on_event = {"born"}});
}

/// A little of everything, through C++ and HTTP.
void stir(Node& node, int port, std::mt19937& random) {
  tw::Scheduler& jobs = node.jobs;
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  node.fill(100, {.priority = below(3)});
  jobs.enqueue(flaky, below(4), {.unique_key = std::to_string(below(50))});
  const tw::Job<int> long_one =
      jobs.enqueue(slow, below(50), {.concurrency_key = std::to_string(below(200))});
  if (below(5) == 0) jobs.cancel(long_one);
  tw::Workflow graph{"diamond"};
  graph.step("a", parent, std::string(2000, 'x')).step("b", flaky, below(4), {"a"});
  graph.step("c", noop, {}, {"a"}, {.delay = 1s}).step("d", noop, {}, {"b", "c"});
  jobs.enqueue(graph);
  jobs.track("a request")->advance(1);
  (void)jobs.launch("a closure", [] { return 1; });

  Client client{port};
  client.ask(request("/jobs", R"({"kind": "noop", "args": {"n": 1}})"));
  client.ask(request("/jobs/" + long_one.id().str()));
  for (const char* path : {"/jobs?state=failed", "/stats", "/triggers", "/kinds"}) client.ask(request(path));
}

void soak() {
  constexpr int windows = 10;
  const tw::Duration window = std::stoi(variable("SOAK", "1200")) * tw::Duration{1s} / windows;
  Cluster cluster{store_to_try(), 1, {.retention = {.succeeded = 30s, .failed = 30s}}};
  Node& node = cluster.workers.front();
  equip(node);
  cluster.start();
  const tw::Server server{node.jobs, {.listen = "127.0.0.1:0", .access = {.token = "bench"}}};
  const Audience regulars{server.port(), 20, "/stream"};
  std::mt19937 random;
  fmt::print("{:<12}{:>10}{:>12}{:>9}{:>13}{:>10}\n", cluster.store.name, "jobs", "memory, MB", "threads",
             "descriptors", "store, MB");
  for (int index = 1; index <= windows; ++index) {
    for (const tw::SteadyTime end = now() + window; now() < end;) {
      const Audience visitors{server.port(), 3, "/stream"};
      stir(node, server.port(), random);
      std::this_thread::sleep_for(50ms);
    }
    require(node.jobs.health().ok(), "the scheduler stays healthy");
    fmt::print("{:<12}{:>10}{:>12}{:>9}{:>13}{:>10}\n", tw::format_duration(index * window), node.runs.load(),
               process_status("VmRSS") / 1024, process_status("Threads"),
               std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}),
               cluster.store.megabytes());
  }
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  return bench::run_chosen(count, arguments, [](const bench::Choice&) { bench::soak(); });
}
