#include "http/views.hpp"

namespace taskwell::http {
namespace {

OrNull reason_of(Reason reason) { return {reason == Reason::none ? std::string_view{} : to_string(reason)}; }

std::optional<std::string> node_of(std::int64_t node) {
  return node == 0 ? std::nullopt : std::optional{std::to_string(node)};
}

void write_members(JsonWriter& out, const JobSummary& job) {
  out("id", job.id)("role", job.role)("kind", job.kind)("name", OrNull{job.name});
  out("state", job.state)("done", has_ended(job.state))("attempt", job.attempt);
  out("reason", reason_of(job.reason))("error", OrNull{job.error})("progress", job.progress);
  out("waiting_for", job.waiting_for)("stopping", job.stopping);
  out("pool", OrNull{job.pool})("priority", job.priority);
  out("owner", OrNull{job.owner})("unique_key", OrNull{job.unique_key});
  out("triggered_by", OrNull{job.origin.triggered_by})("trigger", OrNull{job.origin.trigger});
  out("scheduled_at", job.origin.scheduled_at)("source", job.origin.source);
  out("workflow", job.workflow)("parent", job.parent)("node", node_of(job.node));
  out("created_at", job.created_at)("due_at", job.due_at);
  out("started_at", job.started_at)("finished_at", job.finished_at);
}

}  // namespace

Stats sum_of(const std::vector<KindInfo>& kinds) {
  Stats sum;
  for (const KindInfo& kind : kinds) {
    for (const JobState state : job_states) sum.counts[state] += kind.counts[state];
    sum.totals.succeeded += kind.totals.succeeded;
    sum.totals.failed += kind.totals.failed;
    sum.totals.cancelled += kind.totals.cancelled;
    sum.totals.attempts += kind.totals.attempts;
    sum.totals.wait_seconds += kind.totals.wait_seconds;
    sum.totals.run_seconds += kind.totals.run_seconds;
  }
  return sum;
}

bool hide_other_jobs(JobSummary& job) {
  bool hidden = false;
  for (std::string& text : job.waiting_for) {
    // job 12 (its name) to succeed
    const std::size_t open = text.find(" (");
    if (!text.starts_with("job ") || open == std::string::npos) continue;
    text.erase(open, text.rfind(')') + 1 - open);
    hidden = true;
  }
  return hidden;
}

void write(JsonWriter& out, JobId id) { out.value(OrNull{id ? id.str() : std::string{}}); }

void write(JsonWriter& out, const Progress& progress) {
  const bool started = progress.heartbeat != Instant{};
  std::optional<double> remaining;
  if (progress.remaining) remaining = std::chrono::duration<double>{*progress.remaining}.count();
  out.value([&] {
    out("done", progress.done)("total", progress.total)("percent", progress.percent);
    out("last_item", OrNull{progress.last_item});
    out("rate", progress.rate > 0 ? std::optional{progress.rate} : std::nullopt)("remaining_seconds",
                                                                                 remaining);
    out("heartbeat_at", started ? std::optional{progress.heartbeat} : std::nullopt);
    out("stalled", progress.stalled)("unresponsive", progress.unresponsive);
  });
}

void write(JsonWriter& out, const JobSummary& job) {
  out.value([&] { write_members(out, job); });
}

void write(JsonWriter& out, const JobInfo& job) {
  out.value([&] {
    write_members(out, job);
    out("args", Raw{job.args})("result", Raw{job.result})("progress_value", Raw{job.progress_value});
    out("event", OrNull{job.origin.event})("event_payload", Raw{job.origin.payload});
    out("options", job.options)("attempts", job.attempts);
    out("prerequisites", job.prerequisites)("dependants", job.dependants)("files", job.files);
  });
}

void write(JsonWriter& out, const JobOptions& options) {
  const auto text = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) out(name, value);
  };
  out.value([&] {
    text("name", options.name);
    text("pool", options.pool.text);
    if (options.priority != 0) out("priority", options.priority);
    if (options.at) out("at", options.at);
    if (options.delay != Duration::zero()) out("delay", options.delay);
    text("event", options.event);
    text("flag", options.flag);
    text("fire_on", options.fire_on);
    text("unique_key", options.unique_key);
    if (options.on_duplicate == OnDuplicate::replace) out("on_duplicate", "replace");
    if (options.timeout) out("timeout", options.timeout);
    if (options.deadline) out("deadline", options.deadline);
    if (options.max_attempts) out("max_attempts", options.max_attempts);
    if (const auto& backoff = options.backoff) {
      out("backoff", [&] {
        out("first", backoff->first)("factor", backoff->factor)("cap", backoff->cap)("jitter",
                                                                                     backoff->jitter);
      });
    }
    text("concurrency_key", options.concurrency_key);
    if (!options.concurrency_key.empty()) out("concurrency_limit", options.concurrency_limit);
    text("owner", options.owner);
  });
}

void write(JsonWriter& out, const AttemptInfo& attempt) {
  out.value([&] {
    out("number", attempt.number)("node", node_of(attempt.node))("state", attempt.state);
    out("reason", reason_of(attempt.reason))("error", OrNull{attempt.error});
    out("started_at", attempt.started_at)("finished_at", attempt.finished_at);
  });
}

void write(JsonWriter& out, const JobEdge& edge) {
  out.value([&] {
    out("id", edge.id)("needs", edge.needs);
    out("kind", OrNull{edge.kind})("name", OrNull{edge.name})("state", edge.state);
  });
}

void write(JsonWriter& out, const OutputFile& file) {
  out.value([&] { out("name", file.name)("size", file.size); });
}

void write(JsonWriter& out, const Prerequisite& prerequisite) {
  out.value([&] { out("id", prerequisite.job)("needs", prerequisite.needs); });
}

void write(JsonWriter& out, const WorkflowStep& step) {
  out.value([&] { out("job", step.job)("after", step.after); });
}

void write(JsonWriter& out, const WorkflowInfo& workflow) {
  out.value([&] { out("job", workflow.job)("counts", workflow.counts)("steps", workflow.steps); });
}

void write(JsonWriter& out, const Firing& firing) {
  out.value([&] {
    out("outcome", firing.outcome)("scheduled_at", firing.scheduled_at)("at", firing.at);
    out("count", firing.count)("job", firing.job)("state", firing.state);
  });
}

void write(JsonWriter& out, const TriggerInfo& trigger) {
  const TriggerOptions& options = trigger.options;
  out.value([&] {
    out("name", trigger.name)("kind", trigger.kind)("args", Raw{trigger.args});
    out("schedule", OrNull{trigger.schedule});
    out("zone", OrNull{options.schedule ? options.schedule->zone() : std::string{}});
    out("on_event", options.on_event)("on_success", options.on_success);
    out("on_failure", options.on_failure)("on_end", options.on_end);
    out("after_previous", options.after_previous)("missed", options.missed)("catch_up", options.catch_up);
    out("max_lateness", options.max_lateness)("overlap", options.overlap);
    out("max_unfinished", options.max_unfinished)("while_declared", options.while_declared)("job",
                                                                                            options.job);
    out("description", trigger.description)("paused", trigger.paused)("held_by", OrNull{trigger.held_by});
    out("unfinished", trigger.unfinished)("next_runs", trigger.next_runs)("recent", trigger.recent);
  });
}

void write(JsonWriter& out, const Counts& counts) {
  out.value([&] {
    for (const JobState state : job_states) out(to_string(state), counts[state]);
  });
}

void write(JsonWriter& out, const Totals& totals) {
  out.value([&] {
    out("succeeded", totals.succeeded)("failed", totals.failed)("cancelled", totals.cancelled);
    out("attempts", totals.attempts)("wait_seconds", totals.wait_seconds)("run_seconds", totals.run_seconds);
  });
}

void write(JsonWriter& out, const Stats& stats) {
  out.value([&] { out("counts", stats.counts)("totals", stats.totals); });
}

void write(JsonWriter& out, const KindInfo& kind) {
  out.value([&] {
    out("name", kind.name)("description", OrNull{kind.description})("example", Raw{kind.example});
    out("pool", OrNull{kind.pool})("declared", kind.declared)("nodes", kind.nodes);
    out("counts", kind.counts)("totals", kind.totals);
  });
}

void write(JsonWriter& out, const PoolInfo& pool) {
  const ClusterLimits& cluster = pool.cluster;
  out.value([&] {
    out("name", pool.name)("limit", pool.limit)("paused", pool.paused);
    out("cluster",
        [&] { out("concurrency", cluster.concurrency)("rate", cluster.rate)("period", cluster.period); });
    out("running", pool.running)("queued", pool.queued);
  });
}

void write(JsonWriter& out, const NodeInfo& node) {
  out.value([&] {
    out("id", node_of(node.id))("host", node.host)("pid", node.pid)("version", node.version);
    out("kinds", node.kinds)("started_at", node.started_at)("heartbeat_at", node.heartbeat_at);
    out("running", node.running)("claimed", node.claimed)("self", node.self);
  });
}

void write(JsonWriter& out, const FlagInfo& flag) {
  out.value([&] { out("name", flag.name)("set", flag.set); });
}

std::string to_json(const JobSummary& job) { return json_of(job); }

std::string to_json(const JobInfo& job) { return json_of(job); }

std::string to_json(const JobPage& page) {
  return json_object([&](JsonWriter& out) { out("jobs", page.jobs)("next", page.next); });
}

std::string to_json(const TriggerInfo& trigger) { return json_of(trigger); }

}  // namespace taskwell::http
