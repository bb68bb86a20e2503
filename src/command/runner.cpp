#include "command/runner.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <taskwell/context.hpp>
#include <taskwell/detail/codec.hpp>
#include <taskwell/jobs/failure.hpp>
#include <taskwell/text.hpp>

#include "command/guard.hpp"
#include "command/linux.hpp"
#include "command/output.hpp"
#include "command/process.hpp"

namespace taskwell::command {
namespace {

/// Removes a file, if there is one, when the scope ends.
struct ScratchFile {
  explicit ScratchFile(std::filesystem::path where) : path(std::move(where)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path.c_str()); }

  std::filesystem::path path;
};

/// Throws InvalidArgument when the file is too large, or holds something other than JSON.
std::optional<Json> read_result(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_system_error("read $TASKWELL_RESULT", errno);
  const std::string text = read_all(file.get(), limit, "the result in $TASKWELL_RESULT");
  if (trim(text).empty()) return std::nullopt;
  try {
    return detail::read_json(text);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument{"$TASKWELL_RESULT must hold JSON, not " + in_quotes(trim(text)) + ": " +
                          error.what()};
  }
}

std::string describe(const Exit& exit) {
  if (exit.signal != 0) return "killed by signal " + signal_name(exit.signal);
  const char* const hint = exit.status == 127   ? " (command not found)"
                           : exit.status == 126 ? " (not executable)"
                                                : "";
  return "exit status " + std::to_string(exit.status) + hint;
}

/// The job's result; throws when the job has failed.
Json conclude(const Exit& exit, const std::filesystem::path& result_file, std::size_t limit) {
  const bool failed = exit.status != 0 || exit.signal != 0;
  Json result =
      exit.signal != 0 ? Json{{"signal", signal_name(exit.signal)}} : Json{{"exit_status", exit.status}};
  try {
    if (std::optional<Json> written = read_result(result_file, limit)) result = std::move(*written);
  } catch (const InvalidArgument& error) {
    // A command that was cut short may have written half of it.
    if (!failed && !exit.stopped) throw FailureWithResult{error.what(), result.dump()};
  }
  if (failed && !exit.stopped) throw FailureWithResult{describe(exit), result.dump()};
  return result;
}

/// Runs the child with its output and progress going to `ctx`.
Exit watch(Context& ctx, const Command& command, Launch launch) {
  const std::stop_token stop = ctx.stop_token();
  OutputReader output{[&ctx](std::string_view lines) { ctx.log(std::string{lines} + '\n'); },
                      [&](const ProgressLine& progress) {
                        // Late in a stop these calls throw, which would cut the command's own grace short.
                        if (stop.stop_requested()) return;
                        if (progress.total) ctx.set_total(*progress.total);
                        ctx.set_done(progress.done, progress.item);
                      }};
  const Exit exit = run_process(std::move(launch), {.grace = command.grace,
                                                    .keep_background = command.keep_background,
                                                    .stop = stop,
                                                    .on_output = [&](std::string_view piece) {
                                                      if (!stop.stop_requested()) ctx.heartbeat();
                                                      output.add(piece);
                                                    }});
  output.finish();
  if (exit.left_processes) {
    ctx.log("taskwell: ended the processes that the command left running; keep_background would spare them");
  }
  if (exit.stopped) {
    ctx.log("taskwell: stopped; " + describe(exit));
  } else {
    ctx.complete();
  }
  return exit;
}

}  // namespace

void check_command(const Command& command) {
  if (command.argv.empty() || command.argv.front().empty()) throw InvalidArgument{"the command is empty"};
  const auto check = [](const std::string& what, std::string_view text) {
    if (text.find('\0') != std::string_view::npos) throw InvalidArgument{what + " has a NUL character"};
    if (text.size() > longest_value) throw LimitExceeded{what + " is longer than the limit of 100 KiB"};
  };
  for (const std::string& argument : command.argv) check("the command", argument);
  check("the folder", command.folder.native());
  for (const auto& [name, value] : command.env) {
    if (name.empty() || name.find('=') != std::string::npos) {
      throw InvalidArgument{in_quotes(name) + " cannot be the name of a variable"};
    }
    check("the variable " + in_quotes(name), name + value);
  }
}

KindOptions<Json> command_options(KindOptions<Json> options) {
  if (options.pool.text.empty()) options.pool.text = default_pool;
  if (!options.example) options.example = Json::object();
  options.run_once = true;
  options.check = [own = std::move(options.check)](const Json& args) {
    check_arguments(args);
    if (own) own(args);
  };
  return options;
}

Runner::Runner(std::size_t max_result) : max_result_(max_result) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view{*entry}.starts_with("TASKWELL_")) inherited_.emplace_back(*entry);
  }
}

Json Runner::run(Context& ctx, const Command& command, const Inputs& inputs) {
  GroupRecord record{working_guard()};
  Variables variables = variables_of(inputs);
  const ScratchFile result{record.file("-result.json")};
  variables["TASKWELL_RESULT"] = result.path;
  std::optional<ScratchFile> document;
  if (const std::string text = inputs_document(inputs); !text.empty()) {
    write_new_file(document.emplace(record.file("-inputs.json")).path, text, 0600);
    variables["TASKWELL_INPUTS"] = document->path;
  }
  if (ctx.in_job()) {
    variables["TASKWELL_JOB_ID"] = ctx.job_id().str();
    variables["TASKWELL_ATTEMPT"] = std::to_string(ctx.attempt());
  }
  variables.insert(command.env.begin(), command.env.end());
  if (!command.folder.empty()) variables.emplace("PWD", absolute(command.folder));

  const Descriptor input = command.input.empty() ? Descriptor{} : memory_file(command.input);
  Launch launch{
      .argv = command.argv, .folder = command.folder, .streams = {input.get(), -1, -1}, .record = &record};
  if (command.inherit_env) {
    for (const std::string& entry : inherited_) {
      if (!variables.contains(entry.substr(0, entry.find('=')))) launch.env.push_back(entry.c_str());
    }
  }
  for (auto& [name, value] : variables) launch.env.push_back(value.insert(0, name + '=').c_str());

  const Exit exit = watch(ctx, command, std::move(launch));
  record.set(0);
  return conclude(exit, result.path, max_result_);
}

void Runner::kill_all() {
  const std::scoped_lock lock{mutex_};
  if (guard_) guard_->kill_all();
}

std::shared_ptr<Guard> Runner::working_guard() {
  const std::scoped_lock lock{mutex_};
  if (!guard_ || !guard_->works()) guard_ = std::make_shared<Guard>();
  return guard_;
}

}  // namespace taskwell::command
