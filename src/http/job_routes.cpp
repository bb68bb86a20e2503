#include <algorithm>
#include <array>

#include "http/enqueue.hpp"
#include "http/feed.hpp"
#include "http/input.hpp"
#include "http/views.hpp"
#include "http/waits.hpp"

namespace taskwell::http {
namespace {

constexpr int max_page = 1000;
constexpr std::size_t max_watched = 200;

/// The id in the path.
JobId id_of(const Call& call) {
  const std::optional<JobId> id = JobId::parse(call.arguments.front());
  if (!id) throw no_such_job(call.arguments.front());
  return *id;
}

/// The same, once it is known that the caller may touch that job.
JobId permitted_id(const Call& call) {
  return call.by_user() ? visible_job(call, id_of(call)).id : id_of(call);
}

Answer get_job(Call& call) {
  const JobId id = id_of(call);
  return call.services.waits().answer(call, id, [id](const Call& asking) {
    const JobInfo job = visible_job(asking, id);
    return Waits::Sample{json_response(to_json(job)), has_ended(job.state)};
  });
}

Response page_response(const Call& call, JobPage page) {
  if (call.by_user()) {
    std::erase_if(page.jobs, [&](const JobSummary& job) { return job.owner != call.caller.name; });
    for (JobSummary& job : page.jobs) hide_other_jobs(job);
  }
  return json_response(to_json(page));
}

Answer list_jobs(Call& call) {
  const Target& query = call.target;
  if (const std::vector<JobId> ids = read_ids(query, "ids", max_page); !ids.empty()) {
    return page_response(call, {.jobs = call.jobs.summaries(ids)});
  }
  JobFilter filter{.kind = std::string{query.param("kind")},
                   .pool = std::string{query.param("pool")},
                   .search = std::string{trim(query.param("q"))},
                   .owner = call.by_user() ? call.caller.name : std::string{query.param("owner")},
                   .trigger = std::string{query.param("trigger")},
                   .workflow = read_id(query.param("workflow"), "workflow"),
                   .limit = read_count(query, "limit", JobFilter{}.limit, max_page),
                   .cursor = read_id(query.param("cursor"), "cursor")};
  if (!query.param("state").empty()) filter.state = parse_job_state(query.param("state"));
  return page_response(call, call.jobs.list(filter));
}

[[noreturn]] void wrong_state(const JobInfo& job, std::string_view rule) {
  throw Conflict{"job " + job.id.str() + " is in the state " + in_quotes(to_string(job.state)) + "; " +
                 std::string{rule}};
}

Answer cancel_job(Call& call) {
  const JobId id = permitted_id(call);
  const bool asked = call.jobs.cancel(id);
  const JobInfo job = visible_job(call, id);
  if (!asked && job.state != JobState::cancelled) wrong_state(job, "it is too late to cancel it");
  return json_response(to_json(job));
}

Answer retry_job(Call& call) {
  const JobId id = id_of(call);
  if (!call.jobs.retry(id)) wrong_state(call.jobs.get(id), "only a failed or cancelled job can be retried");
  return json_response(to_json(call.jobs.get(id)));
}

Answer run_job(Call& call) {
  const JobId id = id_of(call);
  if (!call.jobs.run_now(id)) wrong_state(call.jobs.get(id), "only a waiting job can be run early");
  return json_response(to_json(call.jobs.get(id)));
}

Answer delete_job(Call& call) {
  if (!call.jobs.remove(id_of(call))) throw no_such_job(call.arguments.front());
  return Response{.status = 204};
}

struct Selection {
  std::optional<std::vector<JobId>> ids;
  JobFilter filter;
};

Selection read_selection(Call& call) {
  Json body = take_json(call.request);
  Fields fields{body, "a selection of jobs"};
  Selection selection;
  JobFilter& filter = selection.filter;
  std::string state;
  bool all = false;
  fields.read("ids", selection.ids);
  fields.read("state", state);
  fields.read("kind", filter.kind);
  fields.read("pool", filter.pool);
  fields.read("q", filter.search);
  fields.read("owner", filter.owner);
  fields.read("trigger", filter.trigger);
  fields.read("workflow", filter.workflow);
  fields.read("all", all);
  fields.finish();
  filter.search = std::string{trim(filter.search)};
  if (!state.empty()) filter.state = parse_job_state(state);
  const bool filtered =
      filter.workflow ||
      !(state + filter.kind + filter.pool + filter.search + filter.owner + filter.trigger).empty();
  if (selection.ids.has_value() == (filtered || all)) {
    throw InvalidArgument{R"(select jobs with either "ids", or a filter such as "state", or "all": true)"};
  }
  if (selection.ids && selection.ids->size() > max_page) throw LimitExceeded{R"("ids" may have 1,000 ids)"};
  return selection;
}

template <bool (Scheduler::*One)(JobId), std::int64_t (Scheduler::*All)(const JobFilter&)>
Answer change_many(Call& call) {
  Selection selection = read_selection(call);
  const auto change = [&](JobId id) {
    try {
      return (call.jobs.*One)(id);
    } catch (const NotFound&) {
      return false;
    } catch (const Conflict&) {
      return false;
    }
  };
  std::int64_t count = 0;
  if (auto& ids = selection.ids) {
    // Newest first, so that a dependant goes before the job that it needs.
    std::sort(ids->rbegin(), ids->rend());
    count = std::count_if(ids->begin(), std::unique(ids->begin(), ids->end()), change);
  } else {
    count = (call.jobs.*All)(selection.filter);
  }
  return json_response(json_object([&](JsonWriter& out) { out("count", count); }));
}

LogCursor read_log_cursor(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> parts = split(text, '-');
  const auto attempt = parts.size() == 2 ? parse_count(parts[0]) : std::nullopt;
  const auto offset = parts.size() == 2 ? parse_count(parts[1]) : std::nullopt;
  if (!attempt || !offset || *attempt > std::numeric_limits<int>::max()) {
    throw InvalidArgument{R"("cursor" must be the Taskwell-Log-Cursor header of an earlier answer)"};
  }
  return {static_cast<int>(*attempt), *offset};
}

Answer get_log(Call& call) {
  LogCursor cursor = read_log_cursor(call.target.param("cursor"));
  Response response = data_response("text/plain; charset=utf-8", call.jobs.log(permitted_id(call), cursor));
  response.headers.emplace_back("Taskwell-Log-Cursor",
                                std::to_string(cursor.attempt) + "-" + std::to_string(cursor.offset));
  return response;
}

OutputFile find_file(const JobInfo& job, const std::string& name) {
  std::vector<std::string> names;
  for (const OutputFile& file : job.files) {
    if (file.name == name) return file;
    names.push_back(file.name);
  }
  throw NotFound{"job " + job.id.str() + " has no file " + in_quotes(name) +
                 (has_ended(job.state) ? did_you_mean(name, names) : "; files appear when it has succeeded")};
}

Answer get_file(Call& call) {
  const JobInfo job = visible_job(call, id_of(call));
  const OutputFile file = find_file(job, call.arguments.back());
  std::error_code missing;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file.path, missing));
  if (missing)
    throw Gone{in_quotes(file.name) + " is not in this node's folder of files: " + missing.message()};

  const std::string etag =
      '"' + job.id.str() + "-" + std::to_string(job.created_at.time_since_epoch().count()) + '"';
  const std::string_view condition = call.request.header("If-Range");
  std::optional<ByteRange> range;
  if (condition.empty() || condition == etag) range = parse_range(call.request.header("Range"), size);
  if (range && range->length == 0) {
    Response refusal = problem_response(416, "the file has " + std::to_string(size) + " bytes");
    refusal.headers.emplace_back("Content-Range", "bytes */" + std::to_string(size));
    return refusal;
  }
  // Always a download: a job's file could be a page with scripts.
  Response response = data_response("application/octet-stream", {}, range ? 206 : 200);
  response.headers.emplace_back("Content-Disposition",
                                "attachment; filename*=UTF-8''" + url_encode(file.name));
  response.headers.emplace_back("Accept-Ranges", "bytes");
  response.headers.emplace_back("ETag", etag);
  response.file = FilePart{file.path, range ? range->offset : 0, range ? range->length : size};
  if (range) {
    response.headers.emplace_back("Content-Range", "bytes " + std::to_string(range->offset) + "-" +
                                                       std::to_string(range->offset + range->length - 1) +
                                                       "/" + std::to_string(size));
  }
  return response;
}

Answer get_workflow(Call& call) {
  WorkflowInfo workflow = call.jobs.workflow(permitted_id(call));
  if (call.by_user()) {
    std::erase_if(workflow.steps,
                  [&](const WorkflowStep& step) { return step.job.owner != call.caller.name; });
    for (WorkflowStep& step : workflow.steps) hide_other_jobs(step.job);
  }
  return json_response(json_of(workflow));
}

Answer get_stream(Call& call) {
  const std::string_view feed = call.target.param("feed");
  if (!feed.empty() && feed != "true" && feed != "false")
    throw InvalidArgument{R"("feed" must be true or false)"};
  Response response = data_response("text/event-stream");
  response.headers.emplace_back("X-Accel-Buffering", "no");
  response.stream = call.services.feed().subscribe({.owner = call.by_user() ? call.caller.name : "",
                                                    .feed = feed != "false",
                                                    .watched = read_ids(call.target, "watch", max_watched)});
  return response;
}

}  // namespace

std::span<const Route> job_routes() {
  static constexpr auto routes = std::to_array<Route>({
      {"POST", "/api/v1/jobs", Role::user, post_jobs},
      {"GET", "/api/v1/jobs", Role::user, list_jobs,
       "state kind pool q owner trigger workflow limit cursor ids"},
      {"GET", "/api/v1/jobs/{id}", Role::user, get_job},
      {"DELETE", "/api/v1/jobs/{id}", Role::admin, delete_job},
      {"POST", "/api/v1/jobs/cancel", Role::admin, change_many<&Scheduler::cancel, &Scheduler::cancel_all>},
      {"POST", "/api/v1/jobs/retry", Role::admin, change_many<&Scheduler::retry, &Scheduler::retry_all>},
      {"POST", "/api/v1/jobs/delete", Role::admin, change_many<&Scheduler::remove, &Scheduler::remove_all>},
      {"POST", "/api/v1/jobs/{id}/cancel", Role::user, cancel_job},
      {"POST", "/api/v1/jobs/{id}/retry", Role::admin, retry_job},
      {"POST", "/api/v1/jobs/{id}/run", Role::admin, run_job},
      {"GET", "/api/v1/jobs/{id}/log", Role::user, get_log, "cursor"},
      {"GET", "/api/v1/jobs/{id}/files/{name}", Role::user, get_file},
      {"POST", "/api/v1/workflows", Role::admin, post_workflow},
      {"GET", "/api/v1/workflows/{id}", Role::user, get_workflow},
      {"GET", "/api/v1/stream", Role::user, get_stream, "watch feed"},
  });
  return routes;
}

}  // namespace taskwell::http
