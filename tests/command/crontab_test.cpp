#include "command/crontab.hpp"

#include <random>

#include <fmt/format.h>

#include <taskwell/instant.hpp>

#include "command/job_names.hpp"
#include "command/jobs_file.hpp"
#include "command/sandbox.hpp"

namespace taskwell::command::test {
namespace {

using Words = std::vector<std::string>;

std::string imported_text(std::string_view crontab, bool system = false, const std::string& prefix = {}) {
  return write_jobs_file(parse_crontab(crontab, "crontab", system),
                         {.zone = "America/New_York", .prefix = prefix});
}

/// The jobs that the server would read from the import.
std::vector<JobDefinition> imported(std::string_view crontab, bool system = false,
                                    const std::string& prefix = {}) {
  const Account ada{.name = "ada", .id = "1000", .home = "/home/ada"};
  return parse_jobs_file(imported_text(crontab, system, prefix), "/etc/jobs.toml", ada).jobs;
}

std::string first_run(const JobDefinition& job) {
  return format_instant(job.trigger->schedule->next(parse_instant("2027-01-01T00:00:00Z")).value());
}

constexpr std::string_view library_crontab = R"(# Lending library
GREETING = "  dear reader "
  'ODD NAME'='it's = 1'

# Overdue notices
20 6 * * mon-fri	circ notices send --kind=overdue
SHELL=/bin/bash
MAILTO=desk@example.org
CRON_TZ=Asia/Kolkata
HOME=/var/lib/circ
@daily  cd exports && circ export > loans-$(date +\%F).csv # and a remark
MAILTO=""
CRON_TZ=
@REBOOT circ kiosk start &
0 0 1 1 * wall%Happy new year,%%100\% of you
)";

TEST(CrontabImport, KeepsCronsHabits) {
  const JobDefinition job = imported(library_crontab).at(0);
  EXPECT_EQ(job.name, "circ-notices-send");
  EXPECT_EQ(first_run(job), "2027-01-01T11:20:00Z");
  EXPECT_EQ(job.trigger->missed, Missed::skip);
  EXPECT_EQ(job.trigger->overlap, Overlap::allow);
  const Command& command = job.kind.command;
  EXPECT_EQ(command.argv, (Words{"/bin/sh", "-c", "circ notices send --kind=overdue"}));
  EXPECT_EQ(command.folder, "/home/ada");
  EXPECT_FALSE(command.inherit_env);
  EXPECT_TRUE(command.keep_background);
  EXPECT_EQ(command.env, (std::map<std::string, std::string>{{"GREETING", "  dear reader "},
                                                             {"HOME", "/home/ada"},
                                                             {"LOGNAME", "ada"},
                                                             {"ODD NAME", "it's = 1"},
                                                             {"PATH", "/usr/bin:/bin"},
                                                             {"SHELL", "/bin/sh"},
                                                             {"USER", "ada"}}));
  EXPECT_TRUE(has(imported_text(library_crontab), "# Overdue notices\n[jobs.circ-notices-send]\n"));
}

TEST(CrontabImport, AppliesVariablesToTheLinesBelowThem) {
  const std::vector<JobDefinition> jobs = imported(library_crontab);
  ASSERT_EQ(jobs.size(), 4U);
  EXPECT_EQ(jobs[1].kind.command.argv,
            (Words{"/bin/bash", "-c", "cd exports && circ export > loans-$(date +%F).csv # and a remark"}));
  EXPECT_EQ(jobs[1].kind.command.folder, "/var/lib/circ");
  EXPECT_EQ(first_run(jobs[1]), "2027-01-01T18:30:00Z");
  EXPECT_EQ(first_run(jobs[3]), "2027-01-01T05:00:00Z");
  EXPECT_FALSE(jobs[0].on_failure);
  EXPECT_EQ(jobs[1].on_failure->command.env.at("MAILTO"), "desk@example.org");
  EXPECT_FALSE(jobs[2].on_failure);
  EXPECT_TRUE(jobs[2].run_on_boot);
}

TEST(CrontabImport, SplitsInputOffAtThePercentSign) {
  const std::vector<std::array<std::string, 3>> cases{{R"(a%b%%c\%d)", "a", "b\n\nc%d\n"},
                                                      {"a%b%", "a", "b\n"},
                                                      {"a \t%", "a", ""},
                                                      {R"(a \ )", R"(a \ )", ""},
                                                      {R"(a '\%' \n\)", R"(a '%' \n\)", ""},
                                                      {R"(a\\%b)", R"(a\\)", "b\n"},
                                                      {"a%b  ", "a", "b  \n"}};
  for (const auto& [text, script, input] : cases) {
    const Command command = imported("* * * * * " + text).at(0).kind.command;
    EXPECT_EQ(command.argv.back(), script);
    EXPECT_EQ(command.input, input);
  }
}

TEST(CrontabImport, GivesTheSameForAnyLineEnds) {
  for (const std::string_view line_end : {"\r\n", "\r"}) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char letter : library_crontab.substr(0, library_crontab.size() - 1)) {
      saved += letter == '\n' ? line_end : std::string_view{&letter, 1};
    }
    EXPECT_EQ(imported_text(saved), imported_text(library_crontab));
  }
}

TEST(CrontabImport, ReadsTheUserColumnAndKeepsNamesApart) {
  const auto jobs = imported("1 * * * *\troot\tsync\n@weekly www  sync\n-2 * * * * www sync-2", true, "web1");
  ASSERT_EQ(jobs.size(), 3U);
  EXPECT_EQ((Words{jobs[0].user, jobs[1].user}), (Words{"root", "www"}));
  EXPECT_EQ(jobs[1].kind.command.argv.back(), "sync");
  EXPECT_EQ((Words{jobs[0].name, jobs[1].name, jobs[2].name}),
            (Words{"web1-sync", "web1-sync-2", "web1-sync-2-2"}));
}

TEST(CrontabImport, KeepsAnEntryThatNeverFiresForRunningByHand) {
  EXPECT_FALSE(imported("0 0 31 2 * retired").at(0).trigger);
}

TEST(CrontabImport, ReportsEachLineThatDoesNotCarryOver) {
  const std::vector<std::pair<std::string, std::string>> cases{{"61 * * * * a", "minute"},
                                                               {"0 0 32 1 * a", "32"},
                                                               {"* * * *", "five time fields"},
                                                               {"* * * * *", "expected a command"},
                                                               {"* * * * * * a", "more than five"},
                                                               {"@fortnightly a", "fortnightly"},
                                                               {"0~30 * * * * a", "random"},
                                                               {"@daily -n a", "flag"},
                                                               {"export A=1", "export"},
                                                               {"@daily caf\xE9 x", "UTF-8"},
                                                               {"no crontab for ada", "NAME=value"}};
  for (const auto& [line, cause] : cases) {
    const std::string text = "# caf\xE9\n" + line + "\n@daily good";
    const Crontab crontab = parse_crontab(text, "crontab", false);
    ASSERT_EQ(crontab.errors.size(), 1U) << line;
    EXPECT_EQ(crontab.errors[0].line, 2);
    EXPECT_TRUE(has(crontab.errors[0].message, cause));
    EXPECT_EQ(imported(text).size(), 1U);
  }
  EXPECT_TRUE(imported("CRON_TZ=Mars/Base\n@daily a").empty());
  EXPECT_EQ(parse_crontab("@daily /bin/backup now", "crontab", true).errors.size(), 1U);
}

TEST(CrontabImport, RefusesASystemCrontabWholeWithoutTheOption) {
  EXPECT_THROW(imported("@daily backup /bin/snapshot\n@daily root /bin/check"), InvalidFile);
}

TEST(CrontabImport, NotesWhatWillDiffer) {
  const Crontab crontab = parse_crontab(
      "MAILTO=a\nTZ=UTC\nRANDOM_DELAY=5\nPATH=$PATH:/opt\nA=1\n@daily date +%F\n"
      "@daily test -e a && b\n@daily test -e a || b",
      "crontab", false);
  std::vector<int> lines;
  lines.reserve(crontab.notes.size());
  for (const Problem& note : crontab.notes) lines.push_back(note.line);
  EXPECT_EQ(lines, (std::vector{1, 2, 3, 4, 6, 7}));
}

TEST(CrontabImport, CarriesAnyCommandTextUnchanged) {
  const Words pieces{"a", " ",    "\t",   "'",        "\"",  "\\x", "#", "=",
                     "é", "\x1b", "\x7f", "\xC2\x85", "'''", "[",   "$"};
  std::mt19937 random{1};
  for (int round = 0; round < 200; ++round) {
    std::string text = "x";
    for (int i = 0; i < 8; ++i) text += pieces[random() % pieces.size()];
    text += 'x';
    const Command command = imported(fmt::format("#{0}\nV={0}\n@daily {0}", text)).at(0).kind.command;
    ASSERT_EQ(command.argv.back(), text);
    ASSERT_EQ(command.env.at("V"), text);
  }
}

TEST(JobName, ComesFromTheProgramThatDoesTheWork) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/usr/local/bin/Rotate_Logs.sh --all >/dev/null 2>&1", "rotate_logs"},
      {"cd /srv/site && php artisan schedule:run", "artisan-schedule-run"},
      {"sleep 30; LANG=C nice -n 19 flock -n /run/x.lock timeout 10m restic backup /home", "restic-backup"},
      {"test -x /usr/sbin/anacron || ( cd / && run-parts --report /etc/cron.daily )", "run-parts"},
      {"python3 ~/jobs/prüfen.py", "prüfen"},
      {"> /tmp/..", "job"}};
  for (const auto& [command, name] : cases) EXPECT_EQ(name_for(command), name);
}

TEST(CrontabImport, ImportsTheSharedSamplesWhole) {
  const std::filesystem::path folder = "../shared/crontabs";
  if (!exists(folder)) GTEST_SKIP() << folder << " is not there";
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    const bool system = file.path().stem().string().ends_with("system");
    const std::string text = contents(file.path());
    EXPECT_TRUE(parse_crontab(text, "crontab", system).errors.empty()) << file.path();
    EXPECT_FALSE(imported(text, system).empty()) << file.path();
  }
}

}  // namespace
}  // namespace taskwell::command::test
