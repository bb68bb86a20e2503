#include "command/crontab.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include <taskwell/detail/codec.hpp>
#include <taskwell/instant.hpp>
#include <taskwell/schedule.hpp>
#include <taskwell/text.hpp>

namespace taskwell::command {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr std::size_t most_entries = 10'000;
constexpr std::size_t most_variables = 200;
constexpr std::size_t most_variable_bytes = 32768;
constexpr std::size_t longest_line = 32768;

/// Removes the first word of `text`, and the blanks after it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(std::min(text.find_first_not_of(" \t", word.size()), text.size()));
  return word;
}

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && is_quote(text.front()) && text.back() == text.front();
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool is_utf8(std::string_view text) {
  try {
    return !detail::encode(std::string{text}).empty();
  } catch (const InvalidArgument&) {
    return false;
  }
}

/// The first `%` ends the command and each later one is a line end in its input; `\%` is a plain `%`.
void split_at_percent(std::string_view text, CronEntry& entry) {
  std::string* out = &entry.command;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) {
      if (text[++i] != '%') *out += '\\';
      *out += text[i];
    } else if (text[i] != '%') {
      *out += text[i];
    } else if (std::exchange(out, &entry.input) == &entry.input) {
      *out += '\n';
    }
  }
  // Blanks at the end mean nothing to a shell, unless one is escaped.
  if (const std::string_view bare = trim(entry.command); !bare.ends_with('\\'))
    entry.command = std::string{bare};
  if (!entry.input.empty() && !entry.input.ends_with('\n')) entry.input += '\n';
}

/// Why a schedule is refused, or nothing when it is not.
std::optional<std::string> fault_in(const std::string& schedule) {
  try {
    (void)cron(schedule, "UTC");
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

class Parser {
 public:
  Parser(std::string_view file, bool system) : file_(file), system_(system) {}

  Crontab parse(std::string_view text) && {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    while (!text.empty()) {
      const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
      ++line_;
      read_line(text.substr(0, end));
      text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return std::move(crontab_);
  }

 private:
  void note(std::string message) { crontab_.notes.push_back({line_, std::move(message)}); }

  void require_within(bool within, std::string_view limit) const {
    if (!within) throw InvalidFile{file_, {{line_, fmt::format("a crontab is limited to {}", limit)}}};
  }

  void read_line(std::string_view whole) {
    const std::string_view line = trim(whole);
    require_within(line.size() <= longest_line, "32 KiB in a line");
    require_within(crontab_.entries.size() + crontab_.errors.size() <= most_entries, "10,000 entries");
    if (line.starts_with('#')) {
      if (is_utf8(line)) comments_.emplace_back(line.substr(1));
      return;
    }
    try {
      if (!is_utf8(line)) throw InvalidArgument{"the line is not UTF-8; convert the file with iconv"};
      if (line.empty()) {
        comments_.clear();
      } else if (!read_variable(line)) {
        // Blanks at the end may belong to the input.
        read_entry(whole.substr(static_cast<std::size_t>(line.data() - whole.data())));
      }
    } catch (const InvalidFile&) {
      throw;
    } catch (const InvalidArgument& error) {
      crontab_.errors.push_back({line_, fmt::format("not imported: {}", error.what())});
      comments_.clear();
    }
  }

  bool read_variable(std::string_view line) {
    const std::size_t equals = line.find('=');
    const std::string_view written = trim(line.substr(0, equals));
    const std::string name{unquoted(written)};
    const bool one_word = name.size() < written.size() || name.find_first_of(" \t") == std::string::npos;
    if (equals == std::string_view::npos || name.empty() || !one_word) return false;
    const std::string value{unquoted(trim(line.substr(equals + 1)))};
    if (name == "CRON_TZ") {
      set_zone(value);
      return true;
    }
    comment_on(name, value);
    auto variables = std::make_shared<Variables>(*variables_);
    (*variables)[name] = value;
    std::size_t bytes = 0;
    for (const auto& [key, text] : *variables) bytes += key.size() + text.size();
    require_within(variables->size() <= most_variables && bytes <= most_variable_bytes,
                   "200 variables of 32 KiB");
    variables_ = std::move(variables);
    return true;
  }

  void set_zone(const std::string& zone) {
    zone_refused_ = true;
    if (!zone.empty()) (void)format_local(Instant{}, zone);
    zone_refused_ = false;
    zone_ = zone;
  }

  void comment_on(const std::string& name, const std::string& value) {
    if (name == "MAILTO" && !value.empty()) {
      note("cron mailed any output; now mail is sent when a job fails, and all output is in the job's log");
    } else if (name == "TZ") {
      note("TZ sets the zone of the commands, not of the schedules; for those use CRON_TZ or --zone");
    } else if (name == "RANDOM_DELAY" || name == "START_HOURS_RANGE") {
      note(name + " has no effect; a schedule can end in \"jitter 10m\" or \"only 03:00-22:00\"");
    } else if (name == "CONTENT_TYPE" || name == "CONTENT_TRANSFER_ENCODING") {
      note(name + " has no effect on the mail that on_failure sends");
    } else if (value.find('$') != std::string::npos || value.find(" #") != std::string::npos) {
      note("as in cron, the value of " + in_quotes(name) + " is taken literally, with its $ or #");
    }
  }

  void read_entry(std::string_view line) {
    if (line.starts_with("export ")) throw InvalidArgument{"cron has no \"export\"; write NAME=value"};
    // cronie's mark for an entry that it keeps out of syslog.
    if (line.starts_with('-')) line.remove_prefix(1);
    CronEntry entry{.line = line_, .comments = std::exchange(comments_, {}), .variables = variables_};
    read_schedule(line, entry);
    if (system_) entry.user = take_word(line);
    split_at_percent(line, entry);
    check_command(entry);
    if (zone_refused_) throw InvalidArgument{"the CRON_TZ above it is not a zone"};
    entry.zone = zone_;
    crontab_.entries.push_back(std::move(entry));
  }

  void read_schedule(std::string_view& line, CronEntry& entry) {
    std::vector<std::string_view> fields(line.starts_with('@') ? 1 : 5);
    for (std::string_view& field : fields) field = take_word(line);
    if (fields.back().empty() || fields.front().find_first_of("@*~0123456789") != 0) {
      throw InvalidArgument{"expected NAME=value, or five time fields and a command"};
    }
    const auto joined = [&fields] { return fmt::to_string(fmt::join(fields, " ")); };
    entry.schedule = fields.size() == 1 ? lower(joined()) : joined();
    const std::optional<std::string> fault =
        entry.schedule == "@reboot" ? std::nullopt : fault_in(entry.schedule);
    if (!fault) return;
    if (entry.schedule.find('~') != std::string::npos) {
      throw InvalidArgument{
          "random times (~) do not carry over; choose a time, and add \"jitter\" in the jobs file"};
    }
    // A date that never comes is a common way to switch an entry off.
    const auto works_with_any = [&](std::size_t index) {
      const std::string_view field = std::exchange(fields[index], "*");
      const bool works = !fault_in(joined());
      fields[index] = field;
      return works;
    };
    if (fields.size() == 1 || !works_with_any(2) || !works_with_any(3)) throw InvalidArgument{*fault};
    entry.fires = false;
    note("this date never comes, so the job runs only on request");
  }

  void check_command(const CronEntry& entry) {
    std::string_view command = trim(entry.command);
    if (command.empty())
      throw InvalidArgument{system_ ? "expected a user and a command" : "expected a command"};
    const std::string_view first = take_word(command);
    if (!system_ && first == "root" && !command.empty()) {
      // The whole file is refused: another user's name would pass for a program.
      throw InvalidFile{file_,
                        {{line_, "\"root\" looks like the user column of a system crontab; use --system"}}};
    }
    if (entry.user.find_first_of("/=*[($") != std::string::npos) {
      throw InvalidArgument{in_quotes(entry.user) + " is not a user; a user's own crontab needs no --system"};
    }
    if (first.starts_with('-'))
      throw InvalidArgument{"the flag " + in_quotes(first) + " does not carry over"};
    if (first == "*" || first == "?") throw InvalidArgument{"there are more than five time fields"};
    if (!entry.input.empty() && entry.command.ends_with('+')) {
      note("as in cron, % ends the command and begins its input; a date format needs \\%");
    }
    if ((first == "[" || first == "[[" || first == "test") && command.find("&&") != std::string::npos &&
        command.find("||") == std::string::npos) {
      note("when its test is false the job fails, which cron kept quiet; \"if TEST; then ...; fi\" succeeds");
    }
    if (entry.command.find("\\\\") != std::string::npos)
      note("\\\\ is kept as it is; some crons made it one \\");
    if (!variables_->contains("MAILTO") && !std::exchange(told_of_mail_, true)) {
      note(
          "with no MAILTO, cron mailed output to the owner; now it is in the job's log, and on_failure can "
          "alert");
    }
  }

  std::string_view file_;
  bool system_;
  Crontab crontab_;
  int line_ = 0;
  std::vector<std::string> comments_;
  std::shared_ptr<const Variables> variables_ = std::make_shared<Variables>();
  std::string zone_;
  bool zone_refused_ = false;
  bool told_of_mail_ = false;
};

}  // namespace

Crontab parse_crontab(std::string_view text, std::string_view file, bool system) {
  require_text(text, file);
  return Parser{file, system}.parse(text);
}

}  // namespace taskwell::command
