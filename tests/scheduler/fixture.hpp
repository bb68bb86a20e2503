#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/scheduler.hpp>

#include "runtime/support.hpp"

// These tests are also the stores' conformance suite. They run on PostgreSQL when TASKWELL_TEST_POSTGRES
// holds a URL, and on a SQLite file otherwise. The helpers are not templates, which keeps compiling quick.

#define SQLITE_ONLY() \
  if (::taskwell::test::on_postgres()) GTEST_SKIP() << "about SQLite"

/// Expects `text` to contain `part`.
#define EXPECT_HAS(text, part) EXPECT_PRED2(::taskwell::test::contains, text, part)

namespace taskwell {

namespace store {
class Database;
}

void PrintTo(JobId id, std::ostream* out);
void PrintTo(JobState state, std::ostream* out);
void PrintTo(Reason reason, std::ostream* out);
void PrintTo(const Counts& counts, std::ostream* out);

namespace test {

using AnyKind = Kind<Json, Json>;
inline constexpr AnyKind echo{"echo"};
using Body = std::function<Json(Context&, const Json& args)>;
using WrapDatabase = std::function<std::unique_ptr<store::Database>(std::unique_ptr<store::Database>)>;

[[nodiscard]] bool on_postgres();
[[nodiscard]] bool contains(std::string_view text, std::string_view part);

/// An empty store and a temporary folder, for one test.
struct Place {
  Place();
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place();

  /// `options` with this store's schema and, on PostgreSQL, a folder for output files.
  [[nodiscard]] SchedulerOptions options(SchedulerOptions options = {}) const;

  std::filesystem::path folder;
  std::string store;
  std::string schema;
};

/// One process's worth of Taskwell: a runtime and a scheduler that has not been started.
///
/// It handles no kinds until told to. `handle_basics` adds:
///   "echo"   returns its arguments
///   "fail"   throws "boom"
///   "sleep"  sleeps for `args` seconds, or until it is asked to stop; returns whether it slept to the end
class Node {
 public:
  /// With no clock it runs on the machine's.
  Node(const Place& place, std::shared_ptr<testing::ManualClock> clock, const SchedulerOptions& options = {},
       const WrapDatabase& wrap = {});

  void handle(std::string_view kind, Body body, KindOptions<Json> options = {});
  void handle_basics();
  Job<Json> add(std::string_view kind, const Json& args = nullptr, const JobOptions& options = {});
  /// With the arguments 0, 1, 2 and so on.
  std::vector<Job<Json>> add_many(std::string_view kind, int count, const JobOptions& options = {});

  /// Returns when nothing can move unless the clock does.
  void settle();
  /// Moves the clock from one due time to the next.
  void pass(Duration span);
  /// The same with a stop at every heartbeat, which it takes to see that another node is dead.
  void keep_watch(Duration span);
  /// The state and any reason, such as "queued" or "failed: timeout"; or "gone".
  [[nodiscard]] std::string status(JobId id) const;

  Record<std::string> logged;
  std::shared_ptr<testing::ManualClock> clock;
  Runtime runtime;
  Scheduler jobs;
};

/// Lets several nodes settle, each seeing what the others did.
void settle_all(std::initializer_list<Node*> nodes);
/// Waits for the job's end, and gives its result.
Json result_of(const Job<Json>& job);
/// Waits in real time, for what no signal announces. False only after a hang.
[[nodiscard]] bool eventually(const std::function<bool()>& holds);
/// The job's `waiting_for`, joined with "; ".
[[nodiscard]] std::string waiting_for(const JobSummary& job);

/// A started node with the basic kinds, on a manual clock that begins at 2030-01-01T00:00:00Z.
class SchedulerTest : public ::testing::Test {
 protected:
  SchedulerTest();
  /// Ends the node while the members of derived fixtures still live.
  void TearDown() override { node.reset(); }

  /// Ends the node and makes another on the same store, which has the basic kinds and is not started.
  void reopen(const SchedulerOptions& options = {}, const WrapDatabase& wrap = {});
  /// The same, and starts it.
  void restart(const SchedulerOptions& options = {}, const WrapDatabase& wrap = {});

  [[nodiscard]] Scheduler& jobs() const { return node->jobs; }
  [[nodiscard]] Runtime& runtime() const { return node->runtime; }
  void handle(std::string_view kind, Body body, KindOptions<Json> options = {});
  Job<Json> add(std::string_view kind, const Json& args = nullptr, const JobOptions& options = {});
  void settle() { node->settle(); }
  void pass(Duration span) { node->pass(span); }
  /// Settles first.
  [[nodiscard]] std::string status(JobId id);

  Place place;
  std::shared_ptr<testing::ManualClock> clock = std::make_shared<testing::ManualClock>();
  std::unique_ptr<Node> node;
};

}  // namespace test
}  // namespace taskwell
