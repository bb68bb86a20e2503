#include <taskwell/command.hpp>
#include <taskwell/scheduler.hpp>

#include "command/runner.hpp"

namespace taskwell {
namespace {

command::Inputs inputs_of(const Context& ctx, Json args) {
  return {.args = std::move(args), .origin = ctx.in_job() ? ctx.origin() : JobOrigin{}};
}

}  // namespace

Command shell(std::string script) { return {.argv = {"/bin/sh", "-c", std::move(script)}}; }

Commands::Commands(Scheduler& jobs)
    : jobs_(&jobs), runner_(std::make_shared<command::Runner>(jobs.options().max_payload)) {
  if (!jobs.runtime().find_pool(command::default_pool)) {
    jobs.runtime().pool(command::default_pool, {.limit = command::default_pool_limit});
  }
}

void Commands::handle(std::string_view kind, Command command, KindOptions<Json> options) const {
  command::check_command(command);
  jobs_->handle(
      Kind<Json, Json>{kind},
      [runner = runner_, command = std::move(command)](Context& ctx, Json args) {
        return runner->run(ctx, command, inputs_of(ctx, std::move(args)));
      },
      command::command_options(std::move(options)));
}

Json Commands::run(Context& ctx, const Command& command, const Json& args) const {
  command::check_command(command);
  command::check_arguments(args);
  return runner_->run(ctx, command, inputs_of(ctx, args));
}

}  // namespace taskwell
