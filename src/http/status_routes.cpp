// What the store and this process look like as a whole.

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include <taskwell/instant.hpp>
#include <taskwell/scheduler.hpp>

#include "http/call.hpp"
#include "http/feed.hpp"
#include "http/metrics.hpp"
#include "http/views.hpp"

namespace taskwell {

// Found by JsonWriter through its argument's namespace.
static void write(http::JsonWriter& out, const TaskInfo& task) {
  out.value([&] {
    out("id", std::to_string(task.id))("name", task.name)("pool", task.pool)("state", task.state);
    out("unresponsive", task.progress.unresponsive)("progress", task.progress);
  });
}

}  // namespace taskwell

namespace taskwell::http {
namespace {

constexpr std::string_view openapi_document =
#include "openapi.inc"
    ;

constexpr int concerns_of_a_type = 20;

/// Something that an operator should look at.
struct Concern {
  std::string_view type;
  std::string subject;
  std::string text;
};

void write(JsonWriter& out, const Concern& concern) {
  out.value([&] { out("type", concern.type)("subject", concern.subject)("text", concern.text); });
}

std::string count_of_jobs(std::int64_t count) {
  return fmt::format("{} {}", count, count == 1 ? "job" : "jobs");
}

void add_failing_kinds(const Scheduler& jobs, std::vector<Concern>& concerns) {
  const Instant since = jobs.runtime().clock()->now() - std::chrono::hours{1};
  const JobPage failed = jobs.list({.state = JobState::failed, .limit = 200});
  std::map<std::string, std::vector<const JobSummary*>> by_kind;
  for (const JobSummary& job : failed.jobs) {
    if (job.finished_at >= since) by_kind[job.kind].push_back(&job);
  }
  const bool more = failed.next && !failed.jobs.empty() && failed.jobs.back().finished_at >= since;
  for (const auto& [kind, recent] : by_kind) {
    concerns.push_back(
        {"failing_kind", kind,
         fmt::format("{}{} failed in the last hour. The latest: {}", more ? "At least " : "",
                     count_of_jobs(std::ssize(recent)), first_bytes(recent.front()->error, 200))});
  }
}

std::vector<Concern> find_concerns(const Scheduler& jobs, const std::vector<KindInfo>& kinds) {
  std::vector<Concern> concerns;
  for (const std::string& problem : jobs.health().problems) concerns.push_back({"unhealthy", "", problem});
  add_failing_kinds(jobs, concerns);
  for (const KindInfo& kind : kinds) {
    if (kind.nodes > 0 || kind.counts.queued == 0) continue;
    concerns.push_back(
        {"unhandled_kind", kind.name,
         fmt::format("No live node handles this kind; {} queued.", count_of_jobs(kind.counts.queued))});
  }
  for (const JobSummary& job : jobs.list({.state = JobState::running, .limit = 1000}).jobs) {
    if (!job.progress.stalled && !job.progress.unresponsive) continue;
    concerns.push_back(
        {"stalled_job", job.id.str(),
         fmt::format("This {} job {}.", job.kind,
                     job.progress.unresponsive ? "ignores the request to stop" : "has gone silent")});
  }
  for (const TriggerInfo& trigger : jobs.triggers({.late = true, .limit = concerns_of_a_type})) {
    concerns.push_back(
        {"late_trigger", trigger.name,
         "Its run is more than a minute late" + (trigger.held_by.empty() ? "." : ": " + trigger.held_by)});
  }
  for (const PoolInfo& pool : jobs.pools()) {
    if (!pool.paused) continue;
    concerns.push_back(
        {"paused_pool", pool.name, fmt::format("Paused, with {} queued.", count_of_jobs(pool.queued))});
  }
  // Many of one type must not crowd out the others.
  std::map<std::string_view, int> seen;
  std::erase_if(concerns, [&](const Concern& concern) { return ++seen[concern.type] > concerns_of_a_type; });
  return concerns;
}

Answer get_overview(Call& call) {
  const std::vector<KindInfo> kinds = call.jobs.kinds();
  const Stats stats = sum_of(kinds);
  const History history = call.services.feed().history();
  return json_response(json_object([&](JsonWriter& out) {
    out("counts", stats.counts)("totals", stats.totals)("drain_seconds", history.drain_seconds(stats.counts));
    out("history", history)("attention", find_concerns(call.jobs, kinds));
  }));
}

Answer get_stats(Call& call) { return json_response(json_of(sum_of(call.jobs.kinds()))); }

/// A kind without the figures, which are about everyone's jobs.
struct OfferedKind {
  KindInfo kind;
};

void write(JsonWriter& out, const OfferedKind& offered) {
  const KindInfo& kind = offered.kind;
  out.value(
      [&] { out("name", kind.name)("description", OrNull{kind.description})("example", Raw{kind.example}); });
}

Answer list_kinds(Call& call) {
  const std::vector<KindInfo> kinds = call.jobs.kinds();
  if (!call.by_user()) return json_response(json_object([&](JsonWriter& out) { out("kinds", kinds); }));
  const std::vector<std::string>& allowed = call.caller.kinds;
  std::vector<OfferedKind> offered;
  for (const KindInfo& kind : kinds) {
    if (std::find(allowed.begin(), allowed.end(), kind.name) != allowed.end()) offered.push_back({kind});
  }
  return json_response(json_object([&](JsonWriter& out) { out("kinds", offered); }));
}

Answer list_nodes(Call& call) {
  return json_response(json_object([&](JsonWriter& out) { out("nodes", call.jobs.nodes()); }));
}

Answer list_tasks(Call& call) {
  std::vector<TaskInfo> tasks = call.jobs.runtime().tasks();
  tasks.resize(std::min<std::size_t>(tasks.size(), 1000));
  return json_response(json_object([&](JsonWriter& out) { out("tasks", tasks); }));
}

std::optional<std::string> known_zone() {
  try {
    return local_zone();
  } catch (const InvalidArgument&) {
    return std::nullopt;
  }
}

Answer get_session(Call& call) {
  const char* role = call.by_user() ? "user" : call.caller.role == Role::viewer ? "viewer" : "operator";
  return json_response(json_object([&](JsonWriter& out) {
    out("name", OrNull{call.caller.name})("role", role)("version", TASKWELL_VERSION);
    out("zone", known_zone())("now", call.jobs.runtime().clock()->now());
  }));
}

Answer get_openapi(Call& /*call*/) {
  return data_response("application/json", std::string{openapi_document});
}

Answer get_metrics(Call& call) {
  const Scheduler& jobs = call.jobs;
  return data_response(
      "text/plain; version=0.0.4; charset=utf-8",
      to_prometheus({jobs.kinds(), jobs.pools(), jobs.nodes(), jobs.metrics(), jobs.health().ok()}));
}

}  // namespace

std::span<const Route> status_routes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", "/api/v1/session", Role::user, get_session},
      {"GET", "/api/v1/kinds", Role::user, list_kinds},
      {"GET", "/api/v1/nodes", Role::viewer, list_nodes},
      {"GET", "/api/v1/tasks", Role::viewer, list_tasks},
      {"GET", "/api/v1/stats", Role::viewer, get_stats},
      {"GET", "/api/v1/overview", Role::viewer, get_overview},
      {"GET", "/api/v1/openapi.json", Role::user, get_openapi},
      {"GET", "/metrics", Role::viewer, get_metrics},
  });
  return routes;
}

}  // namespace taskwell::http
