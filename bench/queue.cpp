#include "queue.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <random>

namespace bench {
namespace {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

std::size_t rounds() { return std::stoul(variable("ROUNDS", "3")); }

/// Server CPU for each job of the last workload, in microseconds.
double server_cost = 0;

void in_threads(int count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(static_cast<std::size_t>(count));
  for (std::jthread& thread : threads) thread = std::jthread{work};
}

double enqueue(const Store& store, int count, int threads, const std::function<void(Node&, int)>& add) {
  Cluster cluster{store, 0};
  const double rate =
      cluster.rate_of(count, [&] { in_threads(threads, [&] { add(cluster.producer(), count / threads); }); });
  require(cluster.producer().jobs.counts().queued == count, "each job is stored exactly once");
  return rate;
}

}  // namespace

double seconds_since(tw::SteadyTime start) { return std::chrono::duration<double>{now() - start}.count(); }

void require(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error{promise};
}

double median_of(const std::function<double()>& measure) {
  std::vector<double> values(rounds());
  std::generate(values.begin(), values.end(), measure);
  return median(values);
}

long process_status(const std::string& field) {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != field + ":") continue;
  long value = 0;
  status >> value;
  return value;
}

void Node::fill(int count, const tw::JobOptions& options) {
  for (int next = 0; next < count;) {
    std::vector<Payload> payloads(static_cast<std::size_t>(std::min(batch, count - next)));
    for (Payload& payload : payloads) payload.n = next++;
    jobs.enqueue_many(noop, payloads, options);
  }
}

Cluster::Cluster(Store where, int size, const tw::SchedulerOptions& options) : store(std::move(where)) {
  store.prepare();
  producer_.emplace(store.url, options);
  for (int index = 0; index < size; ++index) workers.emplace_back(store.url, options);
}

Cluster::~Cluster() {
  workers.clear();
  producer_.reset();
  store.clear();
}

void Cluster::start() {
  std::vector<std::jthread> starters;
  starters.reserve(workers.size());
  for (Node& worker : workers) starters.emplace_back([&worker] { worker.jobs.start(); });
}

int Cluster::runs() const {
  int sum = 0;
  for (const Node& worker : workers) sum += worker.runs;
  return sum;
}

void Cluster::finish(int count) {
  while (runs() < count) std::this_thread::sleep_for(2ms);
  while (producer().jobs.counts().unfinished() > 0) std::this_thread::sleep_for(1ms);
  require(runs() == count && producer().jobs.counts().succeeded >= count, "each job runs exactly once");
}

double Cluster::rate_of(int count, const std::function<void()>& work) const {
  const double used = store.server_seconds ? store.server_seconds() : 0;
  const tw::SteadyTime start = now();
  work();
  const double rate = count / seconds_since(start);
  if (store.server_seconds) server_cost = (store.server_seconds() - used) * 1e6 / count;
  return rate;
}

double drain(const Store& store, int nodes, int count) {
  Cluster cluster{store, nodes};
  cluster.fill(count);
  return cluster.rate_of(count, [&] {
    cluster.start();
    cluster.finish(count);
  });
}

double enqueue_bulk(const Store& store, int threads) {
  return enqueue(store, many, threads, [](Node& node, int count) { node.fill(count); });
}

double enqueue_one(const Store& store, int threads) {
  return enqueue(store, threads == 1 ? 3000 : 1000 * threads, threads, [](Node& node, int count) {
    for (int n = 0; n < count; ++n) node.jobs.enqueue(noop, {n});
  });
}

double latency(const Store& store, bool from_the_worker) {
  constexpr int warm_up = 30;
  std::atomic<tw::SteadyTime> started;
  Cluster cluster{store, 1};
  Node& worker = cluster.workers.front();
  worker.jobs.handle(noop, [&](tw::Context&, Payload) {
    started = now();
    ++worker.runs;
  });
  cluster.start();
  std::this_thread::sleep_for(500ms);
  std::mt19937 random;
  std::vector<double> samples;
  for (int n = 0; n < warm_up + 300; ++n) {
    const tw::SteadyTime sent = now();
    (from_the_worker ? worker : cluster.producer()).jobs.enqueue(noop, {n});
    while (worker.runs <= n) std::this_thread::sleep_for(2ms);
    if (n >= warm_up)
      samples.push_back(std::chrono::duration<double, std::milli>{started.load() - sent}.count());
    std::this_thread::sleep_for(5ms + 1us * (random() % 5000));
  }
  return median(samples);
}

double fan_in(Cluster& cluster, int width) {
  cluster.start();
  tw::Workflow graph;
  std::vector<tw::StepPrerequisite> steps;
  for (int n = 0; n < width; ++n) graph.step(steps.emplace_back(std::to_string(n)).step, noop, {n});
  graph.step("last", noop, {}, std::move(steps));
  return cluster.rate_of(width + 1, [&] {
    cluster.workers.front().jobs.enqueue(graph);
    cluster.finish(width + 1);
  });
}

double steady(const Store& store, int seconds) {
  constexpr int windows = 10;
  Cluster cluster{store, 1, {.retention = {.max_succeeded = many, .spare = 0s}}};
  Node& node = cluster.workers.front();
  cluster.start();
  const tw::SteadyTime began = now();
  const std::jthread producer{[&](const std::stop_token& stop) {
    for (int sent = 0; !stop.stop_requested();) {
      if (sent - cluster.runs() > 4 * batch) {
        std::this_thread::sleep_for(2ms);
      } else {
        node.fill(batch);
        sent += batch;
      }
    }
  }};
  std::vector<double> rates;
  for (int window = 0; window < windows; ++window) {
    const int before = cluster.runs();
    const tw::SteadyTime start = now();
    std::this_thread::sleep_for(1000ms * seconds / windows);
    rates.push_back((cluster.runs() - before) / seconds_since(start));
    fmt::print("  {:>8.0f} jobs/s  {:>8} kept  {:>5} MB\n", rates.back(), node.jobs.counts().succeeded,
               store.megabytes());
  }
  fmt::print("  the last tenth runs at {:.0f}% of the first\n", 100 * rates.back() / rates.front());
  return cluster.runs() / seconds_since(began);
}

double measure(const Rival& rival) {
  const std::string command = R"("$TASKWELL_PEERS" )" + rival.arguments;
  const auto close = [](FILE* file) { ::pclose(file); };
  const std::unique_ptr<FILE, decltype(close)> output{::popen(command.c_str(), "r")};
  const tw::Json value = tw::Json::parse(output.get()).at("value");
  return value.is_object() ? value.at("p50") : value;
}

void compare(const std::string& title, std::vector<Rival> rivals, const std::vector<Ours>& ours,
             Better better) {
  if (variable("TASKWELL_PEERS").empty()) rivals.clear();
  std::map<std::string, std::vector<double>> values;
  std::map<std::string, std::vector<double>> costs;
  for (std::size_t round = 0; round < rounds(); ++round) {
    for (const Rival& rival : rivals) values[rival.name].push_back(measure(rival));
    for (const Ours& entry : ours) {
      server_cost = 0;
      values[entry.name].push_back(entry.measure());
      costs[entry.name].push_back(server_cost);
    }
  }
  const auto show = [&](const std::string& name) {
    const double value = median(values[name]);
    fmt::print("\n  {:<36}{:>10.{}f}", name, value, better == Better::lower ? 2 : 0);
    return value;
  };
  fmt::print("{}", title);
  double baseline = 0;
  for (const Rival& rival : rivals) baseline = show(rival.name);
  for (const Ours& entry : ours) {
    const double value = show(entry.name);
    if (baseline > 0) {
      fmt::print("  {:.2f}x (target {}x)", better == Better::lower ? baseline / value : value / baseline,
                 entry.target);
    }
    if (const double cost = median(costs[entry.name]); cost > 0)
      fmt::print("  {:.1f} µs of server CPU a job", cost);
  }
  fmt::print("\n");
}

int run_chosen(int count, char** arguments, const std::function<void(const Choice&)>& run) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string> chosen{arguments + 1, arguments + count};
  run([&](const std::string& name) {
    return chosen.empty() || std::find(chosen.begin(), chosen.end(), name) != chosen.end();
  });
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "failed: {}\n", error.what());
  return 1;
}

}  // namespace bench
