// Three node processes work through workflows while they are killed and frozen and the database restarts.
// TASKWELL_CHAOS_SEED and TASKWELL_CHAOS_ROUNDS give other and longer runs.

#include <csignal>
#include <future>
#include <random>
#include <set>

#include "nodes.hpp"

namespace taskwell::test {
namespace {

constexpr Kind<Json, Json> step{"step"};
constexpr Kind<NoArgs, void> tick{"tick"};
constexpr int scarce_limit = 2;
constexpr int steps_in_a_workflow = 4;

unsigned setting(const char* variable, unsigned usual) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? usual : static_cast<unsigned>(std::stoul(text));
}

class NodeProcess {
 public:
  explicit NodeProcess(const std::string& schema) : id_(spawn({NODE_PROGRAM, server_url(), schema})) {}
  NodeProcess(const NodeProcess&) = delete;
  NodeProcess& operator=(const NodeProcess&) = delete;
  ~NodeProcess() {
    signal(SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  void signal(int number) const { ::kill(id_, number); }
  [[nodiscard]] bool listed(const Scheduler& jobs) const {
    const std::vector<NodeInfo> nodes = jobs.nodes();
    return std::any_of(nodes.begin(), nodes.end(), [this](const NodeInfo& node) { return node.pid == id_; });
  }

 private:
  pid_t id_;
};

/// The most runs at one time. A run whose result was taken held its slot from start to end.
int most_at_once(const std::vector<Json>& results) {
  std::multimap<std::int64_t, int> changes;
  for (const Json& result : results) {
    changes.emplace(result["from"], 1);
    changes.emplace(result["to"], -1);
  }
  int running = 0;
  int most = 0;
  for (const auto& [time, change] : changes) most = std::max(most, running += change);
  return most;
}

Workflow diamond() {
  Workflow workflow{"diamond"};
  workflow.step("top", step, {})
      .step("left", step, {}, {"top"}, {.pool = "scarce.a"})
      .step("right", step, {}, {"top"}, {.pool = "scarce.b"})
      .step("bottom", step, {}, {"left", "right"}, {.concurrency_key = "customer"});
  return workflow;
}

void check_workflows(Scheduler& jobs, const std::vector<JobId>& workflows) {
  std::vector<Json> scarce;
  std::vector<Json> keyed;
  for (const JobId id : workflows) {
    std::map<std::string, Json> results;
    for (const WorkflowStep& one : jobs.workflow(id).steps) {
      ASSERT_EQ(one.job.state, JobState::succeeded) << one.job.error;
      results[one.job.name] = Json::parse(jobs.get(one.job.id).result);
    }
    ASSERT_EQ(results.size(), steps_in_a_workflow);
    // Each dependant saw the very results that are stored: it did not run early, and none was replaced.
    for (const char* side : {"left", "right"}) {
      EXPECT_EQ(results[side]["inputs"], Json::array({results["top"]["from"]}));
      scarce.push_back(results[side]);
    }
    EXPECT_EQ(results["bottom"]["inputs"], Json::array({results["left"]["from"], results["right"]["from"]}));
    keyed.push_back(results["bottom"]);
  }
  EXPECT_LE(most_at_once(scarce), scarce_limit);
  EXPECT_EQ(most_at_once(keyed), 1);
}

TEST(Chaos, NoJobIsLostDoubledEarlyOrOverItsLimit) {
  const unsigned seed = setting("TASKWELL_CHAOS_SEED", 1);
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937 random{seed};
  const std::string schema = fresh_schema();
  Runtime runtime;
  Scheduler jobs{runtime, server_url(), {.lease = 1s, .store_timeout = 2min, .schema = schema}};
  std::array<std::optional<NodeProcess>, 3> nodes;
  for (auto& node : nodes) node.emplace(schema);
  ASSERT_TRUE(eventually([&] {
    return error_of<NotFound>([&] { jobs.limit_pool("scarce", {.concurrency = scarce_limit}); }).empty();
  }));
  jobs.trigger("tick", tick, {}, {.schedule = jobs.parse_schedule("every 1s"), .overlap = Overlap::allow});

  std::vector<JobId> workflows;
  {
    const std::jthread producer{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(50ms))
        workflows.push_back(jobs.enqueue(diamond()));
    }};
    for (unsigned round = 0; round < setting("TASKWELL_CHAOS_ROUNDS", 6); ++round) {
      std::optional<NodeProcess>& victim = nodes.at(random() % nodes.size());
      ASSERT_TRUE(eventually([&] { return victim->listed(jobs); }));
      std::this_thread::sleep_for(1ms * (random() % 400));
      if (round % 3 == 0) {
        victim.emplace(schema);
      } else if (round % 3 == 1) {
        victim->signal(SIGSTOP);
        EXPECT_TRUE(eventually([&] { return !victim->listed(jobs); }));
        victim->signal(SIGCONT);
      } else {
        restart_server(round % 2 == 0 ? "immediate" : "fast");
      }
    }
  }
  jobs.remove_trigger("tick");
  ASSERT_TRUE(eventually([&] { return jobs.counts().unfinished() == 0; }));
  check_workflows(jobs, workflows);

  std::set<Instant> firings;
  for (const JobSummary& job : jobs.list({.kind = "tick", .limit = 1000}).jobs)
    EXPECT_TRUE(firings.insert(*job.origin.scheduled_at).second);
  EXPECT_FALSE(firings.empty());
  const std::int64_t expected = std::ssize(workflows) * (steps_in_a_workflow + 1) + std::ssize(firings);
  EXPECT_EQ(jobs.counts(), Counts{.succeeded = expected});
  const Client client;
  EXPECT_EQ(client("SELECT count(*) FROM " + schema + ".job"), std::to_string(expected));
  for (const char* table : {"ready", "wait", "run", "tie", "stop"})
    EXPECT_EQ(client("SELECT count(*) FROM " + schema + '.' + table), "0") << table;
}

}  // namespace
}  // namespace taskwell::test
