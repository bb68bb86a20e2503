#include <csignal>

#include "cli/program.hpp"

namespace taskwell::command::test {
namespace {

using Serve = Program;
namespace fs = std::filesystem;

/// A command with a grandchild that ignores TERM.
const std::string stubborn = R"(command = "trap '' TERM; sleep 1000 & echo $! > pid; wait")";

TEST_F(Serve, RunsAScheduleWithItsPlannedTimeInTheFilesFolder) {
  box.write("conf/jobs.toml", R"([jobs.tick]
schedule = "every 1s"
steps.only.command = 'echo "$TASKWELL_SCHEDULED_AT" >> ticks')");
  const auto server = serve("conf/jobs.toml");
  const std::string planned = box.await("conf/ticks").substr(0, 20);
  EXPECT_TRUE(planned.ends_with('Z')) << planned;
  EXPECT_TRUE(has(jobs_of("tick").dump(), planned));
}

TEST_F(Serve, RunsJobsOnEventsAndOnOtherJobsEnds) {
  box.write("jobs.toml", R"([jobs.build]
run_on_event = "push"
command = 'echo "$TASKWELL_EVENT_PAYLOAD" > "$TASKWELL_RESULT"'
[jobs.deploy]
run_on_success = "build"
command = 'echo "$TASKWELL_SOURCE_NAME $TASKWELL_SOURCE_RESULT"; exit 1'
[jobs.undo]
run_on_failure = "deploy"
command = 'printf "%s" "$TASKWELL_SOURCE_STATUS: $TASKWELL_SOURCE_OUTPUT" > undone')");
  const auto server = serve();
  EXPECT_EQ(taskwell({"emit", "push", R"({"tag": 7})", "--json"}).json().at("reached"), 1);
  EXPECT_EQ(box.await("undone"), "failed: build {\"tag\":7}\n");
}

TEST_F(Serve, AlertsOnceAfterTheLastAttempt) {
  box.write("jobs.toml", R"([defaults]
on_failure = '{ echo "$TASKWELL_SOURCE_NAME, $TASKWELL_SOURCE_ERROR"; cat; } > draft; mv draft alert; exit 1'
[jobs.flaky]
command = 'seq 100000; echo attempt $TASKWELL_ATTEMPT; exit 5'
max_attempts = 2
retry_delay = "1ms")");
  const auto server = serve();
  enqueue({"flaky"});
  const std::string alert = box.await("alert");
  EXPECT_TRUE(alert.starts_with("flaky, exit status 5\n99")) << alert;
  EXPECT_TRUE(alert.ends_with("\n100000\nattempt 2\n"));
  server->await_message("(flaky.on_failure) failed");
  EXPECT_EQ(jobs_of("flaky.on_failure").size(), 1U);
}

TEST_F(Serve, GivesStepsTheArgumentsAndAllEarlierResults) {
  box.write("jobs.toml", R"([jobs.flow]
args = { a = "default", b = "default" }
steps.first-one.command = '''echo '{"path": "a b"}' > "$TASKWELL_RESULT"'''
steps.big = { after = "first-one", command = '''printf '"%0200000d"' 0 > "$TASKWELL_RESULT"''' }
steps.rescue = { after_failure = "big", command = "touch rescued" }
[jobs.flow.steps.last]
after = "big"
command = '''
echo "$TASKWELL_ARG_A $TASKWELL_ARG_B $TASKWELL_RESULT_FIRST_ONE_PATH ${TASKWELL_RESULT_BIG-absent}"
cp "$TASKWELL_INPUTS" inputs''')");
  const auto server = serve();
  const std::string id = enqueue({"flow", "b=given", "--wait"});
  EXPECT_TRUE(has(taskwell({"logs", id}).out, "<==\ndefault given a b absent\n"));
  EXPECT_EQ(Json::parse(box.read("inputs")).at("results").at("big"), std::string(200'000, '0'));
  EXPECT_TRUE(has(taskwell({"show", id}).out, "flow.first-one"));
  EXPECT_FALSE(box.exists("rescued"));
}

TEST_F(Serve, RunsABootJobOnceAcrossRestarts) {
  box.write("jobs.toml", "[jobs.warm]\ncommand = 'true'\nrun_on_boot = true");
  auto server = serve();
  server->await_message("(warm) succeeded");
  server.reset();
  server = serve();
  EXPECT_EQ(jobs_of("warm").size(), 1U);
}

TEST_F(Serve, KeepsSecretsFromCommandsAndTheApi) {
  box.write("jobs.toml",
            "[jobs.env]\ncommand = ['env']\n[jobs.quiet]\ncommand = 'true'\nenv.KEY = 'swordfish'\n"
            "schedule = '@yearly'\nargs = { days = 7 }");
  env.insert(env.end(), {"TASKWELL_TOKEN=a-long-enough-secret", "TASKWELL_DB=secret.db", "PLAIN=passed"});
  const auto server = serve();
  token = "a-long-enough-secret";
  const std::string seen = taskwell({"logs", enqueue({"env", "--wait"})}).out;
  EXPECT_TRUE(has(seen, "PLAIN=passed"));
  EXPECT_FALSE(has(seen + server->err(), "secret"));
  const std::string answers = request("/api/v1/kinds") + request("/api/v1/triggers") +
                              request("/api/v1/jobs/" + enqueue({"quiet", "--wait"}));
  EXPECT_TRUE(has(answers, R"({"days":7})"));
  EXPECT_FALSE(has(answers, "swordfish"));
}

TEST_F(Serve, TakesJobsButNoCommandsOverHttp) {
  box.write("jobs.toml", "[jobs.greet]\ncommand = 'echo $TASKWELL_ARG_TO'\nargs = { to = 'all' }");
  const auto server = serve();
  const auto post = [this](const std::string& body) {
    return request("/api/v1/jobs", {"--header", "Content-Type: application/json", "--data", body});
  };
  for (const char* body :
       {R"({"kind": "touch ran"})", R"({"kind": "greet", "args": {"command": "touch ran"}})",
        R"({"kind": "greet", "command": "touch ran"})"}) {
    EXPECT_TRUE(has(post(body), "\n4"));
  }
  EXPECT_TRUE(has(post(R"({"kind": "greet", "args": {"to": "; touch ran"}})"), "\n202"));
  EXPECT_EQ(taskwell({"logs", jobs_of("greet").at(0).at("id"), "--follow"}).out, "; touch ran\n");
  EXPECT_FALSE(box.exists("ran"));
}

TEST_F(Serve, MakesAPrivateTokenThatOutlastsARestart) {
  box.write("jobs.toml", "");
  auto server = serve("jobs.toml", {}, {"sh", "-c", R"(umask 0; exec "$@")", "-"});
  const std::string first = token;
  EXPECT_TRUE(has(request("/api/v1/stats"), "\n200"));
  token = "wrong";
  EXPECT_TRUE(has(request("/api/v1/stats"), "\n401"));
  EXPECT_EQ(box.read("taskwell.db-token"), first + "\n");
  for (const fs::directory_entry& file : fs::recursive_directory_iterator{box.path}) {
    const fs::perms shared = file.status().permissions() & (fs::perms::group_all | fs::perms::others_all);
    EXPECT_TRUE(file.path().filename() == "jobs.toml" || shared == fs::perms::none) << file.path();
  }
  server = serve();
  EXPECT_EQ(token, first);
  permissions(box.path / "taskwell.db-token", fs::perms::others_read, fs::perm_options::add);
  server = serve();
  EXPECT_NE(token, first);
}

TEST_F(Serve, ReloadsAGoodFileAndKeepsTheOldForABadOne) {
  box.write("jobs.toml",
            "pools.p = 1\n[jobs.old]\nschedule = '@yearly'\nsteps.b = { command = 'true', after = 'a' }\n"
            "steps.a.command = '''echo > begun; " +
                wait_for_go + "'''\n[jobs.say]\ncommand = 'echo 1'");
  const auto server = serve();
  const std::string running = enqueue({"old"});
  (void)box.await("begun");

  box.write("jobs.toml", "[jobs.say]\ncomand = 'echo 2'");
  server->signal(SIGHUP);
  server->await_message("the old jobs stay");
  EXPECT_TRUE(has(server->err(), "jobs.toml:2: unknown key"));
  EXPECT_EQ(taskwell({"logs", enqueue({"say", "--wait"})}).out, "1\n");

  box.write("jobs.toml", "pools.p = 5\n[jobs.say]\ncommand = 'echo 3'\nschedule = '@yearly'");
  server->signal(SIGHUP);
  server->await_message("reloaded 1 job");
  EXPECT_EQ(taskwell({"logs", enqueue({"say", "--wait"})}).out, "3\n");
  const Json triggers = taskwell({"triggers", "--json"}).json().at("triggers");
  ASSERT_EQ(triggers.size(), 1U);
  EXPECT_EQ(triggers.at(0).at("name"), "say");
  EXPECT_TRUE(eventually([&] { return has(request("/api/v1/pools"), R"("limit":5)"); }));
  box.write("go", "");
  EXPECT_EQ(ended(running).at("state"), "succeeded");
}

TEST_F(Serve, LeavesAnotherFilesTriggersAloneAndFiresThemOnlyWhileItIsServed) {
  box.write("a.toml", "[jobs.a]\ncommand = 'true'\nrun_on_event = 'ping'");
  box.write("b.toml", "[jobs.b]\ncommand = 'true'\nrun_on_event = 'ping'");
  const auto a = serve("a.toml");
  const auto b = serve("b.toml");
  a->signal(SIGHUP);
  a->await_message("reloaded");
  taskwell({"emit", "ping"});
  b->await_message("(b) succeeded");
  b->signal(SIGTERM);
  EXPECT_EQ(b->wait().status, 0);
  taskwell({"emit", "ping"});
  EXPECT_TRUE(eventually([&] { return jobs_of("a").size() == 2; }));
  EXPECT_EQ(jobs_of("b").size(), 1U);
  EXPECT_EQ(taskwell({"triggers", "--json"}).json().at("triggers").size(), 2U);
}

TEST_F(Serve, DrainsOnTerm) {
  box.write("jobs.toml", "jobs.slow.command = '''echo > begun; " + wait_for_go + "'''");
  const auto server = serve("jobs.toml", {"--drain", "1h"});
  const std::string id = enqueue({"slow"});
  (void)box.await("begun");
  server->signal(SIGTERM);
  server->await_message("stopping");
  box.write("go", "");
  EXPECT_EQ(server->wait().status, 0);
  EXPECT_EQ(job(id).at("state"), "succeeded");
}

TEST_F(Serve, LeavesTheWholeStoreInOneFileAfterACleanStop) {
  box.write("jobs.toml", "jobs.work.command = 'true'");
  const auto server = serve();
  const std::string id = enqueue({"work", "--wait"});
  server->signal(SIGTERM);
  EXPECT_EQ(server->wait().status, 0);
  copy_file(box.path / "taskwell.db", box.path / "copy.db");
  EXPECT_EQ(taskwell({"show", id, "--db", "copy.db", "--json"}).json().at("state"), "succeeded");
}

TEST_F(Serve, UsesAnAttemptForACommandThatAShutdownStops) {
  box.write("jobs.toml", "jobs.slow.command = 'echo >> runs; exec sleep 1000'");
  const auto server = serve("jobs.toml", {"--drain", "0"});
  const std::string id = enqueue({"slow"});
  (void)box.await("runs");
  server->signal(SIGINT);
  EXPECT_EQ(server->wait().status, 0);
  EXPECT_EQ(job(id).at("state"), "failed");
  EXPECT_EQ(job(id).at("reason"), "interrupted");
}

TEST_F(Serve, StopsAtOnceOnASecondTerm) {
  box.write("jobs.toml", "[jobs.slow]\ngrace = '1h'\n" + stubborn);
  const auto server = serve("jobs.toml", {"--drain", "1h"});
  enqueue({"slow"});
  const pid_t grandchild = box.await_pid("pid");
  server->signal(SIGTERM);
  server->await_message("stopping");
  server->signal(SIGTERM);
  EXPECT_TRUE(has(server->wait().err, "killed job"));
  EXPECT_TRUE(eventually([&] { return !is_running(grandchild); }));
}

TEST_F(Serve, LeavesNothingRunningAfterATimeout) {
  box.write("jobs.toml", "[jobs.slow]\ntimeout = '1s'\ngrace = '10ms'\n" + stubborn);
  const auto server = serve();
  EXPECT_EQ(ended(enqueue({"slow"})).at("reason"), "timeout");
  // On a very busy machine the time can be up before there is a grandchild.
  const std::string pid = box.read("pid");
  EXPECT_TRUE(pid.empty() || eventually([&] { return !is_running(std::stoi(pid)); }));
}

TEST_F(Serve, LeavesNothingBehindWhenKilledAndAlertsAfterARestart) {
  box.write("jobs.toml", "[jobs.slow]\non_failure = 'echo $TASKWELL_SOURCE_NAME > alert'\n" + stubborn);
  env.back() += "/tmp";
  create_directory(box.path / "tmp");
  auto server = serve();
  const std::string id = enqueue({"slow"});
  const pid_t grandchild = box.await_pid("pid");
  EXPECT_FALSE(is_empty(box.path / "tmp"));
  server.reset();
  EXPECT_TRUE(eventually([&] { return !is_running(grandchild) && is_empty(box.path / "tmp"); }));
  server = serve();
  EXPECT_EQ(ended(id).at("reason"), "interrupted");
  EXPECT_EQ(box.await("alert"), "slow\n");
}

TEST_F(Serve, KnowsExitStatusesThoughItsParentIgnoredChildren) {
  box.write("jobs.toml", "jobs.a.command = 'exit 6'");
  const auto server = serve("jobs.toml", {}, {"env", "--ignore-signal=CHLD"});
  EXPECT_EQ(ended(enqueue({"a"})).at("error"), "exit status 6");
}

TEST_F(Serve, AsPidOneReapsOrphansEndsGroupsAndObeysTerm) {
  Words launcher{"unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"};
  Words probe = launcher;
  probe.emplace_back("true");
  if (const Outcome outcome = start(probe)->wait(); outcome.status != 0) {
    GTEST_SKIP() << "a PID namespace is not permitted here: " << outcome.err;
  }
  box.write("jobs.toml", R"(defaults.grace = "10ms"
jobs.orphans.command = 'for i in 1 2 3; do setsid true & sleep 1000 & done; exit 3'
jobs.census.command = 'cat /proc/1/comm; ! grep -E "sleep|\) Z" /proc/[0-9]*/stat'
jobs.halt.command = 'kill 1'
[jobs.slow]
)" + stubborn);
  const auto server = serve("jobs.toml", {}, launcher);
  EXPECT_EQ(ended(enqueue({"orphans"})).at("error"), "exit status 3");
  const std::string slow = enqueue({"slow"});
  (void)box.await("pid");
  taskwell({"cancel", slow});
  EXPECT_EQ(ended(slow).at("state"), "cancelled");
  std::string census;
  EXPECT_TRUE(eventually([&] { return ended(census = enqueue({"census"})).at("state") == "succeeded"; }));
  ASSERT_EQ(taskwell({"logs", census}).out, "taskwell\n");
  enqueue({"halt"});
  EXPECT_EQ(server->wait().status, 0);
}

TEST_F(Serve, RunsTheNightlyExample) {
  copy("examples/nightly", box.path / "nightly", fs::copy_options::recursive);
  remove_all(box.path / "nightly/archives");
  remove(box.path / "nightly/alerts.log");
  const auto server = serve("nightly/jobs.toml");
  for (int night = 0; night < 3; ++night) enqueue({"nightly", "keep=2", "--wait"});
  const Outcome sums =
      start({"sh", "-c", "cd nightly/archives && ls | wc -l && sha256sum -c *.sha256"})->wait();
  EXPECT_EQ(sums.status, 0);
  EXPECT_TRUE(sums.out.starts_with("4\n")) << sums.out;
  const Json archive = job(jobs_of("nightly.archive").at(0).at("id"));
  EXPECT_EQ(archive.at("progress").at("percent"), 100);
  EXPECT_TRUE(has(sums.out, archive.at("result").at("file").get<std::string>()));
  EXPECT_FALSE(box.exists("nightly/alerts.log"));

  EXPECT_EQ(taskwell({"enqueue", "nightly", "source=missing", "keep=1", "--wait"}).status, 1);
  server->await_message("(nightly.on_failure) succeeded");
  EXPECT_TRUE(has(box.read("nightly/alerts.log"), "nightly failed: step archive: exit status 1\n    find:"));
  EXPECT_EQ(std::distance(fs::directory_iterator{box.path / "nightly/archives"}, {}), 4);
}

}  // namespace
}  // namespace taskwell::command::test
