// Real processes, killed. TASKWELL_KILLS sets how many times, and TASKWELL_SEED the moments and the load.
// The test's own process has no other thread while it forks.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <random>

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

constexpr AnyKind work{"work"};

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

/// On SQLite the lease is too long to help: a dead process must be noticed without it.
SchedulerOptions options() { return {.lease = on_postgres() ? 1s : 1h, .store_timeout = 120s}; }

/// A child process, which is killed when this is destroyed.
class Process {
 public:
  explicit Process(const std::function<void()>& body) : pid_(::fork()) {
    if (pid_ < 0) throw std::system_error{errno, std::generic_category(), "fork"};
    if (pid_ > 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      body();
    } catch (const std::exception& error) {
      std::cerr << "in a child process: " << error.what() << '\n';
      ::_exit(1);
    }
    ::_exit(0);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    EXPECT_TRUE(was_killed());
  }

  /// Waits for its end, which must be either SIGKILL or success.
  bool was_killed() {
    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    const bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    EXPECT_TRUE(killed || status == 0) << "wait status " << status;
    return killed;
  }

 private:
  pid_t pid_;
};

/// What the processes saw, in order. Each line is one write, so it outlives a kill.
class Journal {
 public:
  explicit Journal(const Place& place)
      : path_(place.folder / "journal"), file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600)) {}
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { ::close(file_); }

  /// Lines are padded to one size, so that none straddles a page and can be torn.
  void note(const std::string& what, JobId id, std::int64_t value = 0) const {
    std::string line = what + ' ' + id.str() + ' ' + std::to_string(value);
    line.resize(63, ' ');
    if (::write(file_, (line + '\n').data(), 64) != 64) std::abort();
  }
  [[nodiscard]] std::uintmax_t lines() const { return std::filesystem::file_size(path_) / 64; }

  void replay(const std::function<void(const std::string&, JobId, std::int64_t)>& reader) const {
    std::ifstream in{path_};
    std::string what;
    for (std::int64_t id = 0, value = 0; in >> what >> id >> value;) reader(what, JobId{id}, value);
  }

 private:
  std::filesystem::path path_;
  int file_;
};

/// Every run gives a result of its own, so that a second outcome cannot pass for the first.
void handle_mixed_load(Node& node, const Journal& journal) {
  const auto handle = [&](std::string_view kind, std::function<void(Context&)> body, KindOptions<Json> more) {
    node.handle(
        kind,
        [&journal, body = std::move(body)](Context& ctx, const Json&) {
          journal.note("start", ctx.job_id());
          body(ctx);
          const std::int64_t token = std::random_device{}();
          journal.note("return", ctx.job_id(), token);
          return token;
        },
        std::move(more));
  };
  handle("work", [](Context&) {}, {});
  handle("once", [](Context& ctx) { ctx.sleep_for(2ms); }, {.run_once = true});
  handle("parent", [](Context& ctx) { ctx.add_child(work, 0), ctx.add_child(work, 1); }, {});
  handle("flaky",
         [](Context& ctx) {
           if (ctx.attempt() == 1) throw Boom{};
         },
         {.max_attempts = 2, .backoff = {.first = 1ms}});
  handle("staged",
         [&journal](Context& ctx) {
           int stage = ctx.last_checkpoint<int>().value_or(0);
           for (journal.note("resume", ctx.job_id(), stage); stage < 3;) {
             ctx.checkpoint(++stage);
             journal.note("saved", ctx.job_id(), stage);
           }
         },
         {});
  handle("reader",
         [&journal](Context& ctx) { journal.note("read", ctx.job_id(), std::ssize(ctx.results_of(work))); },
         {});
}

[[noreturn]] void run_mixed_load(const Place& place, const Journal& journal, unsigned seed) {
  Node node{place, nullptr, options()};
  handle_mixed_load(node, journal);
  node.jobs.start();
  std::mt19937 random{seed};
  const auto add = [&](std::string_view kind, const JobOptions& more = {}) {
    const std::int64_t tag = std::random_device{}();
    const auto job = node.add(kind, tag, more);
    journal.note("added", job, tag);
    job.result().on_complete([&journal, id = job.id()](const Future<Json>& result) {
      journal.note("ended", id, result.error() ? -1 : result.get().get<std::int64_t>());
    });
    return job;
  };
  const std::vector<std::function<void()>> moves{
      [&] {
        std::int64_t tag = 0;
        for (const auto& job : node.add_many("work", 40)) journal.note("added", job, tag++);
      },
      [&] { add("reader", {.after = {add("work", {.delay = 3ms}), add("work")}}); },
      [&] { add("reader", {.after = {add("parent"), add("flaky")}}); },
      [&] { add("once"); },
      [&] { add("staged", {.concurrency_key = std::to_string(random() % 3)}); },
      [&] { add("work", {.delay = 1ms}).cancel(); },
      [&] {
        Workflow workflow;
        workflow.step("a", work, 0).step("b", work, 0, {"a"}).step("c", AnyKind{"reader"}, 0, {"a", "b"});
        journal.note("workflow", node.jobs.enqueue(workflow));
      },
      [&] { journal.note("tracked", node.jobs.track("request").id()); }};
  while (true) moves[random() % moves.size()]();
}

std::map<JobId, JobInfo> read_store(const Scheduler& jobs) {
  std::map<JobId, JobInfo> all;
  for (JobFilter filter{.limit = 1000};;) {
    const JobPage page = jobs.list(filter);
    for (const JobSummary& job : page.jobs) all.emplace(job.id, jobs.get(job.id));
    if (!page.next) return all;
    filter.cursor = *page.next;
  }
}

void check_store(const std::map<JobId, JobInfo>& all, const Counts& counts) {
  Counts found;
  std::map<JobId, int> members;
  for (const auto& [id, job] : all) {
    ++found[job.state];
    ++members[job.parent ? job.parent : job.workflow];
  }
  EXPECT_EQ(found, counts);
  for (const auto& [id, job] : all) {
    const bool succeeded = job.state == JobState::succeeded;
    const int offspring = job.role == JobRole::workflow ? 3 : job.kind == "parent" && succeeded ? 2 : 0;
    EXPECT_EQ(members[id], offspring) << "job " << id.str();
    const bool may_be_cut = job.kind == "once" || job.role == JobRole::tracked;
    EXPECT_NE(job.reason, Reason::error) << "job " << id.str() << ": " << job.error;
    EXPECT_TRUE(may_be_cut || job.reason != Reason::interrupted) << "job " << id.str();
  }
}

void check_journal(const Journal& journal, const std::map<JobId, JobInfo>& all) {
  struct Seen {
    int starts = 0;
    std::int64_t saved = 0;
    bool gave_its_result = false;
    bool ended = false;
  };
  std::map<JobId, Seen> seen;
  journal.replay([&](const std::string& what, JobId id, std::int64_t value) {
    SCOPED_TRACE(what + " " + id.str());
    ASSERT_TRUE(all.contains(id)) << "an acknowledged job is lost";
    const JobInfo& job = all.at(id);
    Seen& so_far = seen[id];
    if (what == "added") {
      EXPECT_EQ(job.args, std::to_string(value));
    } else if (what == "start") {
      EXPECT_FALSE(so_far.ended) << "it ran after its outcome";
      EXPECT_TRUE(++so_far.starts == 1 || job.kind != "once") << "it ran twice";
      for (const JobEdge& edge : job.prerequisites) {
        EXPECT_TRUE(seen[edge.id].gave_its_result) << "it ran before job " << edge.id.str();
      }
    } else if (what == "return") {
      so_far.gave_its_result |= job.result == std::to_string(value);
    } else if (what == "ended") {
      so_far.ended = true;
      EXPECT_EQ(job.state == JobState::succeeded ? job.result : "-1", std::to_string(value))
          << "two outcomes";
    } else if (what == "saved") {
      so_far.saved = value;
    } else if (what == "resume") {
      EXPECT_GE(value, so_far.saved) << "a checkpoint is lost";
    } else if (what == "read") {
      EXPECT_EQ(value, 2) << "results of prerequisites are missing";
    }
  });
  for (const auto& [id, job] : all) {
    if (job.role != JobRole::job || job.state != JobState::succeeded) continue;
    EXPECT_TRUE(seen[id].gave_its_result) << "job " << id.str() << " succeeded without running";
  }
}

TEST(Crash, KillsAtRandomMomentsLoseNothingAndDoubleNothing) {
  constexpr unsigned kills_for_each_store = 20;
  const unsigned kills = setting("TASKWELL_KILLS", 40);
  const unsigned seed = setting("TASKWELL_SEED", 1);
  std::mt19937 random{seed};
  std::size_t checked = 0;
  for (unsigned done = 0; done < kills && !HasFailure(); done += kills_for_each_store) {
    SCOPED_TRACE("seed " + std::to_string(seed) + ", after " + std::to_string(done) + " kills");
    const Place place;
    const Journal journal{place};
    {
      // Two processes share the store, and either may be the next to die.
      std::array<std::optional<Process>, 2> processes;
      for (unsigned i = done; i < std::min(kills, done + kills_for_each_store); ++i) {
        const std::uintmax_t before = journal.lines();
        const auto load = static_cast<unsigned>(random());
        processes.at(random() % 2).emplace([&] { run_mixed_load(place, journal, load); });
        // Most kills come amid the work; the rest while a process opens the store or recovers another.
        const bool early = random() % 4 == 0;
        const std::uintmax_t lines = early ? 0 : random() % 1000;
        ASSERT_TRUE(eventually([&] { return journal.lines() >= before + lines; }));
        std::this_thread::sleep_for(std::chrono::microseconds{random() % 10'000});
      }
    }
    Node node{place, nullptr, options()};
    handle_mixed_load(node, journal);
    node.jobs.start();
    ASSERT_TRUE(eventually([&] { return node.jobs.counts().unfinished() == 0; }))
        << ::testing::PrintToString(node.jobs.counts());
    const std::map<JobId, JobInfo> all = read_store(node.jobs);
    check_store(all, node.jobs.counts());
    check_journal(journal, all);
    checked += all.size();
  }
  EXPECT_GT(checked, 0U);
  std::cout << kills << " kills, " << checked << " jobs checked\n";
}

TEST(Crash, AJobThatKillsItsProcessIsParkedAndTheRestSucceed) {
  const Place place;
  const JobId poison = Node{place, nullptr}.add_many("risky", 101).at(50);
  const auto drain = [&] {
    Node node{place, nullptr, options()};
    node.handle("risky", [](Context& ctx, const Json& args) {
      if (args == 50) ::kill(::getpid(), SIGKILL);
      return ctx.sleep_for(1ms);
    });
    node.jobs.start();
    if (!eventually([&] { return node.jobs.counts().unfinished() == 0; })) throw Boom{"the jobs never ended"};
  };
  int crashes = 0;
  while (crashes < 20 && Process{drain}.was_killed()) ++crashes;
  EXPECT_EQ(crashes, 2 + 3);
  const Node node{place, nullptr};
  EXPECT_EQ(node.status(poison), "failed: parked");
  EXPECT_EQ(node.jobs.counts(), (Counts{.succeeded = 100, .failed = 1}));
}

TEST(Crash, AFullDiskIsAnOutageThatEndsByItself) {
  SQLITE_ONLY();
  const Place place;
  Signal started;
  Signal release;
  Node node{place, nullptr, {.lease = 1h, .store_timeout = 1s}};
  node.handle("held", [&](Context&, const Json& args) {
    started.raise();
    release.wait();
    return args;
  });
  node.jobs.start();
  const auto job = node.add("held", 7);
  started.wait();

  // No file of this process can be written, the test's output included, until the limit is lifted.
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{0, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &full);
  release.raise();
  const std::string refusal = thrown<Unavailable>([&] { node.add("held"); });
  const bool degraded = eventually([&] { return !node.jobs.health().ok(); });
  ::setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_HAS(refusal, "disk");
  EXPECT_TRUE(degraded);
  EXPECT_EQ(result_of(job), 7);
  EXPECT_EQ(node.jobs.counts(), (Counts{.succeeded = 1}));
}

}  // namespace
}  // namespace taskwell::test
