#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include <taskwell/command.hpp>
#include <taskwell/scheduler.hpp>

#include "command/output.hpp"
#include "command/sandbox.hpp"
#include "command/spawn.hpp"
#include "runtime/support.hpp"

namespace taskwell::command::test {
namespace {

using namespace std::chrono_literals;

class CommandJob : public ::testing::Test {
 protected:
  CommandJob() { jobs.start(); }

  Job<Json> start(Command command, const Json& args = Json::object(), KindOptions<Json> options = {}) {
    if (command.folder.empty()) command.folder = box.path;
    const std::string kind = "command-" + std::to_string(++kinds);
    commands.handle(kind, std::move(command), std::move(options));
    return jobs.enqueue(Kind<Json, Json>{kind}, args);
  }

  static JobInfo end_of(const Job<Json>& job) {
    EXPECT_TRUE(eventually([&] { return has_ended(job.info().state); }));
    return job.info();
  }

  JobInfo run(Command command, const Json& args = Json::object()) {
    return end_of(start(std::move(command), args));
  }
  std::string output_of(Command command, const Json& args = Json::object()) {
    return jobs.log(run(std::move(command), args).id);
  }

  Sandbox box;
  Runtime runtime;
  Scheduler jobs{runtime, ":memory:"};
  Commands commands{jobs};
  int kinds = 0;
};

TEST_F(CommandJob, LogsBothStreamsInOrderAndRecordsSuccess) {
  const JobInfo job = run(shell("echo one; echo two >&2; echo; printf three"));
  EXPECT_EQ(job.state, JobState::succeeded);
  EXPECT_EQ(job.result, R"({"exit_status":0})");
  EXPECT_EQ(job.pool, "commands");
  EXPECT_EQ(jobs.log(job.id), "one\ntwo\n\nthree\n");
  EXPECT_EQ(output_of(shell(R"(printf 'ends blank\n\n')")), "ends blank\n\n");
}

TEST_F(CommandJob, RecordsTheExitStatusOrTheSignal) {
  const JobInfo failed = run(shell("exit 3"));
  EXPECT_EQ(failed.state, JobState::failed);
  EXPECT_EQ(failed.error, "exit status 3");
  EXPECT_EQ(failed.result, R"({"exit_status":3})");
  const JobInfo killed = run(shell("kill -USR1 $$"));
  EXPECT_EQ(killed.error, "killed by signal USR1");
  EXPECT_EQ(killed.result, R"({"signal":"USR1"})");
}

TEST_F(CommandJob, SaysWhyItCannotStart) {
  box.write("plain", "echo");
  box.write_script("windows", "#!/bin/sh\r\necho\r\n");
  EXPECT_TRUE(has(run({.argv = {"no-such-program"}}).error, "no such program in PATH"));
  EXPECT_TRUE(has(run({.argv = {"./missing"}}).error, "No such file"));
  EXPECT_TRUE(has(run({.argv = {"./plain"}}).error, "Permission denied"));
  EXPECT_TRUE(has(run({.argv = {"./windows"}}).error, "LF line ends"));
  EXPECT_TRUE(has(run({.argv = {"true"}, .folder = box.path / "gone"}).error, "cannot enter the folder"));
  EXPECT_THROW(commands.handle("empty", {}), InvalidArgument);
  EXPECT_THROW(commands.handle("odd", {.argv = {"true"}, .env = {{"A=B", "c"}}}), InvalidArgument);
}

TEST_F(CommandJob, LooksForTheProgramInItsOwnPath) {
  box.write_script("bin/greet", "#!/bin/sh\necho \"$1\"\n");
  EXPECT_EQ(output_of({.argv = {"greet", "a $b; c"}, .env = {{"PATH", "/nowhere:bin"}}}), "a $b; c\n");
}

TEST_F(CommandJob, GetsItsArgumentsAsVariablesAndNeverAsCode) {
  const Json args{{"dry-run", true}, {"text", "$(touch hacked); 'a'\nb"}, {"list", {1, 2}}};
  const JobInfo job =
      run(shell(R"(printf '%s|' "$TASKWELL_ARG_DRY_RUN" "$TASKWELL_ARG_TEXT" $TASKWELL_ARG_LIST \
                                   "$TASKWELL_ARGS" $TASKWELL_JOB_ID $TASKWELL_ATTEMPT)"),
          args);
  EXPECT_EQ(jobs.log(job.id),
            "true|$(touch hacked); 'a'\nb|[1,2]|" + args.dump() + "|" + job.id.str() + "|1|\n");
  EXPECT_FALSE(box.exists("hacked"));
}

TEST_F(CommandJob, RefusesArgumentsThatAnEnvironmentWouldChange) {
  for (const Json& args : {Json{{"a", std::string{"x\0y", 3}}}, Json{{"a-b", 1}, {"a_b", 2}},
                           Json{{"a", std::string(200'000, 'x')}}}) {
    EXPECT_EQ(run(shell("touch ran"), args).reason, Reason::invalid_arguments);
  }
  EXPECT_FALSE(box.exists("ran"));
  EXPECT_EQ(output_of(shell("echo ${#TASKWELL_ARG_A}"), {{"a", std::string(100'000, 'x')}}), "100000\n");
}

TEST_F(CommandJob, ReadsItsInputOrNothing) {
  EXPECT_EQ(output_of(shell("wc -c")), "0\n");
  EXPECT_EQ(output_of({.argv = {"wc", "-c"}, .input = std::string(1'000'000, 'x')}), "1000000\n");
  EXPECT_EQ(run({.argv = {"true"}, .input = std::string(1'000'000, 'x')}).state, JobState::succeeded);
}

TEST_F(CommandJob, InheritsNoDescriptorAndNoIgnoredSignal) {
  const int leak = fcntl(STDIN_FILENO, F_DUPFD, 77);
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(output_of({.argv = {"ls", "/proc/self/fd"}}), "0\n1\n2\n3\n");
  EXPECT_EQ(run(shell("kill -PIPE $$")).error, "killed by signal PIPE");
  std::signal(SIGPIPE, before);
  close(leak);
}

TEST_F(CommandJob, TakesItsResultFromTheNamedFile) {
  EXPECT_EQ(run(shell(R"(echo '{"rows": 12}' > "$TASKWELL_RESULT"; echo "$TASKWELL_RESULT" > where)")).result,
            R"({"rows":12})");
  EXPECT_FALSE(std::filesystem::exists(trim(box.read("where"))));
  EXPECT_TRUE(has(run(shell(R"(echo done > "$TASKWELL_RESULT")")).error, R"(must hold JSON, not "done")"));
  EXPECT_TRUE(has(run(shell(R"(ln -s /dev/zero "$TASKWELL_RESULT")")).error, "larger than the limit"));
  EXPECT_EQ(run(shell(R"(mkfifo "$TASKWELL_RESULT")")).state, JobState::succeeded);
  EXPECT_EQ(run(shell(R"(echo '{' > "$TASKWELL_RESULT"; exit 4)")).error, "exit status 4");
}

TEST_F(CommandJob, ShowsProgressAndOutputWhileItRuns) {
  const Job<Json> job = start(shell("echo begun; echo '::progress 3/10 copying'; " + wait_for_go));
  ASSERT_TRUE(
      eventually([&] { return job.info().progress.last_item == "copying" && !jobs.log(job).empty(); }));
  EXPECT_EQ(job.info().progress.percent, 30);
  box.write("go", "");
  EXPECT_EQ(jobs.log(end_of(job).id), "begun\n");
}

TEST_F(CommandJob, RetriesAFailure) {
  const JobInfo job = end_of(start(shell("[ $TASKWELL_ATTEMPT = 3 ]"), Json::object(),
                                   {.max_attempts = 5, .backoff = {.first = 1ms}}));
  EXPECT_EQ(job.state, JobState::succeeded);
  EXPECT_EQ(job.attempt, 3);
}

TEST_F(CommandJob, CanBeRunFromAHandler) {
  const Kind<int, int> twice{"twice"};
  jobs.handle(twice, [this](Context& ctx, int n) {
    return commands.run(ctx, shell(R"(echo $((TASKWELL_ARG_N * 2)) > "$TASKWELL_RESULT")"), {{"n", n}})
        .get<int>();
  });
  EXPECT_EQ(jobs.enqueue(twice, 21).result().get(), 42);
}

TEST_F(CommandJob, KeepsBothEndsOfAFloodInFlatMemory) {
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const std::string bytes = std::to_string(150'000'000 / taskwell::test::scale / taskwell::test::scale);
  const std::string flood =
      "echo first; yes | head -c " + bytes + "; head -c " + bytes + " /dev/zero; echo; echo last";
  const long before = peak_kib();
  const std::string log = output_of(shell(flood));
  EXPECT_LT(peak_kib() - before, 100'000);
  EXPECT_LT(log.size(), 4 * jobs.options().max_log);
  EXPECT_TRUE(log.starts_with("first\ny\n"));
  EXPECT_TRUE(log.ends_with("last\n"));
  EXPECT_TRUE(has(log, "bytes"));
}

TEST_F(CommandJob, TimesOutInEndlessOutput) {
  EXPECT_EQ(end_of(start({.argv = {"yes"}}, Json::object(), {.timeout = 100ms})).reason, Reason::timeout);
}

TEST_F(CommandJob, EndsWithItsExitAndTakesItsGroupAlong) {
  const JobInfo job = run(shell("sleep 1000 & echo $! > pid; echo started"));
  EXPECT_EQ(job.state, JobState::succeeded);
  EXPECT_FALSE(is_running(box.await_pid("pid")));
  EXPECT_TRUE(has(jobs.log(job.id), "started\ntaskwell: ended the processes"));
}

TEST_F(CommandJob, EndsWithItsExitThoughAnotherSessionFloodsItsOutput) {
  const JobInfo job =
      run(shell("setsid sh -c 'echo $$ > pid; exec yes' & until [ -s pid ]; do sleep 0.01; done"));
  EXPECT_EQ(job.state, JobState::succeeded);
  EXPECT_TRUE(eventually([pid = box.await_pid("pid")] { return !is_running(pid); }));
}

TEST_F(CommandJob, DoesNotEndWithItsOutput) {
  const Job<Json> job = start(shell("exec >&- 2>&-; echo > closed; " + wait_for_go + "; exit 7"));
  (void)box.await("closed");
  box.write("go", "");
  EXPECT_EQ(end_of(job).error, "exit status 7");
}

TEST_F(CommandJob, SparesItsBackgroundOnRequest) {
  Command command = shell("(" + wait_for_go + "; seq 100000 && echo > survived) &");
  command.keep_background = true;
  EXPECT_EQ(run(command).state, JobState::succeeded);
  box.write("go", "");
  EXPECT_EQ(box.await("survived"), "\n");
}

TEST_F(CommandJob, GivesTheWholeGroupTimeToCleanUp) {
  box.write_script("child",
                   "#!/bin/sh\ntrap 'sleep 0.4; echo > clean; exit' TERM\necho > ready\n" + wait_for_go);
  Command command = shell("./child > /dev/null 2>&1; true");
  command.grace = 1h;
  const Job<Json> job = start(command);
  (void)box.await("ready");
  job.cancel();
  const JobInfo ended = end_of(job);
  EXPECT_EQ(ended.state, JobState::cancelled);
  EXPECT_EQ(ended.result, R"({"signal":"TERM"})");
  EXPECT_TRUE(box.exists("clean"));
}

TEST_F(CommandJob, KillsAGroupThatIgnoresTerm) {
  Command command = shell("trap '' TERM; sleep 1000 & echo $! > pid; wait");
  command.grace = 50ms;
  const Job<Json> job = start(command);
  const pid_t grandchild = box.await_pid("pid");
  job.cancel();
  EXPECT_EQ(end_of(job).result, R"({"signal":"KILL"})");
  EXPECT_TRUE(eventually([&] { return !is_running(grandchild); }));
}

TEST_F(CommandJob, IsNoSuccessWhenItExitsCleanlyOnTerm) {
  const Job<Json> job = start(shell("trap 'exit 0' TERM; echo > ready; " + wait_for_go));
  (void)box.await("ready");
  job.cancel();
  EXPECT_EQ(end_of(job).state, JobState::cancelled);
}

TEST_F(CommandJob, ReapsOnlyItsOwnChildren) {
  const pid_t other = spawn({.argv = {"/bin/sh", "-c", "exit 42"}});
  ASSERT_TRUE(eventually([&] { return !is_running(other); }));
  EXPECT_EQ(run(shell("true &")).state, JobState::succeeded);
  int status = 0;
  ASSERT_EQ(waitpid(other, &status, 0), other);
  EXPECT_EQ(WEXITSTATUS(status), 42);
}

TEST_F(CommandJob, RecoversWhenItsTemporaryFolderIsCleanedAway) {
  (void)run(shell(R"(rmdir "${TASKWELL_RESULT%/*}")"));
  EXPECT_EQ(run(shell(R"(echo 1 > "$TASKWELL_RESULT")")).result, "1");
}

TEST_F(CommandJob, KeepsManyAtOnceApart) {
  const Kind<Json, Json> kind{"many"};
  commands.handle(kind.name(), shell(R"(echo $TASKWELL_ARG_N | tee "$TASKWELL_RESULT")"));
  std::vector<Json> args;
  args.reserve(100);
  for (int n = 0; n < 100; ++n) args.push_back({{"n", n}});
  int n = 0;
  for (const Job<Json>& job : jobs.enqueue_many(kind, args)) {
    EXPECT_EQ(job.result().get(), n);
    EXPECT_EQ(jobs.log(job), std::to_string(n++) + "\n");
  }
}

TEST(Output, IsSortedTheSameHoweverItIsCut) {
  const std::string_view text =
      "a\n::progress 1/4\n\nb ::progress 2\n::progress 50% half way\r\n::progress 7 x\n::progress 3/\n"
      "::progress -1\n::progress 2x\n::progress 99999999999999999999\nend";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    std::string seen;
    OutputReader reader{[&](std::string_view lines) { (seen += lines) += '\n'; },
                        [&](const ProgressLine& line) {
                          seen += '<' + std::to_string(line.done) + ',' +
                                  std::to_string(line.total.value_or(-1)) + ',' + std::string{line.item} +
                                  '>';
                        }};
    for (std::size_t at = 0; at < text.size(); at += size) reader.add(text.substr(at, size));
    reader.finish();
    ASSERT_EQ(
        seen,
        "a\n<1,4,>\nb ::progress 2\n<50,100,half way><7,-1,x>::progress 3/\n::progress -1\n::progress 2x\n"
        "::progress 99999999999999999999\nend\n")
        << size;
  }
}

}  // namespace
}  // namespace taskwell::command::test
