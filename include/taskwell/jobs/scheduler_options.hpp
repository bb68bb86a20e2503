#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/records/job_info.hpp>

struct sqlite3;
struct pg_conn;

namespace taskwell {

class Context;

struct SchedulerOptions {
  /// A node that is silent for this long loses its jobs to the others. At least 100 ms.
  Duration lease = std::chrono::seconds{15};
  Retention retention{};
  /// Bytes of JSON in one job's arguments, result or checkpoint, or one event's payload.
  std::size_t max_payload = std::size_t{1} << 20U;
  /// Bytes of log kept for each attempt: its beginning and its end.
  std::size_t max_log = std::size_t{64} << 10U;
  /// How long a call waits for a busy or absent store before it throws Unavailable.
  Duration store_timeout = std::chrono::seconds{10};
  /// The folder for `Context::output_file`; all nodes must see the same one. On SQLite it is by default
  /// the store's path with "-files" added.
  std::filesystem::path files{};
  /// When false, a store that does not exist is refused with NotFound instead of being made.
  bool create = true;
  /// SQLite: keep the tables, with the prefix "taskwell_", in a database that the application also uses.
  /// The application must use WAL mode and BEGIN IMMEDIATE.
  bool share_file = false;
  /// PostgreSQL: the schema that holds the tables.
  std::string schema = "taskwell";
  /// Shown in the list of nodes; by default Taskwell's own version.
  std::string version{};
};

struct StopOptions {
  /// The call returns within this time.
  Duration deadline = std::chrono::seconds{30};
  /// Running jobs are left alone for this long, but at most half the deadline, before they are asked to stop.
  Duration drain = std::chrono::seconds{15};
};

struct StopReport {
  /// Jobs that were still running at the deadline.
  std::vector<JobChange> stragglers{};
  /// False when the store did not take the last outcomes. Those jobs are treated as after a crash.
  bool saved = true;
};

/// The application's own connection to the store's database, inside a transaction: a `sqlite3*` or a
/// `PGconn*`.
struct OwnTransaction {
  OwnTransaction(sqlite3* connection) : sqlite(connection) {}
  OwnTransaction(pg_conn* connection) : postgres(connection) {}

  sqlite3* sqlite = nullptr;
  pg_conn* postgres = nullptr;
};

/// The attempt that a middleware is wrapped around.
struct AttemptView {
  JobId id;
  std::string_view kind;
  /// JSON text.
  std::string_view args;
  int attempt = 0;
};

/// Calls `next` to run the handler; what that throws is the attempt's failure.
using Middleware = std::function<void(Context&, const AttemptView&, const std::function<void()>& next)>;

}  // namespace taskwell
