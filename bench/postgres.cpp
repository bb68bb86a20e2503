// See postgres.sh.

#include "queue.hpp"

namespace bench {
namespace {

/// Both peers, on the same server. The target is stated against the last.
std::vector<Rival> rivals(const std::string& workload) {
  const std::string arguments = workload + R"( --pg "$TASKWELL_TEST_POSTGRES")";
  return {{"pg-boss", "pg-boss " + arguments}, {"graphile-worker", "graphile-worker " + arguments}};
}

void eight_nodes() {
  const double one = median_of([] { return drain(server(), 1, 3 * many); });
  const double eight = median_of([] { return drain(server(), 8, 3 * many); });
  fmt::print("nodes\n  one drains {:.0f} jobs/s, eight {:.0f}: {:.0f}% (target 80%)\n", one, eight,
             100 * eight / one);

  constexpr int slow_jobs = 2560;
  Cluster cluster{server(), 8};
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

/// On statistics that say that every table is empty.
double workflow_on_stale_statistics() {
  Cluster cluster{server(), 1};
  Session{}("VACUUM ANALYZE");
  return fan_in(cluster, 30'000);
}

void run(const Choice& wanted) {
  require(!server().url.empty(), "run this with bench/postgres.sh");
  const int seconds = std::stoi(variable("STEADY", "600"));
  if (wanted("drain")) {
    compare(
        "drain, jobs/s", rivals("drain"),
        {{"Taskwell", 2, [] { return drain(server(), 1, many); }},
         {"Taskwell behind PgBouncer", 2, [] { return drain(server("TASKWELL_TEST_PGBOUNCER"), 1, many); }}});
  }
  if (wanted("enqueue-bulk")) {
    // The peers keep two batches in flight too.
    compare("enqueue in bulk, jobs/s", rivals("enqueue-bulk"),
            {{"Taskwell", 2, [] { return enqueue_bulk(server(), 2); }}});
  }
  if (wanted("enqueue-one")) {
    compare("enqueue one at a time, jobs/s", rivals("enqueue-one"),
            {{"Taskwell", 3, [] { return enqueue_one(server(), 1); }}});
  }
  if (wanted("latency")) {
    compare("enqueue to start, median ms", rivals("latency"),
            {{"Taskwell, enqueued on the worker", 2, [] { return latency(server(), true); }},
             {"Taskwell, enqueued on another node", 2, [] { return latency(server(), false); }}},
            Better::lower);
  }
  if (wanted("nodes")) eight_nodes();
  if (wanted("workflow"))
    compare("a wide workflow, jobs/s", {}, {{"Taskwell", 0, workflow_on_stale_statistics}});
  if (wanted("steady")) {
    fmt::print("steady load for {} s (target: the last tenth at 80% of the first)\n", seconds);
    steady(server(), seconds);
  }
  if (wanted("snapshot")) {
    fmt::print("steady load for {} s, under an old open snapshot\n", seconds);
    const Session holder;
    holder("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    steady(server(), seconds);
  }
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) { return bench::run_chosen(count, arguments, bench::run); }
