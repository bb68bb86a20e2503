#include "command/jobs_file.hpp"

#include <taskwell/instant.hpp>

#include "command/sandbox.hpp"

namespace taskwell::command::test {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

const Account ada{.name = "ada", .id = "1000", .home = "/home/ada"};

JobsFile parse(std::string_view text) { return parse_jobs_file(text, "/srv/shop/jobs.toml", ada); }

/// The messages, without the file's name.
Words problems_in(std::string_view text) {
  try {
    (void)parse(text);
  } catch (const InvalidFile& error) {
    Words lines = error.lines();
    for (std::string& line : lines) line.erase(0, line.find(':') + 1);
    return lines;
  }
  return {};
}

TEST(JobsFile, ReadsCommandsAndWorkflows) {
  const JobsFile file = parse(R"(zone = "Asia/Tokyo"
[pools]
reports = 2
io.mail = 3
[jobs.backup]
command = "pg_dump shop | gzip > shop.sql.gz"
schedule = "0 3 * * *"
pool = "reports"
timeout = "2h"
overlap = "allow"
missed = "catch up"
catch_up = 4
max_attempts = 3
retry_delay = "2h"
priority = 5
[jobs.nightly]
run_on_success = "backup"
run_on_event = ["a", "b"]
steps.load = { command = ["./load", "a b"], after = ["extract"] }
steps.extract = { command = "./extract" }
steps.mourn = { command = "x", after_failure = "load", after_end = "extract" }
[jobs.warm]
command = "warm"
schedule = "@reboot"
)");
  EXPECT_EQ(file.pools, (std::map<std::string, std::size_t>{{"io.mail", 3}, {"reports", 2}}));
  const JobDefinition& backup = file.jobs.at(0);
  EXPECT_EQ(backup.kind.command.argv, (Words{"/bin/sh", "-c", "pg_dump shop | gzip > shop.sql.gz"}));
  EXPECT_EQ(backup.kind.command.folder, "/srv/shop");
  EXPECT_EQ(backup.kind.command.grace, 10s);
  EXPECT_EQ(backup.kind.pool, "reports");
  EXPECT_EQ(backup.kind.timeout, 2h);
  EXPECT_EQ(backup.kind.max_attempts, 3);
  EXPECT_EQ(backup.kind.backoff.cap, 2h);
  EXPECT_EQ(backup.trigger->schedule->next(parse_instant("2027-01-01T00:00Z")),
            parse_instant("2027-01-01T18:00Z"));
  EXPECT_EQ(backup.trigger->overlap, Overlap::allow);
  EXPECT_EQ(backup.trigger->missed, Missed::catch_up);
  EXPECT_EQ(backup.trigger->catch_up, 4);
  EXPECT_EQ(backup.trigger->job.priority, 5);
  EXPECT_TRUE(backup.trigger->while_declared);

  const JobDefinition& nightly = file.jobs.at(1);
  EXPECT_EQ(nightly.trigger->on_success, Words{"backup"});
  EXPECT_EQ(nightly.trigger->on_event, (Words{"a", "b"}));
  EXPECT_EQ(nightly.steps.at(0).kind.name, "nightly.load");
  EXPECT_EQ(nightly.steps.at(0).kind.command.argv, (Words{"./load", "a b"}));
  EXPECT_EQ(nightly.steps.at(2).after.at(0).needs, Needs::failure);
  EXPECT_EQ(nightly.steps.at(2).after.at(1).needs, Needs::any_end);

  EXPECT_TRUE(file.jobs.at(2).run_on_boot);
  EXPECT_FALSE(file.jobs.at(2).trigger);
}

TEST(JobsFile, PassesSettingsFromDefaultsToJobsToSteps) {
  const JobsFile file = parse(R"([jobs.a]
folder = "data"
env = { B = "job", C = 3 }
shell = "bash -eu"
steps.s = { command = "s", env.C = "step", timeout = "1s", folder = "~/s" }
[jobs.b]
command = "b"
on_failure = false
inherit_env = false
[defaults]
env = { A = "defaults", B = "defaults" }
timeout = "1m"
stdin = "yes"
on_failure = "./alert"
)");
  const CommandKind& step = file.jobs.at(0).steps.at(0).kind;
  EXPECT_EQ(step.command.argv, (Words{"bash", "-eu", "-c", "s"}));
  EXPECT_EQ(step.command.env,
            (std::map<std::string, std::string>{{"A", "defaults"}, {"B", "job"}, {"C", "step"}}));
  EXPECT_EQ(step.command.folder, "/home/ada/s");
  EXPECT_EQ(step.command.input, "yes");
  EXPECT_EQ(step.timeout, 1s);
  EXPECT_EQ(file.jobs.at(0).kind.command.folder, "/srv/shop/data");

  const Command& alert = file.jobs.at(0).on_failure->command;
  EXPECT_EQ(alert.argv, (Words{"/bin/sh", "-c", "./alert"}));
  EXPECT_EQ(alert.folder, "/srv/shop");
  EXPECT_EQ(alert.env.at("B"), "job");

  EXPECT_FALSE(file.jobs.at(1).on_failure);
  EXPECT_EQ(file.jobs.at(1).kind.timeout, 1min);
  EXPECT_EQ(file.jobs.at(1).kind.command.env.at("LOGNAME"), "ada");
}

TEST(JobsFile, ReadsFilesAsEditorsSaveThem) {
  const JobsFile file = parse(
      "\xEF\xBB\xBF# größe\r\n[jobs.größe]\r\ncommand = '''\r\na\r\nb'''\r\n"
      "[jobs.\"日報 1\"]\r\n\tcommand = \"\"\"a \\\r\n  é\"\"\"\r\nenv = {\r\n  A = 'é',\r\n}");
  EXPECT_EQ(file.jobs.at(0).name, "größe");
  EXPECT_EQ(file.jobs.at(0).kind.command.argv.back(), "a\nb");
  EXPECT_EQ(file.jobs.at(1).name, "日報 1");
  EXPECT_EQ(file.jobs.at(1).kind.command.argv.back(), "a é");
  EXPECT_TRUE(parse("").jobs.empty());
}

TEST(JobsFile, ReportsEveryProblemAtOnceInOrder) {
  const Words problems = problems_in(R"([jobs.backup]
command = "x"
shedule = "0 3 * * *"
timeout = 30
[defaults]
retries = 3
[jobs.other]
schedule = "61 * * * *"
)");
  ASSERT_EQ(problems.size(), 5U) << ::testing::PrintToString(problems);
  EXPECT_EQ(problems[0], R"(3: unknown key "shedule" in [jobs.backup]; did you mean "schedule"?)");
  EXPECT_TRUE(has(problems[1], "4: timeout in [jobs.backup]: must be a time with its unit"));
  EXPECT_EQ(problems[2], R"(6: unknown key "retries" in [defaults]; did you mean "max_attempts"?)");
  EXPECT_EQ(problems[3], "7: [jobs.other] needs either a command or steps");
  EXPECT_TRUE(has(problems[4], "8: schedule in [jobs.other]"));
  EXPECT_TRUE(has(problems[4], "minute"));
}

TEST(JobsFile, NamesTheCauseOfEachMistake) {
  const std::string job = "[jobs.a]\ncommand = 'x'\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {job + "pool = 'comands'",
       R"(3: pool in [jobs.a]: there is no entry in [pools] for "comands"; did you)"},
      {job + "run_on_success = 'b'", R"(there is no job "b")"},
      {job + "on_failure = 'a'", "give it run_on_failure"},
      {job + "zone = 'Mars/Base'\nschedule = '0 3 * * *'", "Mars/Base"},
      {job + "overlap = 'alow'", "allow"},
      {job + "max_attempts = 0", "from 1 to"},
      {job + "env = { V = 1.10 }", R"("V" must be text)"},
      {job + "env = { 'A=B' = '' }", "cannot be the name of a variable"},
      {job + "args = { a-b = 1, a_b = 2 }", "TASKWELL_ARG_A_B"},
      {job + "args = { a = nan }", "finite"},
      {job + "folder = '~bob'", "only ~ alone"},
      {job + "steps.s.command = 'y'", "either a command or steps"},
      {job + "[jobs.a.b]\ncommand = 'y'", "a name with a dot needs quotes"},
      {job + "[jobs.a]", "3: "},
      {job + "schedule = daily", "text needs quotes"},
      {job + "stdin = été", "text needs quotes"},
      {job + "stdin = \"\\d\"", "single quotes"},
      {job + "stdin = “x”", "straight quotes"},
      {job + "priority\u00a0= 1", "no-break space"},
      {"# a\r[jobs]\r", "LF or CRLF"},
      {job + "stdin = '\xE9 '", "save the file as UTF-8"},
      {std::string{"\xFF\xFE[\0j\0", 6}, "save it as UTF-8"},
      {"0 3 * * * backup", "import-crontab"},
      {"SHELL=/bin/sh\n0 3 * * * backup", "import-crontab"},
      {"[backup]\ncommand = 'x'", "[jobs.NAME]"},
      {"timeout = '1h'", "belongs under [defaults]"},
      {"[[jobs]]\ncommand = 'x'", "must be a table"},
      {"[jobs]\na = 'x'", "must be a table with a command"},
      {"[jobs.a]\ncommand = []", "not empty"},
      {"[jobs.a]\ncommand = \"a\\u0000\"", "NUL"},
      {"[jobs.\"\\u001b\"]\ncommand = 'x'", R"("\x1b" cannot be a name)"},
      {"[pools]\nio = 0", "from 1 to"},
      {"[pools]\n'io.' = 1", "both sides of each dot"},
      {"[jobs.a]\nsteps.one = { command = 'x', after = 'on' }", R"(no step "on"; did you mean "one"?)"},
      {"[jobs.a]\nsteps.b = { command = 'x', after = 'c' }\nsteps.c = { command = 'x', after = 'b' }",
       "2: the steps of [jobs.a] wait for each other in a cycle: b -> c -> b"},
      {"[jobs.a]\nsteps.b.command = 'x'\n[jobs.'a.b']\ncommand = 'x'", R"(also defines the name "a.b")"},
  };
  for (const auto& [text, cause] : cases) {
    const Words problems = problems_in(text);
    EXPECT_EQ(problems.size(), 1U) << text << ::testing::PrintToString(problems);
    EXPECT_TRUE(has(problems.empty() ? "" : problems.front(), cause)) << text;
  }
}

TEST(JobsFile, RefusesEndlessNestingWithoutCrashing) {
  std::string dotted;
  for (int i = 0; i < 500'000; ++i) dotted += "a.";
  EXPECT_TRUE(has(problems_in(dotted + "a = 1").at(0), "5,000 dots"));
  EXPECT_TRUE(has(problems_in(dotted.substr(0, 2000) + "a = 1").at(0), "nested"));
  EXPECT_TRUE(has(problems_in("a = " + std::string(500'000, '[')).at(0), "nested"));
}

TEST(JobsFile, KnowsWhichJobsAreForOtherUsers) {
  const std::vector<Problem> foreign = jobs_of_other_users(parse(R"([jobs]
any = { command = "x" }
named = { command = "x", user = "ada" }
numbered = { command = "x", user = "1000" }
other = { command = "x", user = "root" })"),
                                                           ada);
  ASSERT_EQ(foreign.size(), 1U);
  EXPECT_EQ(foreign.front().line, 5);
}

TEST(DeclaredArguments, AreCompletedAndChecked) {
  const Json declared{{"days", 7}, {"to", "ops"}};
  EXPECT_EQ(with_defaults(declared, {{"days", 1.5}}), (Json{{"days", 1.5}, {"to", "ops"}}));
  EXPECT_EQ(with_defaults(declared, nullptr), declared);
  EXPECT_THROW((void)with_defaults(declared, {{"dais", 1}}), InvalidArgument);
  EXPECT_THROW((void)with_defaults(declared, {{"days", "7; reboot"}}), InvalidArgument);
  EXPECT_THROW((void)with_defaults(declared, 7), InvalidArgument);
  EXPECT_EQ(with_defaults(Json::object(), {{"anything", 1}}), (Json{{"anything", 1}}));
}

}  // namespace
}  // namespace taskwell::command::test
