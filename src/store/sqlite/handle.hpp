#pragma once

#include <sqlite3.h>

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "store/dialect.hpp"
#include "store/values.hpp"

namespace taskwell::store::sqlite {

/// A SQLite connection with its prepared statements. Failures are thrown as Unavailable.
class Handle {
 public:
  /// Opens a file that exists, or ":memory:".
  Handle(const std::string& path, const std::string& prefix);
  /// Borrows the application's connection.
  Handle(sqlite3* borrowed, const std::string& prefix);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  void run(const char* sql, std::span<const Value> params = {}, const Rows* rows = nullptr,
           const RowHandler& on_row = {});
  /// The first column of the last row.
  [[nodiscard]] std::int64_t number(const char* sql);
  /// Runs several statements, which are not kept.
  void script(std::string_view sql);

  /// Lets calls wait this long for another connection's lock.
  void be_patient(Duration timeout) { timeout_ = timeout; }
  /// Is called when a wait for a lock begins.
  void on_wait(std::function<void()> listener) { on_wait_ = std::move(listener); }

  /// Takes over checkpoints. SQLite's own never wait, so readers that always overlap would let the
  /// write-ahead log grow for ever; past a size, these wait a little for them.
  void bound_the_log();

  [[nodiscard]] sqlite3* get() const { return handle_.get(); }
  /// SQLite's code for the last failure.
  [[nodiscard]] int failure() const { return failure_; }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  static int wait_for_lock(void* self, int tries);
  static int after_commit(void* self, sqlite3* connection, const char* name, int pages);
  void check(int status);
  sqlite3_stmt* prepared(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  Dialect dialect_;
  std::unordered_map<const char*, Statement> statements_;
  Duration timeout_{};
  SteadyTime give_up_at_;
  std::function<void()> on_wait_;
  int failure_ = SQLITE_OK;
  SteadyTime next_restart_;
};

}  // namespace taskwell::store::sqlite
