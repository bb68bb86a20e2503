#include <cstdlib>
#include <functional>

#include <CLI/CLI.hpp>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "command/problems.hpp"

namespace taskwell::cli {
namespace {

/// Reads the command line, and runs the command that it names.
class Program {
 public:
  Program() {
    if (const char* db = std::getenv("TASKWELL_DB"); db != nullptr && *db != '\0') common_.db = db;
    app_.set_version_flag("--version", "taskwell " TASKWELL_VERSION);
    app_.require_subcommand(0, 1);
    app_.add_option("--db", common_.db)->group("");
    app_.add_flag("--json", common_.json)->group("");
    app_.footer(
        "Example:\n  taskwell init && taskwell serve jobs.toml\n\n"
        "Each command has --help. Exit status: 0 done, 1 the job or the operation failed, 2 bad input.");
    add_serve();
    add_file_commands();
    add_enqueue();
    add_reading_commands();
    add_changing_commands();
  }

  int run(int argc, char** argv) {
    if (argc > 1 && std::string_view{argv[1]} == "help") return help(argc > 2 ? argv[2] : "");
    if (argc > 1 && *argv[1] != '-' && !actions_.contains(argv[1])) refuse_command(argv[1]);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
      throw InvalidArgument{without_url(error.what()) + "; see taskwell " + command + "--help"};
    }
    if (!app_.get_subcommands().empty()) return actions_.at(app_.get_subcommands().front()->get_name())();
    std::fputs(app_.help().c_str(), stderr);
    return exit_bad_input;
  }

 private:
  enum Uses : unsigned { nothing = 0, json = 1, store = 2 };

  /// A URL in the wrong place may have a password in it.
  static std::string without_url(const std::string& text) {
    const std::size_t scheme_end = text.find("://");
    return scheme_end == std::string::npos ? text : text.substr(0, scheme_end) + "://...";
  }

  [[noreturn]] void refuse_command(const std::string& given) const {
    std::vector<std::string> names;
    names.reserve(actions_.size());
    for (const auto& action : actions_) names.push_back(action.first);
    const std::string near = did_you_mean(given, names);
    throw InvalidArgument{"unknown command " + in_quotes(without_url(given)) +
                          (near.empty() ? "; see taskwell --help" : near)};
  }

  [[nodiscard]] int help(const std::string& command) const {
    if (!command.empty() && !actions_.contains(command)) refuse_command(command);
    print_raw(command.empty() ? app_.help() : app_.get_subcommand(command)->help(app_.get_name()));
    return exit_done;
  }

  CLI::App& add(const char* name, unsigned uses, const char* summary, const std::string& example,
                std::function<int()> action) {
    CLI::App& command =
        *app_.add_subcommand(name, summary)->group("Commands")->footer("Example:\n  " + example);
    if ((uses & store) != 0) {
      text(command, "--db", "PATH_OR_URL", common_.db,
           "A SQLite file or a postgres:// URL (default: $TASKWELL_DB, or taskwell.db)");
    }
    if ((uses & json) != 0) command.add_flag("--json", common_.json, "Print JSON");
    actions_[name] = std::move(action);
    return command;
  }

  template <class Value>
  static CLI::Option* text(CLI::App& command, const char* name, const char* type, Value& value,
                           const char* help) {
    return command.add_option(name, value, help)->type_name(type);
  }

  static void required(CLI::App& command, const char* name, std::string& value, const char* help) {
    text(command, name, "", value, help)->required();
  }

  void add_serve() {
    CLI::App& command =
        add("serve", store, "Run the jobs of a jobs file, with the dashboard and the HTTP API",
            "taskwell serve jobs.toml --db /var/lib/taskwell/jobs.db\n\n"
            "The token is $TASKWELL_TOKEN, or else one is made. SIGHUP reloads the file.\n"
            "SIGTERM drains, and a second one stops at once.",
            [this] { return serve(common_, serve_); });
    required(command, "JOBS_FILE", serve_.file, "The jobs file");
    text(command, "--listen", "HOST:PORT", serve_.listen, "Where to listen (default: 127.0.0.1:8080)");
    text(command, "--host", "NAME", serve_.hosts, "Another name by which browsers reach it; repeatable")
        ->allow_extra_args(false);
    text(command, "--lease", "TIME", serve_.lease, "How long a silent node keeps its jobs (default: 15s)");
    text(command, "--drain", "TIME", serve_.drain, "How long jobs may go on after SIGTERM (default: 15s)");
    command.add_flag("--quiet", serve_.quiet, "Log no line for a job that succeeds");
  }

  void add_file_commands() {
    CLI::App& starter = add("init", nothing, "Write a commented jobs file to start from",
                            "taskwell init jobs.toml", [this] { return init(path_); });
    text(starter, "JOBS_FILE", "", path_, "The file to create, or - to print it (default: jobs.toml)");

    CLI::App& checker = add("check", json, "Validate a jobs file, and list its jobs and their next runs",
                            "taskwell check jobs.toml", [this] { return check(common_, path_); });
    required(checker, "JOBS_FILE", path_, "The jobs file");

    CLI::App& importer =
        add("import-crontab", nothing, "Print a crontab as a jobs file",
            "crontab -l | taskwell import-crontab - > jobs.toml", [this] { return import_crontab(import_); });
    required(importer, "FILE", import_.file, "The crontab, or - for standard input");
    CLI::Option* system =
        importer.add_flag("--system", import_.system, "It has a user column, as /etc/crontab has");
    text(importer, "--user", "NAME", import_.user, "Take only this user's entries")->needs(system);
    text(importer, "--zone", "ZONE", import_.zone, "The zone that cron ran in (default: this machine's)");
    text(importer, "--prefix", "WORD", import_.prefix, "Begin each name with this, to keep hosts apart");

    CLI::App& preview = add("next", json, "Show when a schedule fires",
                            "taskwell next '30 2 * * mon-fri' --zone Europe/Berlin --count 3",
                            [this] { return next(common_, next_); });
    text(preview, "EXPR", "", next_.words, "Schedule text")->required();
    text(preview, "--zone", "ZONE", next_.zone, "An IANA zone (default: this machine's)");
    text(preview, "--after", "INSTANT", next_.after, "Begin after this RFC 3339 time (default: now)");
    text(preview, "--count", "N", next_.count, "How many firings (default: 5)")
        ->check(CLI::Range(1, 1'000'000));
  }

  void add_enqueue() {
    CLI::App& command =
        add("enqueue", store | json, "Add a job, and print its id", "taskwell enqueue report days=7 --wait",
            [this] { return enqueue(common_, enqueue_); });
    required(command, "KIND", enqueue_.kind, "A job's name in the jobs file, or any other kind");
    text(command, "ARGUMENTS", "", enqueue_.assignments, "Each is NAME=VALUE, or all are one JSON object");
    text(command, "--args", "JSON", enqueue_.args, "The arguments as JSON");
    command.add_flag("--wait", enqueue_.wait, "Show progress until the job ends, and exit with its outcome");
    text(command, "--name", "TEXT", enqueue_.name, "A name for people");
    text(command, "--pool", "POOL", enqueue_.pool, "In place of the kind's pool");
    text(command, "--priority", "N", enqueue_.priority, "Higher goes first");
    text(command, "--at", "INSTANT", enqueue_.at, "Not before this time");
    text(command, "--delay", "TIME", enqueue_.delay, "Not before this much time has passed");
    text(command, "--after", "ID", enqueue_.after, "Only after this job has succeeded; repeatable")
        ->allow_extra_args(false);
    text(command, "--event", "NAME", enqueue_.event, "Only after this event");
    text(command, "--unique-key", "KEY", enqueue_.unique_key,
         "Add nothing if an unfinished job has this key");
    text(command, "--timeout", "TIME", enqueue_.timeout, "For each attempt");
    text(command, "--max-attempts", "N", enqueue_.max_attempts, "In place of the kind's");
    command.add_flag("--force", enqueue_.force, "Accept a kind or arguments that no server has declared");
  }

  void add_reading_commands() {
    CLI::App& list = add("jobs", store | json, "List jobs, newest first", "taskwell jobs --state failed",
                         [this] { return list_jobs(common_, list_); });
    text(list, "--state", "STATE", list_.state, "waiting, queued, running, succeeded, failed or cancelled");
    text(list, "--kind", "KIND", list_.kind, "Only this kind");
    text(list, "--pool", "POOL", list_.pool, "Only this pool");
    text(list, "-q,--search", "TEXT", list_.search, "An id, or the start of a name");
    text(list, "--limit", "N", list_.limit, "How many (default: 20)")->check(CLI::Range(1, 1000));
    text(list, "--cursor", "ID", list_.cursor, "Go on where an earlier list ended");

    add("triggers", store | json, "List triggers with their next and last runs", "taskwell triggers",
        [this] { return list_triggers(common_); });

    required(
        add("show", store | json, "Show one job", "taskwell show 42", [this] { return show(common_, id_); }),
        "ID", id_, "The job");

    CLI::App& log = add("logs", store | json, "Print the log of a job, or of a workflow's steps",
                        "taskwell logs 42 --follow", [this] { return logs(common_, logs_); });
    required(log, "ID", logs_.id, "The job");
    log.add_flag("-f,--follow", logs_.follow, "Go on until the job has ended");
    log.add_flag("--raw", logs_.raw, "Do not spell out control characters, unless the output is a terminal");
  }

  void add_changing_commands() {
    required(add("cancel", store | json, "Cancel a job, or stop it if it runs", "taskwell cancel 42",
                 [this] { return cancel(common_, id_); }),
             "ID", id_, "The job");
    required(add("retry", store | json, "Run a failed or cancelled job again", "taskwell retry 42",
                 [this] { return retry(common_, id_); }),
             "ID", id_, "The job");

    CLI::App& event =
        add("emit", store | json, "Emit an event", R"(taskwell emit deployed '{"version": "1.4"}')",
            [this] { return emit(common_, event_, payload_); });
    required(event, "EVENT", event_, "The event's name");
    text(event, "PAYLOAD,--payload", "JSON", payload_, "Its payload");

    for (CLI::App* command :
         {&add("pause", store | json, "Pause a trigger or a pool", "taskwell pause backup",
               [this] { return set_paused(common_, pause_, true); }),
          &add("resume", store | json, "Resume a trigger or a pool", "taskwell resume backup",
               [this] { return set_paused(common_, pause_, false); })}) {
      required(*command, "NAME", pause_.name, "A trigger, or else a pool");
      command->add_flag("--pool", pause_.pool, "It is a pool, even if a trigger has the name");
    }
  }

  CLI::App app_{"Runs commands on schedules and events, with dependencies, retries and a live page.",
                "taskwell"};
  std::map<std::string, std::function<int()>> actions_;
  Common common_;
  ServeOptions serve_;
  ImportOptions import_;
  NextOptions next_;
  EnqueueOptions enqueue_;
  ListOptions list_;
  LogOptions logs_;
  PauseOptions pause_;
  std::string path_ = "jobs.toml";
  std::string id_;
  std::string event_;
  std::string payload_;
};

}  // namespace
}  // namespace taskwell::cli

int main(int argc, char** argv) {
  namespace cli = taskwell::cli;
  try {
    return cli::Program{}.run(argc, argv);
  } catch (const taskwell::command::InvalidFile& file) {
    cli::tell_lines(file.lines());
    return cli::exit_bad_input;
  } catch (const taskwell::InvalidArgument& error) {
    cli::tell(error.what());
    return cli::exit_bad_input;
  } catch (const std::exception& error) {
    cli::tell(error.what());
    return cli::exit_failed;
  }
}
