#include "command/deployment.hpp"

#include <unistd.h>

#include <array>

#include <taskwell/scheduler.hpp>

#include "command/job_inputs.hpp"
#include "command/linux.hpp"
#include "command/runner.hpp"

namespace taskwell::command {
namespace {

using AnyKind = Kind<Json, Json>;

/// The handler of a command in a jobs file.
struct CommandHandler {
  const Scheduler& jobs;
  std::shared_ptr<Runner> runner;
  Command command;
  Json declared_args = Json::object();
  /// Set for a step.
  std::optional<std::set<std::string>> earlier_steps{};
  /// It reads the failed job's last output on its standard input.
  bool is_alert = false;

  Json operator()(Context& ctx, const Json& args) const {
    Inputs inputs{.args = with_defaults(declared_args, args), .origin = ctx.origin()};
    if (earlier_steps) add_workflow_inputs(jobs, ctx.job_id(), *earlier_steps, inputs);
    if (!inputs.origin.source) return runner->run(ctx, command, inputs);
    Command informed = command;
    informed.env.merge(source_variables(jobs, inputs.origin.source));
    if (is_alert) informed.input = informed.env["TASKWELL_SOURCE_OUTPUT"];
    return runner->run(ctx, informed, inputs);
  }
};

/// The description, form and check of the arguments that all of a job's kinds share.
KindOptions<Json> options_of(const Json& declared_args, std::string description) {
  return {.check = [declared_args](const Json& args) { (void)with_defaults(declared_args, args); },
          .description = std::move(description),
          .example = declared_args};
}

void declare_command(Scheduler& jobs, const CommandKind& kind, CommandHandler handler,
                     std::string description) {
  KindOptions<Json> options = options_of(handler.declared_args, std::move(description));
  options.pool = kind.pool;
  options.priority = kind.priority;
  options.timeout = kind.timeout;
  options.max_attempts = kind.max_attempts;
  options.backoff = kind.backoff;
  jobs.handle(AnyKind{kind.name}, std::move(handler), command_options(std::move(options)));
}

/// Each machine has its own, since each boots by itself.
std::string boot_trigger(const JobDefinition& job) {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return job.name + ".boot." + host.data();
}

/// The unique key that marks a job's run for this boot. The last runs of a trigger are never pruned.
std::string boot_key(const JobDefinition& job) { return "boot " + boot_identity() + " " + job.name; }

}  // namespace

Deployment::Deployment(Scheduler& jobs)
    : jobs_(jobs), runner_(std::make_shared<Runner>(jobs.options().max_payload)) {}

void Deployment::apply(const JobsFile& file) {
  Names kept;
  const auto keep = [&](std::set<std::string> Names::* names, const std::string& name) {
    (kept.*names).insert(name);
    (declared_.*names).insert(name);
  };
  declare_pools(file);
  for (const JobDefinition& job : file.jobs) {
    keep(&Names::kinds, job.name);
    for (const StepDefinition& step : job.steps) keep(&Names::steps, step.kind.name);
    if (job.steps.empty()) {
      declare_command(jobs_, job.kind, {jobs_, runner_, job.kind.command, job.args}, job.description);
    } else {
      declare_workflow(job);
    }
    if (job.on_failure) {
      keep(&Names::kinds, job.on_failure->name);
      keep(&Names::triggers, job.on_failure->name);
      declare_command(
          jobs_, *job.on_failure,
          {.jobs = jobs_, .runner = runner_, .command = job.on_failure->command, .is_alert = true},
          "Runs when " + job.name + " has failed");
    }
    if (job.trigger) keep(&Names::triggers, job.name);
    if (job.run_on_boot) keep(&Names::triggers, boot_trigger(job));
  }
  for (const JobDefinition& job : file.jobs) declare_triggers(job);
  withdraw_the_rest(kept);
}

void Deployment::declare_pools(const JobsFile& file) {
  std::map<std::string, std::size_t> limits = file.pools;
  limits.emplace(default_pool, default_pool_limit);
  for (const auto& [name, limit] : limits) {
    if (const std::optional<Pool> pool = jobs_.runtime().find_pool(name)) {
      pool->resize(limit);
    } else {
      jobs_.runtime().pool(name, {.limit = limit});
    }
  }
}

void Deployment::declare_workflow(const JobDefinition& job) {
  for (const StepDefinition& step : job.steps) {
    declare_command(jobs_, step.kind,
                    {jobs_, runner_, step.kind.command, job.args, steps_before(step, job.steps)},
                    "A step of " + job.name);
  }
  const auto plan = [job](const Json& given) {
    const Json args = with_defaults(job.args, given);
    Workflow workflow{job.name};
    for (const StepDefinition& step : job.steps) {
      workflow.step(step.name, AnyKind{step.kind.name}, args, step.after, {.priority = step.kind.priority});
    }
    return workflow;
  };
  KindOptions<Json> options = options_of(job.args, job.description);
  options.priority = job.kind.priority;
  options.check = command_options(options).check;
  jobs_.handle_workflow(Kind<Json, void>{job.name}, plan, std::move(options));
}

void Deployment::declare_triggers(const JobDefinition& job) {
  if (job.trigger) jobs_.trigger(job.name, AnyKind{job.name}, job.args, *job.trigger);
  if (job.on_failure) {
    jobs_.trigger(job.on_failure->name, AnyKind{job.on_failure->name}, Json::object(),
                  {.on_failure = {job.name}, .while_declared = true});
  }
  if (job.run_on_boot) {
    jobs_.trigger(boot_trigger(job), AnyKind{job.name}, job.args,
                  {.while_declared = true,
                   .job = {.name = job.name,
                           .priority = job.kind.priority,
                           .unique_key = boot_key(job),
                           .triggered_by = "boot"}});
  }
}

void Deployment::start_boot_jobs(const JobsFile& file) {
  for (const JobDefinition& job : file.jobs) {
    if (job.run_on_boot && !jobs_.find_by_key(boot_key(job))) jobs_.run_trigger(boot_trigger(job));
  }
}

void Deployment::withdraw_the_rest(const Names& kept) {
  for (const std::string& name : declared_.triggers) {
    if (!kept.triggers.contains(name)) jobs_.withdraw_trigger(name);
  }
  Names still = kept;
  if (declared_.steps != kept.steps) {
    // A workflow that has begun keeps the steps that it began with.
    for (const KindInfo& kind : jobs_.kinds()) {
      if (declared_.steps.contains(kind.name) && kind.counts.unfinished() > 0) still.steps.insert(kind.name);
    }
  }
  for (const auto* names : {&declared_.kinds, &declared_.steps}) {
    for (const std::string& name : *names) {
      if (!still.kinds.contains(name) && !still.steps.contains(name)) jobs_.unhandle(name);
    }
  }
  declared_ = std::move(still);
}

void Deployment::kill_all() const { runner_->kill_all(); }

}  // namespace taskwell::command
