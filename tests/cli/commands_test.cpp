#include <csignal>

#include "cli/program.hpp"

namespace taskwell::command::test {
namespace {

using Cli = Program;

TEST_F(Cli, GivesEachCommandHelpWithAnExampleAndAManualEntry) {
  const std::string overview = taskwell({"--help"}).out;
  const std::string manual = contents("docs/taskwell.1");
  for (const std::string name : {"serve", "init", "check", "import-crontab", "next", "enqueue", "jobs",
                                 "triggers", "show", "logs", "cancel", "retry", "emit", "pause", "resume"}) {
    const Outcome help = taskwell({name, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_EQ(taskwell({"help", name}).out, help.out);
    EXPECT_TRUE(has(help.out.substr(help.out.find("Example:")), "taskwell " + name));
    EXPECT_TRUE(has(overview, "  " + name + " "));
    EXPECT_TRUE(has(manual, "\n.B " + name.substr(0, name.find('-'))));
  }
}

TEST_F(Cli, ExitsWithTwoAndTheCauseForBadInput) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "Usage"},
      {{"serv"}, R"(did you mean "serve"?)"},
      {{"jobs", "--limit", "0"}, "--limit"},
      {{"jobs", "--state", "faild"}, "failed"},
      {{"show", "abc"}, "not a job's id"},
      {{"check", "none.toml"}, "cannot read none.toml"},
      {{"check", "/dev/zero"}, "larger than the limit"},
      {{"next", "61 * * * *"}, "minute"},
      {{"next", "@daily", "--zone", "Mars/Base"}, "Mars/Base"},
      {{"next", "@daily", "--after", "soon"}, "--after"},
      {{"enqueue", "a", "--delay", "5"}, "--delay"},
      {{"enqueue", "a", "--args", "{"}, "--args"},
      {{"enqueue", "a", "days"}, "NAME=VALUE"},
      {{"emit", "a", "{"}, "the payload"},
      {{"import-crontab", "-", "--prefix", "two words"}, "one word"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = taskwell(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(has(outcome.err, cause));
  }
  EXPECT_TRUE(is_empty(box.path));
}

TEST_F(Cli, NeverPrintsADatabasePassword) {
  // It is malformed, so no connection is tried.
  const std::string database = "postgres://ada:hunter2@/shop?no_such_option=1";
  for (const Words& arguments : {Words{"jobs", database}, Words{database}, Words{"jobs", "--db", database}}) {
    const Outcome outcome = taskwell(arguments);
    EXPECT_NE(outcome.status, 0);
    EXPECT_FALSE(has(outcome.out + outcome.err, "hunter2"));
  }
}

TEST_F(Cli, NextListsInstantsInUtcOrLocalTimes) {
  EXPECT_EQ(taskwell({"next", "0 17 31 12 * repeat 2 every 1h", "--zone", "Asia/Tokyo", "--after",
                      "2027-01-01T00:00:00Z", "--count", "3", "--json"})
                .json(),
            (Json{"2027-12-31T08:00:00Z", "2027-12-31T09:00:00Z", "2028-12-31T08:00:00Z"}));
  EXPECT_EQ(taskwell({"next", "at", "2027-07-01T09:00", "--after", "2027-01-01", "--json"}).json(),
            Json{"2027-07-01T08:00:00Z"});
  EXPECT_EQ(taskwell({"next", "@daily first 2", "--json"}).json().size(), 2U);
  const std::string text = taskwell({"next", "0 9 * * *", "--after", "2027-07-01", "--count", "1"}).out;
  EXPECT_TRUE(has(text, "09:00"));
  EXPECT_TRUE(has(text, "(Europe/Lisbon)\n  Thu 2027-07-01 09:00:00 +01:00\n"));
}

TEST_F(Cli, CheckListsJobsOrEveryProblem) {
  box.write("good.toml",
            "[jobs.größe]\ncommand = 'a'\nschedule = 'at 2100-01-01T12:00'\n[jobs.b]\ncommand = 'b'");
  const Json first = taskwell({"check", "good.toml", "--json"}).json().at("jobs").at(0);
  EXPECT_EQ(first.at("name"), "größe");
  EXPECT_EQ(first.at("next_runs"), Json{"2100-01-01T12:00:00Z"});
  const std::string table = taskwell({"check", "good.toml"}).out;
  EXPECT_TRUE(has(table, "\ngröße  Fri 2100-01-01 12:00:00"));
  EXPECT_TRUE(has(table, "\nb      -"));

  box.write("bad.toml", "[jobs.a]\ncommand = 'a'\nshedule = '@daily'\ntimeot = '1h'");
  for (const char* command : {"check", "serve"}) {
    const Outcome outcome = taskwell({command, "bad.toml"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.err,
              "bad.toml:3: unknown key \"shedule\" in [jobs.a]; did you mean \"schedule\"?\n"
              "bad.toml:4: unknown key \"timeot\" in [jobs.a]; did you mean \"timeout\"?\n");
  }
  EXPECT_FALSE(box.exists("taskwell.db"));
}

TEST_F(Cli, InitWritesAFileThatRunsAndNeverOverwritesOne) {
  ASSERT_EQ(taskwell({"init"}).status, 0);
  const auto server = serve();
  EXPECT_EQ(taskwell({"logs", enqueue({"hello", "name=you", "--wait"})}).out, "Hello, you\n");
  EXPECT_TRUE(has(taskwell({"logs", enqueue({"pipeline", "--wait"})}).out, "loading 12 rows\n"));
  box.write("jobs.toml", "mine");
  EXPECT_EQ(taskwell({"init"}).status, 1);
  EXPECT_EQ(box.read("jobs.toml"), "mine");
}

TEST_F(Cli, AnImportedCrontabRunsAsCronRanIt) {
  box.write_script("bin/sendmail", "#!/bin/sh\n{ echo \"$*\"; cat; } > draft; mv draft mail\n");
  env.emplace_back("FROM_THE_SERVER=1");
  const Outcome import =
      taskwell({"import-crontab", "-"}, "PATH=" + (box.path / "bin").string() + R"(:/usr/bin:/bin
MAILTO=ops@example.org
MAILFROM=cron@example.org
@reboot cat; echo "[$FROM_THE_SERVER] 100\% $PWD"; exit 3%one%two
)");
  ASSERT_EQ(import.status, 0);
  EXPECT_TRUE(has(import.err, "crontab:2: note: "));
  EXPECT_TRUE(has(import.out, "zone = \"Europe/Lisbon\""));
  box.write("elsewhere/jobs.toml", import.out);
  const auto server = serve("elsewhere/jobs.toml");
  EXPECT_EQ(box.await("mail"),
            "-i -t -f cron@example.org\nTo: ops@example.org\nSubject: cat failed: exit status 3\n"
            "Content-Type: text/plain; charset=UTF-8\n\none\ntwo\n[] 100% " +
                box.path.string() + "\n\n");
}

TEST_F(Cli, ImportFailsWhenALineIsLostAndPrintsTheRest) {
  const Outcome outcome = taskwell({"import-crontab", "-"}, "@daily good\n99 * * * * bad\n");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(has(outcome.out, "[jobs.good]"));
  EXPECT_TRUE(has(outcome.err, "crontab:2: not imported"));
}

TEST_F(Cli, ServeRefusesAnotherUsersJob) {
  const std::string crontab =
      "@reboot " + std::to_string(geteuid()) + " mine\n@reboot someone-else touch ran\n";
  box.write("jobs.toml", taskwell({"import-crontab", "-", "--system"}, crontab).out);
  EXPECT_EQ(taskwell({"check", "jobs.toml"}).status, 0);
  const Outcome refusal = taskwell({"serve", "jobs.toml", "--listen", "127.0.0.1:0"});
  EXPECT_EQ(refusal.status, 2);
  EXPECT_TRUE(has(refusal.err, R"(is for the user "someone-else")"));
  box.write("jobs.toml",
            taskwell({"import-crontab", "-", "--system", "--user", std::to_string(geteuid())}, crontab).out);
  EXPECT_TRUE(has(serve()->err(), "serving 1 job "));
  EXPECT_FALSE(box.exists("ran"));
}

TEST_F(Cli, OnlyEnqueueAndServeCreateAStore) {
  for (const Words& arguments :
       {Words{"jobs"}, Words{"triggers"}, Words{"show", "1"}, Words{"logs", "1"}, Words{"cancel", "1"},
        Words{"retry", "1"}, Words{"emit", "a"}, Words{"pause", "a"}}) {
    const Outcome outcome = taskwell(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(has(outcome.err, "taskwell.db"));
  }
  EXPECT_TRUE(is_empty(box.path));
}

TEST_F(Cli, WorksOnTheStoreWithoutAServer) {
  env.emplace_back("TASKWELL_DB=other.db");
  const std::string id = enqueue({"later", "n=7", "code=007", "v=1.10", "on=true", "--name", "first"});
  EXPECT_TRUE(box.exists("other.db"));
  EXPECT_EQ(job(id).at("args"), (Json{{"n", 7}, {"code", "007"}, {"v", "1.10"}, {"on", true}}));
  const std::string second = enqueue({"later", R"({"a": 1})", "--after", id});
  EXPECT_EQ(job(second).at("state"), "waiting");
  const Json page = taskwell({"jobs", "--limit", "1", "--json"}).json();
  EXPECT_EQ(page.at("jobs").at(0).at("id"), second);
  EXPECT_TRUE(has(taskwell({"jobs", "--cursor", page.at("next")}).out, "later: first"));

  EXPECT_EQ(taskwell({"retry", id}).status, 1);
  EXPECT_EQ(taskwell({"cancel", id, "--json"}).json().at("state"), "cancelled");
  EXPECT_EQ(taskwell({"cancel", id}).status, 1);
  EXPECT_EQ(taskwell({"retry", id}).status, 0);
  EXPECT_EQ(taskwell({"show", "999999"}).status, 1);

  box.write("jobs.toml", "jobs.later.command = 'echo $TASKWELL_ARG_A'");
  const auto server = serve();
  EXPECT_EQ(taskwell({"logs", second, "--follow"}).out, "1\n");
}

TEST_F(Cli, EnqueueWaitsWithProgressAndExitsWithTheOutcome) {
  box.write("jobs.toml",
            "[jobs.work]\nargs = { status = '0', n = 1 }\ncommand = '''echo '::progress 1/2 half'; " +
                wait_for_go + "; exit $TASKWELL_ARG_STATUS'''");
  const auto server = serve();
  const auto waiter = start({"taskwell", "enqueue", "work", "--wait"});
  waiter->await_message("|>>>>>>>>>>__________|50%");
  box.write("go", "");
  EXPECT_EQ(waiter->wait().status, 0);

  const Outcome failed = taskwell({"enqueue", "work", "status=9", "--wait", "--json"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_EQ(failed.json().at("result").at("exit_status"), 9);
  EXPECT_TRUE(has(failed.err, "exit status 9"));

  EXPECT_TRUE(has(taskwell({"enqueue", "wrok"}).err, R"(did you mean "work"?)"));
  EXPECT_TRUE(has(taskwell({"enqueue", "work", "n=many"}).err, R"(must be like 1, not "many")"));
  EXPECT_TRUE(has(taskwell({"enqueue", "work", "statsu=1"}).err, R"(did you mean "status"?)"));
  EXPECT_EQ(ended(enqueue({"work", "statsu=1", "--force"})).at("reason"), "invalid_arguments");
}

TEST_F(Cli, EnqueueDrawsAWorkflowsStepsAndNoBarForAJobThatReportsNothing) {
  box.write("jobs.toml",
            "jobs.plain.command = 'echo a; sleep 0.3; echo b'\n[jobs.flow]\nsteps.a.command = 'true'\n"
            "steps.b.command = '''" +
                wait_for_go + "'''");
  const auto server = serve();
  const std::string told = taskwell({"enqueue", "plain", "--wait"}).err;
  EXPECT_TRUE(has(told, "job 1 (plain) succeeded"));
  EXPECT_FALSE(has('\n' + told, "\n0")) << told;
  const auto waiter = start({"taskwell", "enqueue", "flow", "--wait"});
  waiter->await_message("|50% 1/2");
  box.write("go", "");
  EXPECT_TRUE(has(waiter->wait().err, "|100% 2/2 succeeded"));
}

TEST_F(Cli, EnqueueSaysWhenNoServerIsRunning) {
  box.write("jobs.toml", "jobs.work.command = 'true'");
  const auto server = serve();
  EXPECT_EQ(taskwell({"enqueue", "work"}).err, "");
  server->signal(SIGTERM);
  server->wait();
  EXPECT_TRUE(has(taskwell({"enqueue", "work"}).err, R"(no running server has "work")"));
}

TEST_F(Cli, LogsFollowUntilTheJobEnds) {
  box.write("jobs.toml", "jobs.talk.command = '''echo early; " + wait_for_go + "; echo late'''");
  const auto server = serve();
  const auto follower = start({"taskwell", "logs", enqueue({"talk"}), "--follow"});
  ASSERT_TRUE(eventually([&] { return follower->out() == "early\n"; }));
  EXPECT_FALSE(follower->has_exited());
  box.write("go", "");
  EXPECT_EQ(follower->wait().out, "early\nlate\n");
}

TEST_F(Cli, SpellsOutControlCharactersInJobText) {
  box.write("jobs.toml", R"(jobs.noisy.command = '''
    printf '::progress 1/2 \033[2J\n\033]0;x\007 \302\233 \377\r\n'
    printf '"\302\233\177"' > "$TASKWELL_RESULT"''')");
  const auto server = serve();
  const Outcome waited = taskwell({"enqueue", "noisy", "a=\xC2\x9B", "--wait"});
  const std::string id = waited.out.substr(0, waited.out.size() - 1);
  std::string all = waited.err;
  for (const Words& arguments : {Words{"logs", id}, Words{"logs", id, "--json"}, Words{"show", id},
                                 Words{"show", id, "--json"}, Words{"jobs"}, Words{"jobs", "--json"}}) {
    all += taskwell(arguments).out;
  }
  EXPECT_EQ(all.find_first_of("\x1b\x07\x9b\x7f\r"), std::string::npos) << all;
  EXPECT_TRUE(has(all, R"(\x1b]0;x\x07 \x9b)"));
  EXPECT_EQ(job(id).at("result"), "\xC2\x9B\x7F");
  EXPECT_TRUE(has(taskwell({"logs", id, "--raw"}).out, "\x1b]0;x"));
}

TEST_F(Cli, ColoursOnlyATerminalThatWantsIt) {
  enqueue({"any"});
  const Words on_terminal{"script", "-qec", "'" TASKWELL_PROGRAM "' jobs", "/dev/null"};
  EXPECT_FALSE(has(taskwell({"jobs"}).out, "\x1b"));
  EXPECT_TRUE(has(start(on_terminal)->wait().out, "\x1b[33mqueued\x1b[0m"));
  env.emplace_back("NO_COLOR=1");
  const std::string plain = start(on_terminal)->wait().out;
  EXPECT_TRUE(has(plain, "queued"));
  EXPECT_FALSE(has(plain, "\x1b"));
}

TEST_F(Cli, PausesAndResumesTriggersAndPools) {
  box.write("jobs.toml", "pools.slow = 1\n[jobs.a]\ncommand = 'true'\nschedule = '@yearly'\npool = 'slow'");
  const auto server = serve();
  EXPECT_EQ(taskwell({"pause", "a"}).out, "paused the trigger a\n");
  EXPECT_EQ(taskwell({"triggers", "--json"}).json().at("triggers").at(0).at("paused"), true);
  EXPECT_EQ(taskwell({"resume", "a", "--json"}).json().at("paused"), false);
  EXPECT_TRUE(has(taskwell({"triggers"}).out, "-01-01 00:00:00"));
  EXPECT_TRUE(has(taskwell({"pause", "slwo"}).err, R"(did you mean "slow"?)"));

  EXPECT_EQ(taskwell({"pause", "slow"}).out, "paused the pool slow\n");
  const std::string id = enqueue({"a"});
  EXPECT_TRUE(has(taskwell({"show", id}).out, "paused"));
  EXPECT_EQ(taskwell({"resume", "slow", "--pool"}).status, 0);
  EXPECT_EQ(ended(id).at("state"), "succeeded");
}

}  // namespace
}  // namespace taskwell::command::test
