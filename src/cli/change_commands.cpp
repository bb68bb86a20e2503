#include <algorithm>

#include <taskwell/http/json.hpp>
#include <taskwell/instant.hpp>

#include "cli/input.hpp"
#include "cli/store.hpp"
#include "cli/terminal.hpp"
#include "cli/views.hpp"
#include "cli/waiting.hpp"

namespace taskwell::cli {
namespace {

Json json_option(std::string_view option, std::string_view text) {
  return read_option(option, [text] { return detail::read_json(text); });
}

/// The value of `NAME=text`. The kind's example gives its type; without one, text that JSON would write
/// the same way, such as `7` but not `007`, is JSON.
Json typed_value(const std::string& name, const std::string& text, const Json& example) {
  if (example.is_object() && example.contains(name) && !example[name].is_null()) {
    if (example[name].is_string()) return text;
    if (!Json::accept(text)) {
      throw InvalidArgument{"the argument " + in_quotes(name) + " must be like " + example[name].dump() +
                            ", not " + in_quotes(text)};
    }
    return json_option("the argument " + in_quotes(name), text);
  }
  Json value = Json::parse(text, nullptr, false);
  return !value.is_discarded() && !value.is_string() && value.dump() == text ? value : Json(text);
}

Json arguments_of(const EnqueueOptions& options, const Json& example) {
  Json args = options.args.empty() ? Json::object() : json_option("--args", options.args);
  for (const std::string& assignment : options.assignments) {
    if (!args.is_object()) throw InvalidArgument{"--args must be an object when other arguments are given"};
    const std::size_t equals = assignment.find('=');
    if (trim(assignment).starts_with('{')) {
      args.update(json_option("the arguments", assignment));
    } else if (equals == 0 || equals == std::string::npos) {
      throw InvalidArgument{"an argument is NAME=VALUE, not " + in_quotes(assignment)};
    } else {
      const std::string name = assignment.substr(0, equals);
      args[name] = typed_value(name, assignment.substr(equals + 1), example);
    }
  }
  return args;
}

JobOptions job_options(const EnqueueOptions& options) {
  JobOptions job{.name = options.name,
                 .pool = options.pool,
                 .priority = options.priority,
                 .event = options.event,
                 .unique_key = options.unique_key,
                 .max_attempts = options.max_attempts,
                 .triggered_by = "taskwell enqueue by " + command::Account::current().name};
  if (!options.at.empty()) job.at = read_option("--at", [&] { return parse_instant(options.at); });
  if (!options.delay.empty()) job.delay = duration_option("--delay", options.delay);
  if (!options.timeout.empty()) job.timeout = duration_option("--timeout", options.timeout);
  for (const std::string& id : options.after) job.after.emplace_back(parse_id(id));
  return job;
}

/// The kind that a job is for. Refuses one that looks like a slip: servers have used the store, and none has
/// declared it.
KindInfo kind_for(const Scheduler& jobs, const EnqueueOptions& options) {
  std::vector<std::string> declared;
  for (const KindInfo& kind : jobs.kinds()) {
    if (!kind.declared) continue;
    if (kind.name == options.kind) return kind;
    declared.push_back(kind.name);
  }
  if (declared.empty() || options.force) return {.name = options.kind};
  const std::string near = did_you_mean(options.kind, declared);
  throw InvalidArgument{"no server has declared the kind " + in_quotes(options.kind) +
                        (near.empty() ? "; --force adds the job anyway" : near)};
}

/// Applies `change` to a job, and shows the job.
int change_job(const Common& common, const std::string& id, bool (Scheduler::*change)(JobId),
               const char* refusal) {
  const JobId wanted = parse_id(id);
  Store store{common};
  const bool changed = (store.jobs.*change)(wanted);
  const JobInfo job = store.jobs.get(wanted);
  if (!changed) throw Conflict{refusal + status_line(job)};
  common.json ? print_json(http::to_json(job)) : print_line(status_line(job));
  return exit_done;
}

[[noreturn]] void refuse_name(const Scheduler& jobs, const std::string& name) {
  std::vector<std::string> names;
  for (const TriggerInfo& trigger : jobs.triggers()) names.push_back(trigger.name);
  for (const PoolInfo& pool : jobs.pools()) names.push_back(pool.name);
  throw NotFound{"there is no trigger or pool " + in_quotes(name) + did_you_mean(name, names)};
}

}  // namespace

int enqueue(const Common& common, const EnqueueOptions& options) {
  const JobOptions settings = job_options(options);
  // Bad input is refused before a store is made.
  (void)arguments_of(options, nullptr);
  Store store{common, true};
  const KindInfo kind = kind_for(store.jobs, options);
  const Json example = Json::parse(kind.example, nullptr, false);
  const Json args = arguments_of(options, example);
  // The defaults themselves are filled in when the job runs, from the file as it is then.
  if (example.is_object() && !options.force) (void)command::with_defaults(example, args);
  const JobId id = store.jobs.enqueue(Kind<Json, Json>{options.kind}, args, settings);
  if (!common.json) print_line(id.str());
  if (kind.nodes == 0) tell("no running server has " + in_quotes(kind.name) + "; the job waits for one");
  if (options.wait) wait_with_progress(store.jobs, id);
  const JobInfo job = store.jobs.get(id);
  if (common.json) print_json(http::to_json(job));
  if (!options.wait) return exit_done;
  tell(status_line(job));
  return job.state == JobState::succeeded ? exit_done : exit_failed;
}

int cancel(const Common& common, const std::string& id) {
  return change_job(common, id, &Scheduler::cancel, "there is nothing to cancel: ");
}

int retry(const Common& common, const std::string& id) {
  return change_job(common, id, &Scheduler::retry, "only a failed or cancelled job can be retried: ");
}

int emit(const Common& common, const std::string& event, const std::string& payload) {
  const Json value = payload.empty() ? Json() : json_option("the payload", payload);
  const std::int64_t reached = Store{common}.jobs.emit(event, value);
  if (common.json) {
    print_json(Json{{"reached", reached}}.dump());
  } else {
    print_line("jobs and triggers that " + in_quotes(event) + " reached: " + std::to_string(reached));
  }
  return exit_done;
}

int set_paused(const Common& common, const PauseOptions& options, bool paused) {
  Store store{common};
  Scheduler& jobs = store.jobs;
  const std::string& name = options.name;
  const bool is_trigger = !options.pool && jobs.find_trigger(name);
  if (is_trigger) {
    paused ? jobs.pause_trigger(name) : jobs.resume_trigger(name);
  } else if (options.pool || std::ranges::count(jobs.pools(), name, &PoolInfo::name) > 0) {
    paused ? jobs.pause_pool(name) : jobs.resume_pool(name);
  } else {
    refuse_name(jobs, name);
  }
  const std::string type = is_trigger ? "trigger" : "pool";
  if (common.json) {
    print_json(Json{{"name", name}, {"type", type}, {"paused", paused}}.dump());
  } else {
    print_line((paused ? "paused the " : "resumed the ") + type + " " + name);
  }
  return exit_done;
}

}  // namespace taskwell::cli
