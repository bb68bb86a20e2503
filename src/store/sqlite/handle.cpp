#include "store/sqlite/handle.hpp"

#include <thread>
#include <utility>

#include <fmt/core.h>

#include <taskwell/error.hpp>

#include "store/sqlite/rows_table.hpp"

namespace taskwell::store::sqlite {
namespace {

/// Rows are bound after the parameters that a statement can have.
constexpr int rows_parameter = 16;
constexpr int checkpoint_pages = 1000;
constexpr int overgrown_pages = 8000;

Dialect sqlite_dialect(const std::string& prefix) {
  return {.prefix = prefix,
          .parameter = '?',
          .rows =
              [](const std::vector<std::string_view>& columns) {
                std::string list;
                for (std::size_t index = 0; index < columns.size(); ++index) {
                  list += fmt::format("{}c{} AS {}", index == 0 ? "" : ", ", index, columns[index]);
                }
                return fmt::format("(SELECT {} FROM taskwell_rows(?{})) AS b", list, rows_parameter);
              },
          .mark = [prefix](std::string_view mark) -> std::string {
            if (mark == "id") return "INTEGER PRIMARY KEY";
            if (mark == "int") return "INTEGER NOT NULL DEFAULT 0";
            if (mark == "text") return "TEXT NOT NULL DEFAULT ''";
            if (mark == "clustered") return "WITHOUT ROWID";
            if (mark == "index") return prefix;
            return mark == "shard" ? "0" : "";
          }};
}

class StatementRow final : public Row {
 public:
  explicit StatementRow(sqlite3_stmt* statement) : statement_(statement) {}

 private:
  [[nodiscard]] std::int64_t integer_at(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }
  [[nodiscard]] std::string_view text_at(int column) const override {
    // As a blob, text is not copied to gain a terminator.
    sqlite3_value* const value = sqlite3_column_value(statement_, column);
    const auto* const text = static_cast<const char*>(sqlite3_value_blob(value));
    return text == nullptr ? std::string_view{}
                           : std::string_view{text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }

  sqlite3_stmt* statement_;
};

}  // namespace

Handle::Handle(const std::string& path, const std::string& prefix)
    : handle_(nullptr, sqlite3_close), dialect_(sqlite_dialect(prefix)) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  check(add_rows_table(opened));
  check(sqlite3_busy_handler(opened, wait_for_lock, this));
}

Handle::Handle(sqlite3* borrowed, const std::string& prefix)
    : handle_(borrowed, [](sqlite3*) { return SQLITE_OK; }), dialect_(sqlite_dialect(prefix)) {
  if (sqlite3_exec(borrowed, "SELECT 1 FROM taskwell_rows(NULL)", nullptr, nullptr, nullptr) != SQLITE_OK) {
    check(add_rows_table(borrowed));
  }
}

int Handle::wait_for_lock(void* self, int tries) {
  Handle& handle = *static_cast<Handle*>(self);
  const SteadyTime now = std::chrono::steady_clock::now();
  if (tries == 0) {
    handle.give_up_at_ = later(now, handle.timeout_);
    if (handle.on_wait_) handle.on_wait_();
  }
  if (now >= handle.give_up_at_) return 0;
  std::this_thread::sleep_for(std::chrono::microseconds{tries < 10 ? 100 : 500});
  return 1;
}

void Handle::bound_the_log() { sqlite3_wal_hook(get(), after_commit, this); }

int Handle::after_commit(void* self, sqlite3* connection, const char* name, int pages) {
  Handle& handle = *static_cast<Handle*>(self);
  if (pages < checkpoint_pages) return SQLITE_OK;
  const SteadyTime now = std::chrono::steady_clock::now();
  const bool insist = pages >= overgrown_pages && now >= handle.next_restart_;
  const Duration usual = std::exchange(handle.timeout_, std::chrono::milliseconds{200});
  const int mode = insist ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE;
  // An outsider's long read must not make every commit wait.
  if (sqlite3_wal_checkpoint_v2(connection, name, mode, nullptr, nullptr) != SQLITE_OK && insist) {
    handle.next_restart_ = now + std::chrono::seconds{2};
  }
  handle.timeout_ = usual;
  return SQLITE_OK;
}

void Handle::check(int status) {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  failure_ = status;
  if (status == SQLITE_BUSY)
    throw Unavailable{"another connection has kept the SQLite store locked for too long"};
  throw Unavailable{fmt::format("SQLite: {}", sqlite3_errmsg(get()))};
}

sqlite3_stmt* Handle::prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v3(get(), translate(sql, dialect_).c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement,
                           nullptr));
  statements_.emplace(sql, Statement{statement, sqlite3_finalize});
  return statement;
}

void Handle::run(const char* sql, std::span<const Value> params, const Rows* rows, const RowHandler& on_row) {
  sqlite3_stmt* const statement = prepared(sql);
  const Statement in_use{statement, sqlite3_reset};
  int index = 0;
  for (const Value& param : params) {
    ++index;
    check(param.is_text() ? sqlite3_bind_text64(statement, index, param.text().data(), param.text().size(),
                                                SQLITE_STATIC, SQLITE_UTF8)
                          : sqlite3_bind_int64(statement, index, param.integer()));
  }
  if (rows != nullptr) check(bind_rows(statement, rows_parameter, *rows));
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    StatementRow row{statement};
    if (on_row) on_row(row);
  }
  check(status);
}

std::int64_t Handle::number(const char* sql) {
  std::int64_t value = 0;
  run(sql, {}, nullptr, [&](Row& row) { row.read(value); });
  return value;
}

void Handle::script(std::string_view sql) {
  check(sqlite3_exec(get(), translate(sql, dialect_).c_str(), nullptr, nullptr, nullptr));
}

}  // namespace taskwell::store::sqlite
