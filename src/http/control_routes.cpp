// Triggers, events, flags and pools.

#include <array>

#include "http/enqueue.hpp"
#include "http/input.hpp"
#include "http/views.hpp"

namespace taskwell::http {
namespace {

const std::string& name_of(const Call& call) { return call.arguments.front(); }

Answer list_triggers(Call& call) {
  const TriggerFilter filter{.limit = read_count(call.target, "limit", 200, 1000),
                             .after = std::string{call.target.param("cursor")}};
  const std::vector<TriggerInfo> triggers = call.jobs.triggers(filter);
  const OrNull next{std::ssize(triggers) == filter.limit ? triggers.back().name : std::string_view{}};
  return json_response(json_object([&](JsonWriter& out) { out("triggers", triggers)("next", next); }));
}

NotFound no_such_trigger(const Call& call) {
  return NotFound{"there is no trigger " + in_quotes(name_of(call))};
}

Answer get_trigger(Call& call) {
  const std::optional<TriggerInfo> trigger = call.jobs.find_trigger(name_of(call));
  if (!trigger) throw no_such_trigger(call);
  return json_response(to_json(*trigger));
}

TriggerOptions read_trigger_options(const Call& call, Fields& fields) {
  TriggerOptions options;
  std::string schedule;
  std::string zone;
  std::string missed;
  std::string overlap;
  fields.read("schedule", schedule);
  fields.read("zone", zone);
  fields.read("on_event", options.on_event);
  fields.read("on_success", options.on_success);
  fields.read("on_failure", options.on_failure);
  fields.read("on_end", options.on_end);
  fields.read("after_previous", options.after_previous);
  fields.read("missed", missed);
  fields.read("catch_up", options.catch_up);
  fields.read("max_lateness", options.max_lateness);
  fields.read("overlap", overlap);
  fields.read("max_unfinished", options.max_unfinished);
  fields.read("while_declared", options.while_declared);
  if (Json* job = fields.find("job")) {
    Fields job_fields{*job, "\"job\""};
    options.job = read_job_options(job_fields);
    options.job.after = read_prerequisites(job_fields);
    job_fields.finish();
  }
  if (!trim(schedule).empty()) options.schedule = call.jobs.parse_schedule(schedule, zone);
  if (!missed.empty()) options.missed = parse_missed(missed);
  if (!overlap.empty()) options.overlap = parse_overlap(overlap);
  return options;
}

Answer put_trigger(Call& call) {
  Json body = take_json(call.request);
  // What GET adds to a definition.
  if (body.contains("recent")) {
    for (const char* shown :
         {"name", "description", "paused", "held_by", "unfinished", "next_runs", "recent"})
      body.erase(shown);
  }
  reading([&] {
    Fields fields{body, "a trigger"};
    JobRequest job;
    fields.read("kind", job.kind);
    fields.read("args", job.args);
    const TriggerOptions options = read_trigger_options(call, fields);
    fields.finish();
    require(job.kind, "kind");
    call.jobs.validate(job.kind, job.args);
    call.jobs.trigger(name_of(call), Kind<Json, Json>{job.kind}, job.args, options);
  });
  return get_trigger(call);
}

Answer delete_trigger(Call& call) {
  if (!call.jobs.remove_trigger(name_of(call))) throw no_such_trigger(call);
  return Response{.status = 204};
}

Answer run_trigger(Call& call) { return accepted(call, call.jobs.run_trigger(name_of(call))); }

Answer preview_schedule(Call& call) {
  const std::string text{call.target.param("schedule")};
  require(text, "schedule");
  const auto count = static_cast<std::size_t>(read_count(call.target, "count", 5, 100));
  const Instant now = call.jobs.runtime().clock()->now();
  const Schedule schedule = reading([&] {
                              return call.jobs.parse_schedule(text, std::string{call.target.param("zone")});
                            }).starting(now);
  std::vector<Instant> firings;
  while (firings.size() < count) {
    const std::optional<Instant> next = schedule.next(firings.empty() ? now : firings.back());
    if (!next) break;
    firings.push_back(*next);
  }
  return json_response(json_object([&](JsonWriter& out) {
    out("schedule", schedule.text())("description", schedule.describe())("zone", schedule.zone())("next",
                                                                                                  firings);
  }));
}

Answer post_event(Call& call) {
  const std::int64_t reached = call.jobs.emit(name_of(call), take_json(call.request));
  return json_response(json_object([&](JsonWriter& out) { out("reached", reached); }));
}

Answer list_flags(Call& call) {
  return json_response(json_object([&](JsonWriter& out) { out("flags", call.jobs.flags()); }));
}

Answer put_flag(Call& call) {
  const Json body = take_json(call.request);
  if (!body.is_boolean()) throw InvalidArgument{"the body must be true or false"};
  const FlagInfo flag{name_of(call), body.get<bool>()};
  call.jobs.set_flag(flag.name, flag.set);
  return json_response(json_of(flag));
}

Answer list_pools(Call& call) {
  return json_response(json_object([&](JsonWriter& out) { out("pools", call.jobs.pools()); }));
}

PoolInfo find_pool(const Call& call) {
  std::vector<std::string> names;
  for (PoolInfo& pool : call.jobs.pools()) {
    if (pool.name == name_of(call)) return std::move(pool);
    names.push_back(std::move(pool.name));
  }
  throw NotFound{"there is no pool " + in_quotes(name_of(call)) + did_you_mean(name_of(call), names)};
}

Answer get_pool(Call& call) { return json_response(json_of(find_pool(call))); }

Answer put_pool(Call& call) {
  Json body = take_json(call.request);
  Fields fields{body, "a pool"};
  std::optional<int> limit;
  fields.read("limit", limit);
  Json* cluster = fields.find("cluster");
  fields.finish();
  if (limit && *limit < 1)
    throw InvalidArgument{R"("limit" must be 1 or more; to run nothing, pause the pool)"};
  if (cluster != nullptr) {
    ClusterLimits limits = find_pool(call).cluster;
    Fields cluster_fields{*cluster, "\"cluster\""};
    cluster_fields.read("concurrency", limits.concurrency);
    cluster_fields.read("rate", limits.rate);
    cluster_fields.read("period", limits.period);
    cluster_fields.finish();
    call.jobs.limit_pool(name_of(call), limits);
  }
  if (body.contains("limit")) call.jobs.resize_pool(name_of(call), limit);
  return get_pool(call);
}

/// Pauses or resumes what the path names, and shows it.
template <void (Scheduler::*Change)(std::string_view), Answer (*Show)(Call&)>
Answer change(Call& call) {
  (call.jobs.*Change)(name_of(call));
  return Show(call);
}

}  // namespace

std::span<const Route> control_routes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", "/api/v1/triggers", Role::viewer, list_triggers, "limit cursor"},
      {"GET", "/api/v1/triggers/{name}", Role::viewer, get_trigger},
      {"PUT", "/api/v1/triggers/{name}", Role::admin, put_trigger},
      {"DELETE", "/api/v1/triggers/{name}", Role::admin, delete_trigger},
      {"POST", "/api/v1/triggers/{name}/pause", Role::admin, change<&Scheduler::pause_trigger, get_trigger>},
      {"POST", "/api/v1/triggers/{name}/resume", Role::admin,
       change<&Scheduler::resume_trigger, get_trigger>},
      {"POST", "/api/v1/triggers/{name}/run", Role::admin, run_trigger},
      {"GET", "/api/v1/schedules/preview", Role::viewer, preview_schedule, "schedule zone count"},
      {"POST", "/api/v1/events/{name}", Role::admin, post_event},
      {"GET", "/api/v1/flags", Role::viewer, list_flags},
      {"PUT", "/api/v1/flags/{name}", Role::admin, put_flag},
      {"GET", "/api/v1/pools", Role::viewer, list_pools},
      {"PUT", "/api/v1/pools/{name}", Role::admin, put_pool},
      {"POST", "/api/v1/pools/{name}/pause", Role::admin, change<&Scheduler::pause_pool, get_pool>},
      {"POST", "/api/v1/pools/{name}/resume", Role::admin, change<&Scheduler::resume_pool, get_pool>},
  });
  return routes;
}

}  // namespace taskwell::http
