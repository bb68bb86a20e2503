#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <taskwell/text.hpp>

#include "command/crontab.hpp"
#include "command/job_names.hpp"
#include "command/toml.hpp"

namespace taskwell::command {
namespace {

/// Keys, and their values as TOML.
using Keys = std::map<std::string, std::string>;

constexpr std::string_view habits = R"(
[defaults]
# These keep cron's habits.
missed = "skip"          # "run_once" makes up for downtime
overlap = "allow"        # "skip" does not start a job whose last run is unfinished
inherit_env = false      # only env, HOME, LOGNAME, USER, SHELL and PATH=/usr/bin:/bin
keep_background = true   # what a command starts in the background outlives it
)";

constexpr std::string_view mail_command = R"toml('''
printf 'To: %s\nSubject: %s failed: %s\nContent-Type: text/plain; charset=UTF-8\n\n%s\n' \
  "$MAILTO" "$TASKWELL_SOURCE_NAME" "$TASKWELL_SOURCE_ERROR" "$TASKWELL_SOURCE_OUTPUT" |
  env PATH="$PATH:/usr/sbin" sendmail -i -t ${MAILFROM:+-f "$MAILFROM"}
''')toml";

std::string variable(const CronEntry& entry, const std::string& name) {
  const auto found = entry.variables->find(name);
  return found != entry.variables->end() ? found->second : std::string{};
}

bool sends_mail(const CronEntry& entry) { return !trim(variable(entry, "MAILTO")).empty(); }

/// What an entry has that others may share.
Keys settings_of(const CronEntry& entry) {
  Keys keys;
  for (const auto& [name, value] : *entry.variables) {
    if (name != "SHELL") keys["env." + toml_key(name)] = toml_string(value);
  }
  const std::string home = variable(entry, "HOME");
  keys["folder"] = toml_string(home.starts_with('/') ? home : "~");
  if (const std::string shell = variable(entry, "SHELL"); !trim(shell).empty())
    keys["shell"] = toml_string(shell);
  if (!entry.user.empty()) keys["user"] = toml_string(entry.user);
  if (!entry.zone.empty()) keys["zone"] = toml_string(entry.zone);
  return keys;
}

/// The first entry's settings that every later one has too, if with another value.
Keys shared_settings(const std::vector<CronEntry>& entries) {
  if (entries.empty()) return {{"folder", "\"~\""}};
  Keys shared = settings_of(entries.front());
  for (const CronEntry& entry : entries) {
    const Keys own = settings_of(entry);
    std::erase_if(shared, [&own](const auto& key) {
      const auto found = own.find(key.first);
      // Where users differ, each job says whose it is.
      return found == own.end() || (key.first == "user" && found->second != key.second);
    });
  }
  return shared;
}

class Writer {
 public:
  Writer(const Crontab& crontab, const ImportOptions& options)
      : crontab_(crontab),
        options_(options),
        shared_(shared_settings(crontab.entries)),
        mail_(std::ranges::any_of(crontab.entries, sends_mail)) {}

  std::string write() && {
    comment(" Imported from a crontab. See what will run, and when: taskwell check FILE");
    for (const Problem& error : crontab_.errors)
      comment(fmt::format(" Line {} was {}", error.line, error.message));
    out_ += '\n';
    key("zone", toml_string(options_.zone));
    out_ += habits;
    for (const auto& [name, value] : shared_) key(name, value);
    if (mail_) key("on_failure", mail_command);
    for (const CronEntry& entry : crontab_.entries) job(entry);
    return std::move(out_);
  }

 private:
  void comment(std::string_view text) { out_ += fmt::format("#{}\n", printable(text)); }
  void key(std::string_view name, std::string_view value) { out_ += fmt::format("{} = {}\n", name, value); }

  void job(const CronEntry& entry) {
    out_ += '\n';
    for (const std::string& text : entry.comments) comment(text);
    out_ += fmt::format("[jobs.{}]\n", toml_key(fresh_name(entry)));
    if (entry.schedule == "@reboot") {
      key("run_on_boot", "true");
    } else {
      key(entry.fires ? "schedule" : "# never: schedule", toml_string(entry.schedule));
    }
    key("command", toml_string(entry.command));
    if (!entry.input.empty()) key("stdin", toml_string(entry.input));
    for (const auto& [name, value] : settings_of(entry)) {
      const auto shared = shared_.find(name);
      if (shared == shared_.end() || shared->second != value) key(name, value);
    }
    if (mail_ && !sends_mail(entry)) key("on_failure", "false");
  }

  std::string fresh_name(const CronEntry& entry) {
    const std::string& prefix = options_.prefix;
    const bool joined = prefix.empty() || prefix.find_last_of("-_.:") == prefix.size() - 1;
    const std::string stem = prefix + (joined ? "" : "-") + name_for(entry.command);
    int& uses = uses_[stem];
    while (true) {
      std::string name = ++uses == 1 ? stem : fmt::format("{}-{}", stem, uses);
      if (names_.insert(name).second) return name;
    }
  }

  const Crontab& crontab_;
  const ImportOptions& options_;
  Keys shared_;
  bool mail_;
  std::map<std::string, int> uses_;
  std::set<std::string> names_;
  std::string out_;
};

}  // namespace

std::string write_jobs_file(const Crontab& crontab, const ImportOptions& options) {
  if (options.prefix.size() > 50 || words_of(options.prefix).size() > 1 ||
      trim(options.prefix) != options.prefix || printable(options.prefix) != options.prefix) {
    throw InvalidArgument{"a prefix is one word of at most 50 bytes, not " + in_quotes(options.prefix)};
  }
  return Writer{crontab, options}.write();
}

}  // namespace taskwell::command
