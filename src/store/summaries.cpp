// Jobs as a list shows them, with what holds each one back.

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/instant.hpp>
#include <taskwell/text.hpp>

#include "model/attempts.hpp"
#include "model/stored_text.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

constexpr std::int64_t prerequisites_named = 5;

void add_conditions(JobSummary& job, const JobOptions& options, Row& row, Instant now) {
  const auto event = row.next<std::string>();
  const auto fire_on = row.next<std::string>();
  const auto add = [&](bool holds, const std::string& text) {
    if (holds) job.waiting_for.push_back(text);
  };
  if (job.due_at > now) {
    add(true, fmt::format("{}, {}{}", job.error.empty() ? "its time" : "its next attempt",
                          format_instant(*job.due_at),
                          fire_on.empty() ? "" : ", or the event " + in_quotes(fire_on)));
  }
  add(!event.empty(), "the event " + in_quotes(event));
  add(row.next<bool>(), "the flag " + in_quotes(options.flag) + " to be set");
  add(row.next<bool>(), "its kind's own condition for being ready");
  add(row.next<bool>(), "a free slot of the concurrency key " + in_quotes(options.concurrency_key));
}

JobSummary read_summary(Row& row, RefReader& read_ref, Instant now) {
  const model::Ref ref = read_ref(row);
  const model::Spec& spec = *ref.spec;
  JobSummary job{.id = JobId{ref.id},
                 .role = spec.role,
                 .kind = spec.kind,
                 .priority = spec.options.priority,
                 .owner = spec.options.owner,
                 .unique_key = spec.options.unique_key,
                 .origin = spec.origin};
  if (job.origin.triggered_by.empty()) job.origin.triggered_by = spec.options.triggered_by;
  row.read(job.name, job.workflow, job.parent, job.created_at, job.pool, job.state, job.reason, job.attempt,
           job.node, job.started_at, job.finished_at, job.error, job.stopping, job.due_at);
  if (job.pool.empty() && spec.role == JobRole::job) job.pool = model::default_pool;
  job.progress = model::read_progress(row.text());
  if (const std::string_view event = row.text(); !event.empty()) job.origin.event = event;
  if (model::is_suspect({.crashes = row.next<int>()}) && job.state == JobState::queued) {
    job.waiting_for.emplace_back(
        "its turn among the jobs that were held in several crashes, which run one at a time");
  }
  if (job.state == JobState::waiting) add_conditions(job, spec.options, row, now);
  return job;
}

void name_prerequisites(Transaction& tx, JobSummary& job) {
  tx.send(
      R"(SELECT e.prerequisite, e.needs, j.kind, j.name FROM @edge e LEFT JOIN @job j ON j.id = e.prerequisite
             WHERE e.dependant = $1 AND e.status = 1 ORDER BY e.prerequisite LIMIT $2)",
      {job.id, prerequisites_named + 1}, [&job, seen = std::int64_t{0}](Row& row) mutable {
        const Id id = row.next();
        const auto needs = row.next<Needs>();
        const std::string_view kind = row.text();
        const std::string_view name = row.text();
        job.waiting_for.push_back(++seen > prerequisites_named
                                      ? "further jobs"
                                      : fmt::format("job {} ({}) to {}", id, name.empty() ? kind : name,
                                                    needs == Needs::success   ? "succeed"
                                                    : needs == Needs::failure ? "fail"
                                                                              : "end"));
      });
}

/// Steps that have ended, and the shares of those that are running.
void roll_up(Transaction& tx, JobSummary& job) {
  Progress& progress = job.progress;
  double shares = 0;
  tx.send(R"(SELECT (SELECT count(*) FROM @job WHERE workflow = $1 AND workflow <> 0),
                    (SELECT count(*) FROM @edge WHERE dependant = $1 AND status = 1))",
          {job.id}, [&](Row& row) {
            progress.total = row.next();
            progress.done = std::max<std::int64_t>(0, *progress.total - row.next());
          });
  tx.query("SELECT j.name, r.progress FROM @run r CROSS JOIN @job j WHERE j.id = r.id AND j.workflow = $1",
           {job.id}, [&](Row& row) {
             row.read(progress.last_item);
             shares += model::read_progress(row.text()).percent.value_or(0);
           });
  const auto total = static_cast<double>(*progress.total);
  progress.percent =
      total == 0 ? 100 : std::min(100.0, (100.0 * static_cast<double>(progress.done) + shares) / total);
  job.waiting_for.push_back(
      fmt::format("{} of its {} steps to end", *progress.total - progress.done, *progress.total));
}

void explain_queued(Transaction& tx, const std::vector<JobSummary*>& jobs) {
  std::map<std::string, std::int64_t> handlers;
  std::set<std::string> asked;
  for (const JobSummary* job : jobs) {
    if (handlers.emplace(job->kind, 0).second) {
      tx.send("SELECT count(*) FROM @declaration WHERE name = $1", {kind_declaration(job->kind)},
              [&count = handlers[job->kind]](Row& row) { row.read(count); });
    }
    for (std::size_t dot = 0; dot != std::string::npos;) {
      dot = job->pool.find('.', dot + 1);
      asked.insert(job->pool.substr(0, dot));
    }
  }
  std::vector<PoolInfo> pools;
  tx.query(
      R"(SELECT p.name, CASE WHEN p.resized = 0 THEN p.declared ELSE p.resized END, p.paused, p.concurrency, p.rate,
                     (SELECT count(*) FROM @run r WHERE r.pool = p.name OR (r.pool > p.name || '.' AND r.pool < p.name || '/'))
              FROM {rows name} CROSS JOIN @pool p WHERE p.name = b.name)",
      Rows::of(asked), {}, [&](Row& row) {
        PoolInfo& pool = pools.emplace_back();
        row.read(pool.name, pool.limit, pool.paused, pool.cluster.concurrency, pool.cluster.rate,
                 pool.running);
      });
  for (JobSummary* job : jobs) {
    const std::int64_t nodes = job->role == JobRole::tracked ? 1 : handlers[job->kind];
    if (nodes == 0) job->waiting_for.push_back("a node that handles the kind " + in_quotes(job->kind));
    for (const PoolInfo& pool : pools) {
      if (!model::within(job->pool, pool.name)) continue;
      const std::string named = "the pool " + in_quotes(pool.name);
      if (pool.paused) {
        job->waiting_for.push_back(named + ", which is paused");
      } else if ((nodes > 0 && pool.running >= nodes * pool.limit) ||
                 (pool.cluster.concurrency > 0 && pool.running >= pool.cluster.concurrency)) {
        job->waiting_for.push_back("a free slot in " + named + ", which is full");
      } else if (pool.cluster.rate > 0) {
        job->waiting_for.push_back("its turn under the rate limit of " + named);
      }
    }
    if (job->waiting_for.empty() && tx.now() - job->created_at >= std::chrono::seconds{1}) {
      job->waiting_for.push_back("its turn in the pool " + in_quotes(job->pool) +
                                 ", on a node that has that pool");
    }
  }
}

}  // namespace

std::vector<JobSummary> read_summaries(Transaction& tx, const Ids& ids) {
  std::vector<JobSummary> jobs;
  RefReader read_ref;
  const Instant now = tx.now();
  tx.query(
      R"(SELECT {ref}, j.name, j.workflow, j.parent, j.created, CASE WHEN j.pool = '' THEN k.pool ELSE j.pool END,
                     {state},
                     o.reason, coalesce(o.attempt, r.attempt, m.used), coalesce(o.node, r.node),
                     coalesce(o.started, r.started), o.finished, CASE WHEN r.id IS NULL THEN coalesce(o.error, m.error) END,
                     s.id IS NOT NULL, w.due, coalesce(o.progress, r.progress), m.event,
                     coalesce(m.crashes, 0), w.event, w.fire_on, w.flag <> '' AND coalesce(f.raised, 0) = 0, w.gate <> '', w.slot <> ''
              FROM {rows id} CROSS JOIN @job j LEFT JOIN @outcome o ON o.id = j.id LEFT JOIN @wait w ON w.id = j.id
                LEFT JOIN @run r ON r.id = j.id LEFT JOIN @memo m ON m.id = j.id LEFT JOIN @stop s ON s.id = j.id
                LEFT JOIN @kind k ON k.name = j.kind LEFT JOIN @flag f ON f.name = w.flag
              WHERE j.id = b.id)",
      Rows::of(ids), {}, [&](Row& row) { jobs.push_back(read_summary(row, read_ref, now)); });
  std::sort(jobs.begin(), jobs.end(), [](const JobSummary& a, const JobSummary& b) { return a.id > b.id; });

  std::vector<JobSummary*> queued;
  for (JobSummary& job : jobs) {
    if (job.state == JobState::queued) queued.push_back(&job);
    if (job.state != JobState::waiting) continue;
    job.role == JobRole::workflow ? roll_up(tx, job) : name_prerequisites(tx, job);
  }
  tx.wait();
  for (JobSummary& job : jobs) {
    if (job.state == JobState::waiting && job.waiting_for.empty()) {
      job.waiting_for.emplace_back("a running node to see that its conditions are met");
    }
  }
  if (!queued.empty()) explain_queued(tx, queued);
  return jobs;
}

}  // namespace taskwell::store
