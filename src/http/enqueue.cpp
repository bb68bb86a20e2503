#include "http/enqueue.hpp"

#include <algorithm>
#include <array>

#include "http/digest.hpp"
#include "http/input.hpp"
#include "http/views.hpp"
#include "http/waits.hpp"

namespace taskwell::http {
namespace {

constexpr std::size_t max_jobs = 100'000;
constexpr std::size_t max_key = 255;

/// The rest would let a user jump the queue, lift the kind's limits or listen to others' events.
void check_user_fields(const Json& job) {
  constexpr std::array<std::string_view, 8> allowed{"kind",  "args",  "name",       "at",
                                                    "delay", "after", "unique_key", "on_duplicate"};
  for (const auto& [name, value] : job.get_ref<const Json::object_t&>()) {
    if (std::find(allowed.begin(), allowed.end(), name) == allowed.end() && !value.is_null()) {
      throw Problem{403, "only an operator may set " + in_quotes(name)};
    }
  }
}

void check_user_request(const Call& call, const JobRequest& request) {
  const std::vector<std::string>& kinds = call.caller.kinds;
  if (std::find(kinds.begin(), kinds.end(), request.kind) == kinds.end()) {
    throw Problem{403, "you may not start " + in_quotes(request.kind) + did_you_mean(request.kind, kinds)};
  }
  for (const Prerequisite& edge : request.options.after) static_cast<void>(visible_job(call, edge.job));
}

void sign(const Call& call, JobOptions& options) {
  if (call.by_user()) options.owner = call.caller.name;
  options.triggered_by = call.caller.name.empty() ? "HTTP request" : call.caller.name;
}

/// Reads all but `after`.
JobRequest read_request(Fields& fields) {
  JobRequest request;
  fields.read("kind", request.kind);
  fields.read("args", request.args);
  request.options = read_job_options(fields);
  return request;
}

JobRequest read_job(const Call& call, Json& json) {
  Fields fields{json, "a job"};
  JobRequest request = read_request(fields);
  request.options.after = read_prerequisites(fields);
  fields.finish();
  require(request.kind, "kind");
  if (call.by_user()) {
    check_user_fields(json);
    check_user_request(call, request);
  }
  sign(call, request.options);
  call.jobs.validate(request.kind, request.args);
  return request;
}

void read_step(const Call& call, Json& json, Workflow& workflow) {
  Fields fields{json, "a step"};
  const JobRequest step = read_request(fields);
  std::vector<StepPrerequisite> after = read_step_prerequisites(fields);
  fields.finish();
  require(step.options.name, "name");
  require(step.kind, "kind");
  call.jobs.validate(step.kind, step.args);
  workflow.step(step.options.name, Kind<Json, Json>{step.kind}, step.args, std::move(after), step.options);
}

/// Calls `read` with each item of an array, and names the one that is wrong.
template <class Read>
void read_each(Json& items, std::string_view noun, const Read& read) {
  if (items.size() > max_jobs) {
    throw LimitExceeded{"a request may have 100,000 " + std::string{noun} + "s, not " +
                        std::to_string(items.size())};
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    reading([&] { return std::string{noun} + " " + std::to_string(i + 1) + ": "; }, [&] { read(items[i]); });
    items[i] = nullptr;
  }
}

/// Each caller has keys of their own. The order of members and the spacing of a body do not matter.
Idempotency idempotency_of(const Call& call, const Json& body) {
  const std::string_view key = call.request.header("Idempotency-Key");
  if (key.empty()) return {};
  if (key.size() > max_key) throw InvalidArgument{"an Idempotency-Key may have 255 bytes"};
  const std::string caller = (call.by_user() ? "user " : "admin ") + call.caller.name;
  return {.key = digest(caller) + digest(key), .fingerprint = digest(call.target.path.back() + body.dump())};
}

template <class Store>
auto store_once(const Idempotency& once, const Store& store) {
  try {
    return reading(store);
  } catch (const Conflict&) {
    if (once.key.empty()) throw;
    throw Problem{422, "this Idempotency-Key was already used with a different body"};
  }
}

/// Holds no thread while the store commits, so that any number of requests can share one commit.
void store_in_background(Call& call, const JobRequest& request) {
  const auto stored = reading(
      [&] { return call.jobs.enqueue_async(Kind<Json, Json>{request.kind}, request.args, request.options); });
  stored.on_complete([waiting = call.shared_from_this()](const Future<Job<Json>>& job) mutable {
    Services& services = waiting->services;
    services.resume(std::move(waiting), [job](Call& resumed) {
      return accepted(resumed, reading([&] { return job.get().id(); }));
    });
  });
}

Response accepted_response(const Call& call, JobId id, std::string json) {
  std::string location{call.request.header("X-Forwarded-Prefix")};
  if (location.ends_with('/')) location.pop_back();
  location += call.services.options().prefix + "/api/v1/jobs/" + id.str();
  Response response = json_response(std::move(json), 202);
  response.headers.emplace_back("Location", std::move(location));
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

NotFound no_such_job(std::string_view id) { return NotFound{"there is no job " + in_quotes(id)}; }

JobInfo visible_job(const Call& call, JobId id) {
  if (!call.by_user()) return call.jobs.get(id);
  std::optional<JobInfo> job = call.jobs.find(id);
  if (!job || job->owner != call.caller.name) throw no_such_job(id.str());
  // The other end of an edge may be someone else's.
  hide_other_jobs(*job);
  job->dependants.clear();
  for (JobEdge& edge : job->prerequisites) {
    edge.kind.clear();
    edge.name.clear();
  }
  return std::move(*job);
}

Answer accepted(Call& call, JobId id) {
  const auto describe = [id](const Call& asking) {
    const JobInfo job = visible_job(asking, id);
    return Waits::Sample{accepted_response(asking, id, to_json(job)), has_ended(job.state)};
  };
  try {
    return call.services.waits().answer(call, id, describe);
  } catch (const Error&) {
    // The job was stored, and a client that heard otherwise would send it again.
    return accepted_response(call, id, json_object([&](JsonWriter& out) { out("id", id); }));
  }
}

Answer post_jobs(Call& call) {
  if (const std::size_t payload = call.jobs.options().max_payload;
      call.by_user() && call.request.body.size() / 2 > payload) {
    return body_too_large(2 * payload);
  }
  Json body = take_json(call.request);
  const Idempotency once = idempotency_of(call, body);
  const bool many = body.is_array();
  std::vector<JobRequest> requests;
  if (many) {
    requests.reserve(std::min(body.size(), max_jobs));
    read_each(body, "job", [&](Json& job) { requests.push_back(read_job(call, job)); });
  } else {
    requests.push_back(reading([&] { return read_job(call, body); }));
  }
  if (!many && once.key.empty()) {
    store_in_background(call, requests.front());
    return std::nullopt;
  }
  const std::vector<JobId> ids = store_once(once, [&] { return call.jobs.enqueue_all(requests, once); });
  if (!many) return accepted(call, ids.front());
  return json_response(json_object([&](JsonWriter& out) { out("ids", ids); }), 202);
}

Answer post_workflow(Call& call) {
  Json body = take_json(call.request);
  const Idempotency once = idempotency_of(call, body);
  Fields fields{body, "a workflow"};
  Json* steps = fields.find("steps");
  JobOptions options = read_job_options(fields);
  options.after = read_prerequisites(fields);
  fields.finish();
  if (steps == nullptr || !steps->is_array())
    throw InvalidArgument{"\"steps\" must be an array of jobs with names"};
  sign(call, options);
  Workflow workflow{options.name};
  read_each(*steps, "step", [&](Json& step) { read_step(call, step, workflow); });
  return accepted(call, store_once(once, [&] { return call.jobs.enqueue(workflow, options, once).id(); }));
}

}  // namespace taskwell::http
