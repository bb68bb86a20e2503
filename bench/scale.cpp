// See scale.sh.

#include <random>

#include "queue.hpp"

namespace bench {
namespace {

constexpr tw::Kind<std::string, std::string> text_job{"text"};

/// One started node on an empty store, and how many jobs to put through it.
struct Trial {
  Node& node;
  tw::Scheduler& jobs;
  int count;

  /// Enqueues jobs that each have options of their own.
  void each(const std::function<void(int, tw::JobRequest&)>& fill, int total = 0) const {
    std::vector<tw::JobRequest> requests;
    for (int n = 0, end = total == 0 ? count : total; n < end; ++n) {
      fill(n, requests.emplace_back(tw::JobRequest{"noop", Payload{n}}));
      if (n + 1 == end || requests.size() == batch) jobs.enqueue_all(std::exchange(requests, {}));
    }
  }
  void body(const std::function<void(tw::Context&, Payload)>& handler,
            tw::KindOptions<Payload> options = {}) const {
    jobs.handle(noop, handler, std::move(options));
  }
  void wait() const {
    while (jobs.counts().unfinished() > 0) std::this_thread::sleep_for(2ms);
  }
};

std::string named(const char* prefix, int n) { return prefix + std::to_string(n); }

void big_arguments(const Trial& trial) {
  trial.jobs.handle(text_job, [](tw::Context&, const std::string& text) { return text; });
  std::mt19937 random;
  std::string text(10'000, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + random() % 26);
  for (int sent = 0; sent < trial.count; sent += 100)
    trial.jobs.enqueue_many(text_job, std::vector(100, text));
}

void many_kinds(const Trial& trial) {
  for (int n = 0; n < 1000; ++n) {
    const std::string name = named("kind-", n);
    trial.jobs.handle(tw::Kind<Payload, void>{name}, [](tw::Context&, Payload) {});
  }
  trial.each([](int n, tw::JobRequest& job) { job.kind = named("kind-", n % 1000); });
}

void many_pools(const Trial& trial) {
  for (int n = 0; n < 1000; ++n) (void)trial.node.runtime.pool(named("pool-", n), {.limit = 2});
  trial.each([](int n, tw::JobRequest& job) { job.options.pool = named("pool-", n % 1000); });
}

void retries(const Trial& trial) {
  trial.body(
      [](tw::Context& ctx, Payload) {
        if (ctx.attempt() < 3) throw std::runtime_error{"not yet"};
      },
      {.max_attempts = 3, .backoff = {.first = 1ms}});
  trial.node.fill(trial.count);
}

/// Layers of `width` steps, each of which waits for two of the layer before.
tw::JobId layers(const Trial& trial, int width) {
  tw::Workflow graph;
  for (int n = 0; n < trial.count; ++n) {
    std::vector<tw::StepPrerequisite> after;
    if (n >= width) after = {std::to_string(n - width), std::to_string(n / width * width - 1)};
    graph.step(std::to_string(n), noop, {n}, std::move(after));
  }
  return trial.jobs.enqueue(graph);
}

void small_workflows(const Trial& trial) {
  tw::Workflow graph;
  graph.step("a", noop, {})
      .step("b", noop, {}, {"a"})
      .step("c", noop, {}, {"a"})
      .step("d", noop, {}, {"b", "c"});
  for (int n = 0; n < trial.count; n += 4) trial.jobs.enqueue(graph);
}

void children(const Trial& trial) {
  trial.body([&](tw::Context& ctx, Payload payload) {
    for (const int child : {2 * payload.n + 1, 2 * payload.n + 2}) {
      if (child < trial.count) ctx.add_child(noop, {child});
    }
  });
  trial.jobs.enqueue(noop, {0});
  trial.wait();
}

void limited(const Trial& trial, const tw::ClusterLimits& limits) {
  trial.jobs.limit_pool("jobs", limits);
  trial.node.fill(trial.count);
}

void with_body(const Trial& trial, const std::function<void(tw::Context&)>& work) {
  trial.body([work](tw::Context& ctx, Payload) { work(ctx); });
  trial.node.fill(trial.count);
}

void log_heavily(tw::Context& ctx) {
  for (int line = 0; line < 200; ++line)
    ctx.log("a line of a log, about as long as such lines are: " + std::to_string(line));
}

void events(const Trial& trial) {
  trial.each([](int n, tw::JobRequest& job) { job.options.event = named("event-", n % 20); });
  for (int n = 0; n < 20; ++n) trial.jobs.emit(named("event-", n), n);
}

void triggered(const Trial& trial) {
  trial.jobs.trigger("follow", text_job, "", {.on_success = {"noop"}, .max_unfinished = 1'000'000});
  trial.jobs.handle(text_job, [](tw::Context&, const std::string& text) { return text; });
  trial.node.fill(trial.count);
}

void bulk_changes(const Trial& trial) {
  trial.node.fill(trial.count, {.flag = "go"});
  require(trial.jobs.cancel_all({}) == trial.count, "all are cancelled");
  require(trial.jobs.retry_all({}) == trial.count, "all are retried");
  trial.jobs.set_flag("go", true);
}

/// A failure cancels a whole chain, a retry brings it back, and a second failure cancels it again.
void retried_chain(const Trial& trial) {
  trial.body([](tw::Context&, Payload) { throw std::runtime_error{"no"}; });
  const tw::JobId chain = layers(trial, 1);
  trial.wait();
  trial.jobs.retry(chain);
  trial.wait();
  require(trial.jobs.counts().cancelled == trial.count - 1, "the rest of the chain is cancelled");
  trial.jobs.remove(chain);
  trial.body([](tw::Context&, Payload) {});
  trial.node.fill(trial.count);
}

struct Shape {
  const char* name;
  /// The smaller size.
  int count;
  std::function<void(const Trial&)> load;
};

/// A load whose jobs differ only in their options.
std::function<void(const Trial&)> options(const std::function<void(int, tw::JobOptions&)>& fill) {
  return
      [fill](const Trial& trial) { trial.each([&](int n, tw::JobRequest& job) { fill(n, job.options); }); };
}

std::vector<Shape> shapes() {
  using Options = tw::JobOptions;
  return {
      {"plain", 10'000, [](const Trial& trial) { trial.node.fill(trial.count); }},
      {"10-kB-arguments", 1000, big_arguments},
      {"1000-kinds", 10'000, many_kinds},
      {"1000-pools", 10'000, many_pools},
      {"priorities", 10'000, options([](int n, Options& job) { job.priority = n * 7919 % 101; })},
      {"names-and-owners", 10'000,
       options([](int n, Options& job) { job.name = job.owner = named("customer ", n * 7919 % 5003); })},
      {"unique-keys", 10'000, options([](int n, Options& job) { job.unique_key = named("order-", n); })},
      {"delays", 10'000, options([](int n, Options& job) { job.delay = 1ms * (n % 20); })},
      {"deadlines", 10'000, options([](int, Options& job) {
         job.deadline = std::chrono::time_point_cast<tw::Duration>(std::chrono::system_clock::now() + 1h);
         job.timeout = 1h;
       })},
      {"concurrency-keys", 5000,
       options([](int n, Options& job) { job.concurrency_key = named("customer-", n % 100); })},
      {"one-concurrency-key", 300, options([](int, Options& job) { job.concurrency_key = "all"; })},
      {"cluster-limit", 2000, [](const Trial& trial) { limited(trial, {.concurrency = 16}); }},
      {"cluster-rate", 2000, [](const Trial& trial) { limited(trial, {.rate = 1'000'000}); }},
      {"1-ms-jobs", 3000,
       [](const Trial& trial) { with_body(trial, [](tw::Context& ctx) { ctx.sleep_for(1ms); }); }},
      {"retries", 3000, retries},
      {"heavy-logs", 1000, [](const Trial& trial) { with_body(trial, log_heavily); }},
      {"checkpoints", 1000,
       [](const Trial& trial) { with_body(trial, [](tw::Context& ctx) { ctx.checkpoint(1); }); }},
      {"deep-workflow", 300, [](const Trial& trial) { layers(trial, 1); }},
      {"retried-chain", 1000, retried_chain},
      {"wide-workflow", 5000, [](const Trial& trial) { layers(trial, trial.count / 5); }},
      {"small-workflows", 400, small_workflows},
      {"children", 5000, children},
      {"events", 10'000, events},
      {"triggered", 2000, triggered},
      {"cancel-and-retry", 5000, bulk_changes},
  };
}

/// Microseconds a job, from the first enqueue to the last outcome.
double cost(const Store& store, const Shape& shape, int count) {
  Cluster cluster{store, 1};
  cluster.start();
  Node& node = cluster.workers.front();
  const Trial trial{node, node.jobs, count};
  const double rate = cluster.rate_of(count, [&] {
    shape.load(trial);
    trial.wait();
  });
  require(node.jobs.counts().succeeded >= count, "every job succeeds");
  return 1e6 / rate;
}

/// Each of these calls is one transaction, during which other writers wait.
void largest_workflow(const Store& store) {
  Cluster cluster{store, 1};
  Node& node = cluster.workers.front();
  tw::JobId chain;
  const auto timed = [](const char* name, const std::function<void()>& call) {
    const tw::SteadyTime start = now();
    call();
    fmt::print("  {} {:.1f} s", name, seconds_since(start));
  };
  fmt::print("a chain of 120,000 steps:");
  timed("enqueue", [&] { chain = layers({node, node.jobs, 120'000}, 1); });
  timed("cancel", [&] { require(node.jobs.cancel(chain), "it is cancelled"); });
  timed("retry", [&] { require(node.jobs.retry(chain), "it is retried"); });
  timed("remove", [&] { require(node.jobs.remove(chain), "it is removed"); });
  fmt::print("\n");
}

void run(const Choice& wanted) {
  const Store store = store_to_try();
  fmt::print("{:<22}{:>8}{:>12}{:>16}\n", store.name, "jobs", "µs a job", "at ten times");
  for (const Shape& shape : shapes()) {
    if (!wanted(shape.name)) continue;
    const double small = median_of([&] { return cost(store, shape, shape.count); });
    const double large = median_of([&] { return cost(store, shape, 10 * shape.count); });
    fmt::print("{:<22}{:>8}{:>12.1f}{:>16.1f}\n", shape.name, shape.count, small, large);
  }
  if (wanted("largest-workflow")) largest_workflow(store);
  fmt::print("at most {} MB of memory\n", process_status("VmHWM") / 1024);
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) { return bench::run_chosen(count, arguments, bench::run); }
