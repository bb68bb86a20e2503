// See postgres.sh. The workloads that have peers follow theirs: a handler that does nothing, the arguments
// {"n": i}, and a clock that stops when the store has the last outcome.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <fstream>
#include <random>
#include <thread>

#include <fmt/core.h>
#include <libpq-fe.h>

#include <taskwell/taskwell.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

namespace {

struct Payload {
  int n = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Payload, n)

constexpr tw::Kind<Payload, void> noop{"noop"};
constexpr int batch = 5000;
constexpr int many = 100'000;

std::string variable(const char* name, const char* usual = "") {
  const char* const value = std::getenv(name);
  return value == nullptr ? usual : value;
}
const std::string direct = variable("TASKWELL_TEST_POSTGRES");

tw::SteadyTime now() { return std::chrono::steady_clock::now(); }
double seconds_since(tw::SteadyTime start) { return std::chrono::duration<double>{now() - start}.count(); }

void require(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error{promise};
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double median_of(const std::function<double()>& measure) {
  std::vector<double> values(std::stoul(variable("ROUNDS", "3")));
  std::generate(values.begin(), values.end(), measure);
  return median(values);
}

class Session {
 public:
  /// The first column of the result.
  std::vector<std::string> operator()(const std::string& sql) const {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(connection_.get(), sql.c_str()),
                                                               PQclear};
    require(PQresultStatus(result.get()) != PGRES_FATAL_ERROR, PQerrorMessage(connection_.get()));
    std::vector<std::string> cells(static_cast<std::size_t>(PQntuples(result.get())));
    for (int row = 0; std::string & cell : cells) cell = PQgetvalue(result.get(), row++, 0);
    return cells;
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{PQconnectdb(direct.c_str()), PQfinish};
};

/// CPU time that the server's present processes have used.
double server_seconds() {
  static const Session session;
  double total = 0;
  for (const std::string& pid : session("SELECT pid FROM pg_stat_activity")) {
    double nanoseconds = 0;
    std::ifstream{"/proc/" + pid + "/schedstat"} >> nanoseconds;
    total += nanoseconds / 1e9;
  }
  return total;
}

/// A scheduler with its own runtime and connections.
struct Node {
  Node(const std::string& url, const tw::SchedulerOptions& options) : jobs(runtime, url, options) {
    jobs.handle(noop, [this](tw::Context&, Payload) { ++runs; });
  }
  std::atomic<int> runs{0};
  tw::Runtime runtime;
  tw::Scheduler jobs;
};

/// An empty store with a producer and some workers, which have not started.
struct Cluster {
  explicit Cluster(int size, const std::string& url = direct, const tw::SchedulerOptions& options = {})
      : producer(url, options) {
    for (int index = 0; index < size; ++index) workers.emplace_back(url, options);
  }
  ~Cluster() {
    workers.clear();
    Session{}("SET client_min_messages = warning; DROP SCHEMA taskwell CASCADE; CHECKPOINT");
  }

  void fill(int count) {
    for (int next = 0; next < count;) {
      std::vector<Payload> payloads(static_cast<std::size_t>(std::min(batch, count - next)));
      for (Payload& payload : payloads) payload.n = next++;
      producer.jobs.enqueue_many(noop, payloads);
    }
  }
  void start() {
    std::vector<std::jthread> starters;
    for (Node& worker : workers) starters.emplace_back([&worker] { worker.jobs.start(); });
  }
  [[nodiscard]] int runs() const {
    int sum = 0;
    for (const Node& worker : workers) sum += worker.runs;
    return sum;
  }
  void finish(int count) {
    while (runs() < count) std::this_thread::sleep_for(2ms);
    while (producer.jobs.counts().unfinished() > 0) std::this_thread::sleep_for(1ms);
    require(runs() == count && producer.jobs.counts().succeeded >= count, "each job runs exactly once");
  }

  Node producer;
  std::deque<Node> workers;
};

/// Server CPU for each job of the last workload, in microseconds.
double server_cost = 0;

double rate_of(int count, const std::function<void()>& work) {
  const double used = server_seconds();
  const tw::SteadyTime start = now();
  work();
  const double rate = count / seconds_since(start);
  server_cost = (server_seconds() - used) * 1e6 / count;
  return rate;
}

double drain(int nodes, int count, const std::string& url = direct) {
  Cluster cluster{nodes, url};
  cluster.fill(count);
  return rate_of(count, [&] {
    cluster.start();
    cluster.finish(count);
  });
}

double enqueue(bool bulk) {
  Cluster cluster{0};
  const int count = bulk ? many : 3000;
  const double rate = rate_of(count, [&] {
    if (bulk) {
      // The peers keep two batches in flight too.
      const std::jthread other{[&] { cluster.fill(count / 2); }};
      cluster.fill(count / 2);
    }
    for (int n = 0; !bulk && n < count; ++n) cluster.producer.jobs.enqueue(noop, {n});
  });
  require(cluster.producer.jobs.counts().queued == count, "each job is stored exactly once");
  return rate;
}

double latency(bool from_the_worker) {
  constexpr int warm_up = 30;
  std::atomic<tw::SteadyTime> started;
  Cluster cluster{1};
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
    (from_the_worker ? worker : cluster.producer).jobs.enqueue(noop, {n});
    while (worker.runs <= n) std::this_thread::sleep_for(2ms);
    if (n >= warm_up)
      samples.push_back(std::chrono::duration<double, std::milli>{started.load() - sent}.count());
    std::this_thread::sleep_for(5ms + 1us * (random() % 5000));
  }
  return median(samples);
}

double peer(const std::string& name, const std::string& workload) {
  const std::string command =
      fmt::format(R"("$TASKWELL_PEERS" {} {} --pg "$TASKWELL_TEST_POSTGRES")", name, workload);
  const auto close = [](FILE* file) { ::pclose(file); };
  const std::unique_ptr<FILE, decltype(close)> output{::popen(command.c_str(), "r")};
  const tw::Json value = tw::Json::parse(output.get()).at("value");
  return value.is_object() ? value.at("p50") : value;
}

void beside_peers(const std::string& workload, double target,
                  const std::vector<std::pair<const char*, std::function<double()>>>& ours) {
  const bool timed = workload == "latency";
  const auto show = [&](const std::string& name, double value) {
    fmt::print("  {:<36}{:>10.{}f}", name, value, timed ? 2 : 0);
  };
  fmt::print("{}, {}\n", workload, timed ? "median ms from enqueue to start" : "jobs/s");
  double baseline = 0;
  for (const char* name : {"pg-boss", "graphile-worker"}) {
    if (variable("TASKWELL_PEERS").empty()) break;
    show(name, baseline = median_of([&] { return peer(name, workload); }));
    fmt::print("\n");
  }
  for (const auto& [name, measure] : ours) {
    const double value = median_of(measure);
    show(name, value);
    if (baseline > 0)
      fmt::print("  {:.2f}x graphile-worker (target {}x)", timed ? baseline / value : value / baseline,
                 target);
    if (!timed) fmt::print("  {:.1f} µs of server CPU a job", server_cost);
    fmt::print("\n");
  }
}

void eight_nodes() {
  const double one = median_of([] { return drain(1, 3 * many); });
  const double eight = median_of([] { return drain(8, 3 * many); });
  fmt::print("nodes\n  one drains {:.0f} jobs/s, eight {:.0f}: {:.0f}% (target 80%)\n", one, eight,
             100 * eight / one);

  constexpr int slow_jobs = 2560;
  Cluster cluster{8};
  for (Node& worker : cluster.workers) {
    worker.jobs.handle(noop, [&worker](tw::Context& ctx, Payload) {
      ctx.sleep_for(200ms);
      ++worker.runs;
    });
  }
  cluster.start();
  cluster.fill(slow_jobs);
  cluster.finish(slow_jobs);
  fmt::print("  shares of {} jobs of 200 ms:", slow_jobs);
  for (const Node& worker : cluster.workers) fmt::print(" {}", worker.runs.load());
  fmt::print("\n");
}

/// One job, then many that wait for it, then one that waits for them all, on statistics that say that
/// every table is empty.
double workflow() {
  constexpr int width = 30'000;
  Cluster cluster{1};
  Session{}("VACUUM ANALYZE");
  cluster.start();
  tw::Workflow graph;
  std::vector<tw::StepPrerequisite> middle;
  graph.step("first", noop, {});
  for (int n = 0; n < width; ++n)
    graph.step(middle.emplace_back(std::to_string(n)).step, noop, {n}, {"first"});
  graph.step("last", noop, {}, std::move(middle));
  return rate_of(width + 2, [&] {
    cluster.producer.jobs.enqueue(graph);
    cluster.finish(width + 2);
  });
}

/// Enqueues, runs and prunes as fast as it can, with a retention short enough to take hold.
void steady(bool old_snapshot) {
  constexpr int windows = 10;
  const int seconds = std::stoi(variable("STEADY", "600"));
  Cluster cluster{1, direct, {.retention = {.max_succeeded = many, .spare = 0s}}};
  const Session session;
  const Session holder;
  if (old_snapshot) holder("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  fmt::print("steady load for {} s{}\n", seconds, old_snapshot ? ", under an old open snapshot" : "");
  cluster.start();
  const std::jthread producer{[&](const std::stop_token& stop) {
    for (int sent = 0; !stop.stop_requested();) {
      if (sent - cluster.runs() > 4 * batch) {
        std::this_thread::sleep_for(2ms);
      } else {
        cluster.fill(batch);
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
    fmt::print("  {:>8.0f} jobs/s  {:>8} kept  {:>5} MB\n", rates.back(),
               cluster.producer.jobs.counts().succeeded,
               session("SELECT sum(pg_relation_size(oid))::bigint >> 20 FROM pg_class "
                       "WHERE relnamespace = 'taskwell'::regnamespace")[0]);
  }
  fmt::print("  the last tenth runs at {:.0f}% of the first{}\n", 100 * rates.back() / rates.front(),
             old_snapshot ? "" : " (target 80%)");
}

}  // namespace

int main(int count, char** arguments) try {
  require(!direct.empty(), "run this with bench/postgres.sh");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string> chosen{arguments + 1, arguments + count};
  const auto wanted = [&](const char* name) {
    return chosen.empty() || std::find(chosen.begin(), chosen.end(), name) != chosen.end();
  };
  if (wanted("drain")) {
    beside_peers(
        "drain", 2,
        {{"Taskwell", [] { return drain(1, many); }},
         {"Taskwell behind PgBouncer", [] { return drain(1, many, variable("TASKWELL_TEST_PGBOUNCER")); }}});
  }
  if (wanted("enqueue-bulk")) beside_peers("enqueue-bulk", 2, {{"Taskwell", [] { return enqueue(true); }}});
  if (wanted("enqueue-one")) beside_peers("enqueue-one", 3, {{"Taskwell", [] { return enqueue(false); }}});
  if (wanted("latency")) {
    beside_peers("latency", 2,
                 {{"Taskwell, enqueued on the worker", [] { return latency(true); }},
                  {"Taskwell, enqueued on another node", [] { return latency(false); }}});
  }
  if (wanted("nodes")) eight_nodes();
  if (wanted("workflow")) fmt::print("workflow, fanning out and in\n  {:.0f} jobs/s\n", median_of(workflow));
  if (wanted("steady")) steady(false);
  if (wanted("snapshot")) steady(true);
} catch (const std::exception& error) {
  fmt::print(stderr, "failed: {}\n", error.what());
  return 1;
}
