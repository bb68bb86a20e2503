#include "command/settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <taskwell/instant.hpp>
#include <taskwell/text.hpp>

#include "command/variables.hpp"

namespace taskwell::command {
namespace {

using Type = TomlValue::Type;
using Value = const TomlValue&;

void require(bool condition, std::string_view expected) {
  if (!condition) throw InvalidArgument{fmt::format("must be {}", expected)};
}

const std::string& text(Value value) {
  require(value.type == Type::string, "text in quotes");
  return value.text;
}

bool boolean(Value value) {
  require(value.type == Type::boolean, "true or false, without quotes");
  return value.text == "true";
}

Duration duration(Value value) {
  require(value.type == Type::string, R"(a time with its unit, in quotes, such as "90s" or "2h")");
  return parse_duration(value.text);
}

Duration positive_duration(Value value) {
  const Duration span = duration(value);
  require(span > Duration::zero(), "more than zero");
  return span;
}

std::vector<std::string> texts(Value value) {
  if (value.type == Type::string) return {value.text};
  require(value.type == Type::array, "text in quotes, or an array of texts");
  std::vector<std::string> all;
  for (Value item : value.items) {
    require(item.type == Type::string, "an array of texts, each in quotes");
    all.push_back(item.text);
  }
  return all;
}

std::string known(const std::string& name, const std::set<std::string>& names, std::string_view what) {
  if (names.contains(name)) return name;
  throw InvalidArgument{fmt::format("there is no {} {}{}", what, in_quotes(name),
                                    did_you_mean(name, {names.begin(), names.end()}))};
}

CommandText command(Value value) {
  CommandText command{.words = texts(value), .is_script = value.type == Type::string};
  require(!command.words.empty() && !trim(command.words.front()).empty(), "a command, not empty");
  return command;
}

Json json_of(Value value) {
  if (value.type == Type::integer) return value.integer;
  if (value.type == Type::boolean) return boolean(value);
  if (value.type == Type::string || value.type == Type::time) return value.text;
  if (value.type == Type::real) {
    require(std::isfinite(value.real), "finite");
    return value.real;
  }
  Json json = value.type == Type::array ? Json::array() : Json::object();
  for (Value item : value.items) (json.is_array() ? json.emplace_back() : json[item.key]) = json_of(item);
  return json;
}

/// One key being read.
struct Reading {
  Value value;
  Settings& settings;
  const Surroundings& around;
  CommandKind& kind = settings.kind;
  TriggerOptions& trigger = settings.trigger;
};
using In = const Reading&;

void read_env(In in) {
  require(in.value.type == Type::table, R"(a table such as { LANG = "C.UTF-8" })");
  for (Value item : in.value.items) {
    if (item.type != Type::string && item.type != Type::integer && item.type != Type::boolean) {
      throw InvalidArgument{"the value of " + in_quotes(item.key) + " must be text in quotes"};
    }
    in.kind.command.env[item.key] = item.text;
  }
}

void read_folder(In in) {
  const std::string& path = text(in.value);
  const bool from_home = path == "~" || path.starts_with("~/");
  require(from_home || !path.starts_with('~'), "a path; only ~ alone stands for a home folder");
  in.kind.command.folder = from_home ? in.around.account.home.string() + path.substr(1)
                                     : (in.around.folder / std::filesystem::path{path}).string();
}

void read_shell(In in) {
  const CommandText shell = command(in.value);
  in.settings.shell = shell.is_script ? words_of(shell.words.front()) : shell.words;
}

void read_zone(In in) {
  in.settings.zone.reset();
  require(!trim(text(in.value)).empty(), R"(a zone such as "Europe/Berlin")");
  (void)format_local(Instant{}, in.value.text);
  in.settings.zone = in.value.text;
}

void read_schedule(In in) {
  if (lower(trim(text(in.value))) == "@reboot") {
    in.settings.run_on_boot = true;
  } else {
    in.trigger.schedule = parse_schedule(in.value.text, {.zone = in.settings.zone.value_or("UTC")});
  }
}

void read_on_failure(In in) {
  in.settings.on_failure.reset();
  if (in.value.type == Type::boolean && !boolean(in.value)) return;
  if (in.value.type == Type::string && in.around.jobs.contains(in.value.text)) {
    throw InvalidArgument{in_quotes(in.value.text) +
                          " is a job, and this key takes a command; to run a job when another fails, give it "
                          "run_on_failure"};
  }
  in.settings.on_failure = command(in.value);
}

void read_args(In in) {
  require(in.value.type == Type::table, "a table of names and defaults, such as { days = 7 }");
  in.settings.args = json_of(in.value);
  check_arguments(in.settings.args);
}

void read_events(In in) {
  in.trigger.on_event = texts(in.value);
  for (const std::string& event : in.trigger.on_event) {
    require(is_name(event), "a name of 1 to 100 bytes");
  }
}

void read_pool(In in) {
  const std::string& name = text(in.value);
  in.kind.pool = known(name, in.around.pools, "entry in [pools] for");
}

template <std::vector<std::string> TriggerOptions::* Source>
void read_jobs(In in) {
  for (const std::string& name : texts(in.value))
    (in.trigger.*Source).push_back(known(name, in.around.jobs, "job"));
}

template <Needs Needed>
void read_after(In in) {
  for (const std::string& name : texts(in.value)) {
    if (std::ranges::count(in.settings.after, name, &StepPrerequisite::step) > 0) {
      throw InvalidArgument{"the step already waits for " + in_quotes(name)};
    }
    in.settings.after.emplace_back(known(name, in.around.steps, "step"), Needed);
  }
}

void read_tables(In in) { require(in.value.type == Type::table, "a table"); }

struct Key {
  std::string_view name;
  unsigned places;
  void (*read)(In);
  /// What other tools call it.
  std::string_view synonyms{};
};

constexpr unsigned for_jobs = in_defaults | in_job;
constexpr unsigned for_commands = for_jobs | in_step;
constexpr int million = 1'000'000;

/// Keys are read in this order.
constexpr auto keys = std::to_array<Key>({
    {"zone", at_top | for_jobs, read_zone, "timezone time_zone tz cron_tz"},
    {"pools", at_top, read_tables, "queues"},
    {"defaults", at_top, read_tables},
    {"jobs", at_top, read_tables, "tasks"},
    {"description", in_job | in_step, [](In in) { in.settings.description = text(in.value); }, "comment"},
    {"command", in_job | in_step, [](In in) { in.settings.command = command(in.value); },
     "cmd run exec script"},
    {"steps", in_job, read_tables},
    {"args", in_job, read_args, "arguments params parameters"},
    {"run_on_boot", in_job, [](In in) { in.settings.run_on_boot = boolean(in.value); },
     "on_boot boot reboot"},
    {"schedule", in_job, read_schedule, "cron when every at"},
    {"run_on_event", in_job, read_events, "on_event event"},
    {"run_on_success", in_job, read_jobs<&TriggerOptions::on_success>, "on_success after needs depends_on"},
    {"run_on_failure", in_job, read_jobs<&TriggerOptions::on_failure>, "after_failure"},
    {"run_on_end", in_job, read_jobs<&TriggerOptions::on_end>, "on_end after_end"},
    {"after", in_step, read_after<Needs::success>, "needs depends depends_on"},
    {"after_failure", in_step, read_after<Needs::failure>},
    {"after_end", in_step, read_after<Needs::any_end>},
    {"missed", for_jobs, [](In in) { in.trigger.missed = parse_missed(text(in.value)); }},
    {"catch_up", for_jobs, [](In in) { in.trigger.catch_up = whole_number(in.value, 1, 1000); }},
    {"max_lateness", for_jobs, [](In in) { in.trigger.max_lateness = positive_duration(in.value); }},
    {"overlap", for_jobs, [](In in) { in.trigger.overlap = parse_overlap(text(in.value)); }},
    {"user", for_jobs, [](In in) { in.settings.user = text(in.value); }},
    {"on_failure", for_jobs, read_on_failure, "on_error alert mailto"},
    {"pool", for_commands, read_pool, "queue"},
    {"priority", for_commands, [](In in) { in.kind.priority = whole_number(in.value, -million, million); }},
    {"timeout", for_commands, [](In in) { in.kind.timeout = positive_duration(in.value); }},
    {"max_attempts", for_commands, [](In in) { in.kind.max_attempts = whole_number(in.value, 1, million); },
     "attempts retries retry max_retries"},
    {"retry_delay", for_commands,
     [](In in) {
       in.kind.backoff.first = duration(in.value);
       in.kind.backoff.cap = std::max(Backoff{}.cap, in.kind.backoff.first);
     },
     "backoff"},
    {"grace", for_commands, [](In in) { in.kind.command.grace = duration(in.value); }},
    {"env", for_commands, read_env, "environment"},
    {"inherit_env", for_commands, [](In in) { in.kind.command.inherit_env = boolean(in.value); }},
    {"folder", for_commands, read_folder, "cwd dir directory workdir working_dir working_directory"},
    {"shell", for_commands, read_shell},
    {"stdin", for_commands, [](In in) { in.kind.command.input = text(in.value); }, "input"},
    {"keep_background", for_commands, [](In in) { in.kind.command.keep_background = boolean(in.value); }},
});

/// What to tell someone who wrote an unknown key.
std::string suggestion(Value value, Place place) {
  std::vector<std::string> names;
  for (const Key& key : keys) {
    if ((key.places & place) == 0) continue;
    names.emplace_back(key.name);
    if (std::ranges::count(words_of(key.synonyms), lower(value.key)) > 0)
      return did_you_mean(key.name, names);
  }
  if (const auto* key = std::ranges::find(keys, value.key, &Key::name); key != keys.end()) {
    if ((key->places & in_defaults) != 0) return "; it belongs under [defaults] or [jobs.NAME]";
    return (key->places & in_job) != 0 ? "; it belongs under [jobs.NAME]" : "; it does not belong there";
  }
  std::string near = did_you_mean(value.key, names);
  if (!near.empty()) return near;
  if (value.find("command") != nullptr) {
    return place == at_top ? "; a job's heading is [jobs.NAME]" : "; a name with a dot needs quotes";
  }
  return fmt::format("; the keys are {}", fmt::join(names, ", "));
}

}  // namespace

bool is_name(const std::string& name) {
  return !name.empty() && name.size() <= 100 && trim(name) == name && printable(name) == name &&
         name.find('\t') == std::string::npos;
}

int whole_number(const TomlValue& value, int least, int most) {
  require(value.type == Type::integer && value.integer >= least && value.integer <= most,
          fmt::format("a whole number from {} to {}, without quotes", least, most));
  return static_cast<int>(value.integer);
}

void read_settings(const TomlValue& table, Place place, const std::string& title, Settings& settings,
                   Surroundings& around) {
  const std::string where = title.empty() ? "" : " in " + title;
  for (Value value : table.items) {
    const auto* key = std::ranges::find(keys, value.key, &Key::name);
    if ((key != keys.end() && (key->places & place) != 0) || around.has_enough_problems()) continue;
    around.problems.push_back(
        {value.line, "unknown key " + in_quotes(value.key) + where + suggestion(value, place)});
  }
  for (const Key& key : keys) {
    const TomlValue* value = (key.places & place) != 0 ? table.find(key.name) : nullptr;
    try {
      if (value != nullptr) key.read({*value, settings, around});
    } catch (const Error& error) {
      around.problems.push_back({value->line, fmt::format("{}{}: {}", key.name, where, error.what())});
    }
  }
}

}  // namespace taskwell::command
