#include "command/jobs_file.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <taskwell/text.hpp>

#include "command/guard.hpp"
#include "command/runner.hpp"
#include "command/settings.hpp"

namespace taskwell::command {
namespace {

using Type = TomlValue::Type;

constexpr std::size_t most_steps = 500;
/// An alert that hangs must not hold a slot for ever.
constexpr Duration alert_timeout = std::chrono::minutes{10};

const std::vector<TomlValue>& members(const TomlValue& table, std::string_view key) {
  static const std::vector<TomlValue> none;
  const TomlValue* const found = table.find(key);
  return found != nullptr && found->type == Type::table ? found->items : none;
}

std::set<std::string> keys_of(const std::vector<TomlValue>& values) {
  std::set<std::string> keys;
  for (const TomlValue& value : values) keys.insert(value.key);
  return keys;
}

void check_pool_name(const std::string& name) {
  if (!is_name(name) || ('.' + name + '.').find("..") != std::string::npos) {
    throw InvalidArgument{"a pool's name is 1 to 100 bytes, with text on both sides of each dot"};
  }
  if (const std::string root = name.substr(0, name.find('.')); root == "default" || root == "taskwell") {
    throw InvalidArgument{"Taskwell uses this name itself; commands run in the pool \"commands\" by default"};
  }
}

/// Finds steps that wait for each other.
class CycleSearch {
 public:
  explicit CycleSearch(const std::vector<StepDefinition>& steps) {
    for (const StepDefinition& step : steps) unexplored_.emplace(step.name, &step);
  }

  /// The names along one cycle, with the first repeated at the end; none when there is no cycle.
  std::vector<std::string> find() {
    while (!unexplored_.empty() && !explore(std::string{unexplored_.begin()->first})) {
    }
    return path_;
  }

 private:
  bool explore(const std::string& name) {
    if (const auto start = std::ranges::find(path_, name); start != path_.end()) {
      path_.erase(path_.begin(), start);
      path_.push_back(name);
      return true;
    }
    const auto step = unexplored_.extract(name);
    if (step.empty()) return false;
    path_.push_back(name);
    for (const StepPrerequisite& prerequisite : step.mapped()->after) {
      if (explore(prerequisite.step)) return true;
    }
    path_.pop_back();
    return false;
  }

  std::map<std::string, const StepDefinition*> unexplored_;
  std::vector<std::string> path_;
};

class Reader {
 public:
  Reader(const std::filesystem::path& path, const Account& account)
      : file_{.name = path}, around_{.folder = absolute(path).parent_path(), .account = account} {
    defaults_.kind.command.folder = around_.folder;
    defaults_.trigger.while_declared = true;
  }

  JobsFile read(const TomlValue& top) && {
    read_pools(members(top, "pools"), "");
    around_.pools.emplace(default_pool);
    around_.jobs = keys_of(members(top, "jobs"));
    read_settings(top, at_top, "", defaults_, around_);
    if (const TomlValue* table = top.find("defaults"); table != nullptr && table->type == Type::table) {
      read_settings(*table, in_defaults, "[defaults]", defaults_, around_);
    }
    for (const TomlValue& table : members(top, "jobs")) {
      if (!around_.has_enough_problems()) read_job(table);
    }
    if (!around_.problems.empty()) throw InvalidFile{file_.name, around_.problems};
    return std::move(file_);
  }

 private:
  void report(int line, std::string message) { around_.problems.push_back({line, std::move(message)}); }

  void read_pools(const std::vector<TomlValue>& entries, const std::string& parent) {
    for (const TomlValue& entry : entries) {
      const std::string name = parent + entry.key;
      // TOML reads `io.mail = 2` as a table in a table.
      if (entry.type == Type::table && entry.find("limit") == nullptr) {
        read_pools(entry.items, name + '.');
        continue;
      }
      around_.pools.insert(name);
      try {
        check_pool_name(name);
        file_.pools[name] = static_cast<std::size_t>(whole_number(entry, 1, Guard::capacity));
      } catch (const Error& error) {
        report(entry.line, fmt::format("{} in [pools]: {}", in_quotes(name), error.what()));
      }
    }
  }

  /// Whether `table` can be read as a job or a step.
  bool check_heading(const TomlValue& table, const std::string& title) {
    if (!is_name(table.key)) {
      report(table.line, in_quotes(table.key) + " cannot be a name; use 1 to 100 bytes of plain text");
      return false;
    }
    if (table.type != Type::table) report(table.line, title + " must be a table with a command in it");
    return table.type == Type::table;
  }

  void read_job(const TomlValue& table) {
    const std::string heading = "jobs." + toml_key(table.key);
    const std::string title = "[" + heading + "]";
    if (!check_heading(table, title)) return;
    Settings settings = defaults_;
    read_settings(table, in_job, title, settings, around_);
    JobDefinition job{.name = table.key,
                      .line = table.line,
                      .description = settings.description,
                      .user = settings.user,
                      .kind = make_kind(table.key, settings, table.line),
                      .steps = read_steps(table, heading, settings),
                      .args = settings.args,
                      .run_on_boot = settings.run_on_boot};
    if ((table.find("command") != nullptr) == !members(table, "steps").empty()) {
      report(table.line, title + " needs either a command or steps");
    }
    TriggerOptions& trigger = settings.trigger;
    if (trigger.schedule || !trigger.on_event.empty() || !trigger.on_success.empty() ||
        !trigger.on_failure.empty() || !trigger.on_end.empty()) {
      trigger.job.priority = job.kind.priority;
      job.trigger = trigger;
    }
    if (settings.on_failure) job.on_failure = make_alert(table, settings);
    file_.jobs.push_back(std::move(job));
  }

  std::vector<StepDefinition> read_steps(const TomlValue& job, const std::string& heading,
                                         const Settings& outer) {
    const std::vector<TomlValue>& tables = members(job, "steps");
    if (tables.size() > most_steps) {
      report(job.line, fmt::format("[{}] has more than the limit of {} steps", heading, most_steps));
      return {};
    }
    around_.steps = keys_of(tables);
    std::vector<StepDefinition> steps;
    for (const TomlValue& table : tables) {
      const std::string title = fmt::format("[{}.steps.{}]", heading, toml_key(table.key));
      if (!check_heading(table, title)) continue;
      Settings settings = outer;
      read_settings(table, in_step, title, settings, around_);
      if (table.find("command") == nullptr) report(table.line, title + " needs a command");
      steps.push_back({.name = table.key,
                       .line = table.line,
                       .kind = make_kind(job.key + '.' + table.key, settings, table.line),
                       .after = settings.after});
    }
    if (const std::vector<std::string> cycle = CycleSearch{steps}.find(); !cycle.empty()) {
      report(std::ranges::find(steps, cycle.front(), &StepDefinition::name)->line,
             fmt::format("the steps of [{}] wait for each other in a cycle: {}", heading,
                         fmt::join(cycle, " -> ")));
    }
    return steps;
  }

  /// It has its job's environment, and the folder and shell of the table that it is written in.
  CommandKind make_alert(const TomlValue& job, const Settings& settings) {
    const Settings& author = job.find("on_failure") != nullptr ? settings : defaults_;
    Settings alert{.kind = {.command = settings.kind.command, .timeout = alert_timeout},
                   .shell = author.shell,
                   .command = settings.on_failure};
    alert.kind.command.folder = author.kind.command.folder;
    return make_kind(job.key + ".on_failure", alert, job.line);
  }

  CommandKind make_kind(const std::string& name, const Settings& settings, int line) {
    if (const auto [first, fresh] = kind_lines_.emplace(name, line); !fresh) {
      report(line,
             fmt::format("line {} also defines the name {}; rename one", first->second, in_quotes(name)));
    }
    CommandKind kind = settings.kind;
    kind.name = name;
    if (!settings.command) return kind;
    Command& command = kind.command;
    if (settings.command->is_script) {
      command.argv = settings.shell;
      command.argv.emplace_back("-c");
    }
    command.argv.insert(command.argv.end(), settings.command->words.begin(), settings.command->words.end());
    if (!command.inherit_env) {
      const Account& account = around_.account;
      command.env.insert({{"HOME", account.home},
                          {"LOGNAME", account.name},
                          {"USER", account.name},
                          {"PATH", "/usr/bin:/bin"},
                          {"SHELL", settings.shell.front()}});
    }
    try {
      check_command(command);
    } catch (const Error& error) {
      report(line, in_quotes(name) + ": " + error.what());
    }
    return kind;
  }

  JobsFile file_;
  Surroundings around_;
  Settings defaults_;
  std::map<std::string, int> kind_lines_;
};

}  // namespace

JobsFile parse_jobs_file(std::string_view text, const std::filesystem::path& path, const Account& account) {
  return Reader{path, account}.read(parse_toml(text, path.native()));
}

std::vector<Problem> jobs_of_other_users(const JobsFile& file, const Account& account) {
  std::vector<Problem> problems;
  for (const JobDefinition& job : file.jobs) {
    if (job.user.empty() || job.user == account.name || job.user == account.id) continue;
    problems.push_back(
        {job.line, fmt::format("the job {} is for the user {}, and this is {}; give each user a "
                               "jobs file and a server of their own",
                               in_quotes(job.name), in_quotes(job.user), in_quotes(account.name))});
  }
  return problems;
}

Json with_defaults(const Json& declared, const Json& given) {
  if (declared.empty()) return given;
  if (given.is_null()) return declared;
  if (!given.is_object()) throw InvalidArgument{"the arguments must be an object such as " + declared.dump()};
  Json args = declared;
  for (const auto& [name, value] : given.items()) {
    const auto fallback = declared.find(name);
    if (fallback == declared.end()) {
      std::vector<std::string> names;
      for (const auto& entry : declared.items()) names.push_back(entry.key());
      const std::string near = did_you_mean(name, names);
      throw InvalidArgument{"unknown argument " + in_quotes(name) +
                            (near.empty() ? fmt::format("; there are: {}", fmt::join(names, ", ")) : near)};
    }
    if (!fallback->is_null() && std::string_view{value.type_name()} != fallback->type_name()) {
      throw InvalidArgument{fmt::format("the argument {} must be of the type {}, not {}", in_quotes(name),
                                        fallback->type_name(), value.type_name())};
    }
    args[name] = value;
  }
  return args;
}

}  // namespace taskwell::command
