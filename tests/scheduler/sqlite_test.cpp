// The store as a file: strangers, sharing, locks, growth and cost.

#include <sqlite3.h>

#include <fstream>
#include <sstream>

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

namespace fs = std::filesystem;

/// The application's own connection.
class Sql {
 public:
  explicit Sql(const std::string& path) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    connection_.reset(opened);
    sqlite3_busy_timeout(opened, 120'000);
  }

  [[nodiscard]] sqlite3* get() const { return connection_.get(); }

  /// Gives the first value of each row, joined with commas.
  std::string operator()(const std::string& sql) const {
    std::string values;
    const auto add = [](void* to, int, char** row, char**) {
      std::string& text = *static_cast<std::string*>(to);
      text.append(text.empty() ? "" : ",").append(row[0]);
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(get(), sql.c_str(), add, &values, nullptr), SQLITE_OK) << sqlite3_errmsg(get());
    return values;
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

class SqliteFile : public SchedulerTest {
 protected:
  void SetUp() override { SQLITE_ONLY(); }

  /// Leaves no store and no node.
  void clear() {
    node.reset();
    for (const char* suffix : {"", "-wal", "-shm", "-nodes"}) fs::remove(place.store + suffix);
  }

  /// Expects opening to be refused with every file as it was, and gives the message.
  std::string refusal() {
    const std::string before = bytes_of(place.store);
    const std::string log_before = bytes_of(place.store + "-wal");
    const std::string message = thrown<InvalidArgument>([&] { reopen(); });
    EXPECT_TRUE(bytes_of(place.store) == before && bytes_of(place.store + "-wal") == log_before) << message;
    EXPECT_HAS(message, place.store);
    return message;
  }

  /// Makes the store inside a database of the application's.
  Sql share() {
    clear();
    Sql app{place.store};
    app("PRAGMA auto_vacuum = 1; PRAGMA journal_mode = WAL; PRAGMA user_version = 7; PRAGMA application_id = "
        "9;"
        "CREATE TABLE job (title); INSERT INTO job VALUES ('baker')");
    restart({.share_file = true});
    return app;
  }
};

TEST_F(SqliteFile, AFileOfAnotherKindIsRefusedUntouched) {
  for (const std::string& content : Strings{"x", "my notes\n", std::string(8192, '\0'),
                                            std::string{"SQLite format 3\0", 16} + std::string(5000, 'x')}) {
    clear();
    std::ofstream{place.store, std::ios::binary} << content;
    EXPECT_HAS(refusal(), "not a Taskwell store");
    EXPECT_EQ(std::distance(fs::directory_iterator{place.folder}, {}), 1);
  }
}

TEST_F(SqliteFile, AnotherProgramsDatabaseIsRefusedUntouched) {
  for (const char* setup : {"CREATE TABLE job (id)", "PRAGMA user_version = 1", "PRAGMA application_id = 5",
                            "PRAGMA journal_mode = WAL; CREATE TABLE orders (id)"}) {
    for (const int keep_log : {0, 1}) {
      clear();
      {
        const Sql stranger{place.store};
        sqlite3_db_config(stranger.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log, nullptr);
        stranger(setup);
      }
      EXPECT_HAS(refusal(), "another SQLite database");
    }
  }
}

TEST_F(SqliteFile, AStoreFromANewerVersionIsRefusedUntouched) {
  add("echo");
  node.reset();
  Sql{place.store}("PRAGMA user_version = 999");
  EXPECT_HAS(refusal(), "newer version");
}

TEST_F(SqliteFile, APathThatCannotHoldAStoreIsNamed) {
  const auto open = [this](const fs::path& path, const SchedulerOptions& options = {}) {
    const Scheduler opened{runtime(), path.string(), options};
  };
  EXPECT_HAS(thrown<InvalidArgument>([&] { open(place.folder); }), "is a folder");
  EXPECT_HAS(thrown<InvalidArgument>([&] { open(place.folder / "no" / "jobs.db"); }), "no/jobs.db");
  EXPECT_THROW(open(""), InvalidArgument);
  EXPECT_THROW(open(place.folder / "absent.db", {.create = false}), NotFound);
  EXPECT_FALSE(fs::exists(place.folder / "absent.db"));
  EXPECT_NO_THROW(open(place.folder / "a b?c#d%20é.db"));
  EXPECT_TRUE(fs::exists(place.folder / "a b?c#d%20é.db"));
}

TEST_F(SqliteFile, ANewStoreIsPrivateAndManyMayMakeItAtOnce) {
  clear();
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back(
          [this] { EXPECT_NO_THROW(Node(place, clock, {.store_timeout = 120s}).add("idle")); });
    }
  }
  restart();
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 8}));
  for (const fs::directory_entry& file : fs::directory_iterator{place.folder}) {
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file.path();
  }
}

TEST_F(SqliteFile, ACopyMadeWhileItRunsIsAWholeStore) {
  const auto job = add("sleep", 5);
  settle();
  Place copy;
  Sql{place.store}("VACUUM INTO '" + copy.store + "'");
  Node restored{copy, clock};
  restored.handle("sleep", [](Context&, const Json&) { return "restored"; });
  restored.jobs.start();
  EXPECT_EQ(result_of(restored.jobs.job(job)), "restored");
}

TEST_F(SqliteFile, SharingLeavesTheApplicationsOwnThingsAlone) {
  const Sql app = share();
  EXPECT_EQ(result_of(add("echo", 1)), 1);
  restart({.share_file = true});
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 1}));
  EXPECT_EQ(app("PRAGMA user_version; PRAGMA application_id; PRAGMA auto_vacuum; SELECT * FROM job"),
            "7,9,1,baker");
  EXPECT_EQ(app("SELECT name FROM sqlite_master WHERE name NOT LIKE '%taskwell_%'"), "job");
  EXPECT_HAS(thrown<InvalidArgument>([&] { reopen(); }), "set share_file");
  app("UPDATE taskwell_setting SET value = 999 WHERE name = 'format'");
  EXPECT_HAS(thrown<InvalidArgument>([&] { reopen({.share_file = true}); }), "newer version");
}

TEST_F(SqliteFile, AJobExistsOnlyIfTheApplicationCommits) {
  const Sql app = share();
  const auto before = add("echo");
  settle();
  app("BEGIN IMMEDIATE");
  jobs().enqueue(app.get(), echo, "lost");
  app("ROLLBACK");
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 1}));

  app("BEGIN IMMEDIATE; INSERT INTO job VALUES ('smith')");
  const auto first = jobs().enqueue(app.get(), echo, 1, {.after = {before}});
  EXPECT_THROW(jobs().enqueue(app.get(), echo, 0, {.after = {JobId{999'999}}}), NotFound);
  const auto second = jobs().enqueue(app.get(), echo, 2, {.after = {first}, .concurrency_key = "k"});
  EXPECT_FALSE(jobs().find(first));
  app("COMMIT");
  EXPECT_EQ(result_of(second), 2);
  EXPECT_EQ(app("SELECT * FROM job"), "baker,smith");
}

TEST_F(SqliteFile, AWrongConnectionIsRefused) {
  const Sql app = share();
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().enqueue(app.get(), echo, 1); }), "BEGIN IMMEDIATE");
  const Sql elsewhere{(place.folder / "other.db").string()};
  elsewhere("BEGIN IMMEDIATE");
  EXPECT_HAS(thrown<InvalidArgument>([&] { jobs().enqueue(elsewhere.get(), echo, 1); }), "store's file");
}

TEST_F(SqliteFile, WhenTheWinnerOfAKeyRollsBackTheLosersJobExists) {
  const Sql app = share();
  app("BEGIN IMMEDIATE");
  jobs().enqueue(app.get(), echo, "winner", {.unique_key = "k"});
  const auto loser = jobs().enqueue_async(echo, "loser", {.unique_key = "k"});
  EXPECT_FALSE(loser.wait_for(50ms));
  app("ROLLBACK");
  EXPECT_EQ(result_of(loser.get()), "loser");
}

TEST_F(SqliteFile, AJobCancelledBeforeAnyNodeSawItCanBeRetried) {
  const Sql app = share();
  const JobId before = add("echo");
  settle();
  reopen({.share_file = true});
  app("BEGIN IMMEDIATE");
  const auto job = jobs().enqueue(app.get(), echo, 1, {.after = {before}});
  app("COMMIT");
  job.cancel();
  jobs().retry(job);
  jobs().start();
  EXPECT_EQ(status(job), "succeeded");
}

TEST_F(SqliteFile, NoCallerSeesBusyWhileAnOutsiderHoldsTheLock) {
  Node second{place, nullptr};
  const Sql outsider{place.store};
  outsider("BEGIN IMMEDIATE");
  {
    std::vector<std::jthread> threads;
    threads.reserve(32);
    for (int i = 0; i < 32; ++i) {
      threads.emplace_back([&, i] {
        for (int n = 0; n < 10; ++n) EXPECT_NO_THROW((i % 4 == 0 ? second : *node).add("echo", n));
      });
    }
    EXPECT_EQ(jobs().counts(), Counts{});
    std::this_thread::sleep_for(3s);
    outsider("COMMIT");
  }
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 320}));
}

TEST_F(SqliteFile, TheLogStaysBoundedUnderConstantReads) {
  const Sql app = share();
  app("PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF");
  std::vector<std::jthread> readers;
  readers.reserve(2);
  for (int i = 0; i < 2; ++i) {
    readers.emplace_back([this](const std::stop_token& stop) {
      const Sql reader{place.store};
      while (!stop.stop_requested()) {
        reader("BEGIN; SELECT count(*) FROM job");
        std::this_thread::sleep_for(5ms);
        reader("COMMIT");
      }
    });
  }
  // The application writes the bulk, and only Taskwell's commits can start the log over. That changes the
  // salt in its header.
  const std::string log = place.store + "-wal";
  const auto salt = [&] {
    std::string bytes(8, ' ');
    std::ifstream{log, std::ios::binary}.seekg(16).read(bytes.data(), 8);
    return bytes;
  };
  for (const std::string first = salt(); salt() == first;) {
    app("UPDATE job SET title = randomblob(1000000)");
    add("idle");
    ASSERT_LT(fs::file_size(log), 1'000'000'000U);
  }
}

TEST_F(SqliteFile, StopsGrowingAndKeepsNothingOfPrunedJobs) {
  restart({.retention = {.succeeded = 1h, .failed = 1h}});
  handle("busy", [](Context& ctx, const Json&) {
    ctx.log("a line");
    if (ctx.attempt() == 1) throw Boom{};
    ctx.add_child(AnyKind{"fail"}, 1);
    return nullptr;
  });
  const Sql sql{place.store};
  std::vector<int> pages;
  for (int round = 0; round < 6; ++round) {
    const auto batch = node->add_many(
        "busy", 500, {.name = "n", .deadline = clock->now() + 1h, .max_attempts = 2, .backoff = Backoff{0s}});
    add("echo", 1, {.after = {batch[0], batch[1]}, .unique_key = "k", .concurrency_key = "k"});
    for (int step = 0; step < 3; ++step) {
      settle();
      clock->advance(2h);
    }
    settle();
    pages.push_back(std::stoi(sql("PRAGMA page_count")));
  }
  EXPECT_LE(pages.back(), pages.front() * 5 / 4);
  for (const std::string table : {"job", "outcome", "ready", "run", "stop", "wait", "expiry", "edge", "memo",
                                  "attempt", "log", "tie"}) {
    EXPECT_EQ(sql("SELECT count(*) FROM " + table), "0") << table;
  }
}

/// Counts the steps of SQLite's virtual machine on every connection opened meanwhile. Unlike time, they do
/// not depend on the machine's load.
class StepCounter {
 public:
  StepCounter() { sqlite3_auto_extension(reinterpret_cast<void (*)()>(&attach)); }
  ~StepCounter() { sqlite3_reset_auto_extension(); }

  static std::int64_t during(const std::function<void()>& work) {
    const std::int64_t before = steps_;
    work();
    return steps_ - before;
  }

 private:
  static int attach(sqlite3* connection, char** /*error*/, const void* /*api*/) {
    sqlite3_progress_handler(connection, 10, [](void*) { return steps_ += 10, 0; }, nullptr);
    return SQLITE_OK;
  }

  static inline std::atomic<std::int64_t> steps_{0};
};

TEST_F(SqliteFile, CostDoesNotGrowWithHistoryOrBacklog) {
  const StepCounter counter;
  restart();
  const auto grow = [this](int count) {
    node->add_many("echo", count, {.name = "old"});
    node->add_many("fail", count / 10);
    node->add_many("idle", count);
    node->add_many("echo", count, {.delay = 1h});
    settle();
  };
  grow(200);
  const std::vector<std::pair<std::string, std::function<void()>>> uses{
      {"a job", [this] { add("echo", 1, {.after = {add("echo")}, .unique_key = "k"}), settle(); }},
      {"a restart", [this] { restart(), settle(); }},
      {"the overview", [this] { (void)jobs().counts(), (void)jobs().kinds(), (void)jobs().pools(); }},
      {"a deep page", [this] { (void)jobs().list({.state = JobState::succeeded, .cursor = JobId{150}}); }},
      {"a page of failures", [this] { (void)jobs().list({.state = JobState::failed, .limit = 10}); }},
      {"a page of a kind", [this] { (void)jobs().list({.kind = "idle"}); }}};
  std::vector<std::int64_t> small;
  small.reserve(uses.size());
  for (const auto& [name, use] : uses) small.push_back(StepCounter::during(use));
  grow(million / 20);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    EXPECT_GT(small[i], 0);
    // The constant leaves room for a few more idle cycles of the node.
    EXPECT_LE(StepCounter::during(uses[i].second), 2 * small[i] + 2000) << uses[i].first;
  }
}

}  // namespace
}  // namespace taskwell::test
