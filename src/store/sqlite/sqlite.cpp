#include "store/sqlite/sqlite.hpp"

#include <atomic>
#include <filesystem>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/waker.hpp"
#include "store/sqlite/file.hpp"
#include "store/sqlite/lock_file.hpp"

namespace taskwell::store::sqlite {
namespace {

using namespace std::chrono_literals;

/// In the lock file, a node's mark is its id; this one is held by whoever waits to write.
constexpr std::int64_t waiting_mark = 0;
constexpr Duration watch_period = 40ms;

/// What every kind of SQLite connection does alike.
class Statements : public Connection {
 public:
  Statements(std::shared_ptr<Handle> handle, const Clock& clock)
      : handle_(std::move(handle)), clock_(clock) {}

  void send(const char* sql, std::span<const Value> params, const Rows* rows, RowHandler on_row) override {
    handle_->run(sql, params, rows, on_row);
  }
  void wait() override {}
  Instant now() override { return clock_.now(); }

  std::vector<std::int64_t> new_ids(std::size_t count) override {
    std::vector<std::int64_t> ids(count);
    std::iota(ids.begin(), ids.end(), last_id() + 1);
    last_id_ = *last_id_ + static_cast<std::int64_t>(count);
    return ids;
  }
  std::int64_t last_id() override {
    if (!last_id_) {
      last_id_ = handle_->number(
          "SELECT max(value, coalesce((SELECT max(id) FROM @job), 0)) FROM @setting WHERE name = "
          "'last_removed'");
    }
    return *last_id_;
  }
  bool committed(Duration /*timeout*/) override { return false; }

 protected:
  Handle& handle() { return *handle_; }
  void open_with(const char* sql) {
    last_id_.reset();
    handle_->run(sql);
  }
  void undo_with(const char* sql) noexcept {
    if (sqlite3_get_autocommit(handle_->get()) == 0)
      sqlite3_exec(handle_->get(), sql, nullptr, nullptr, nullptr);
  }

 private:
  std::shared_ptr<Handle> handle_;
  const Clock& clock_;
  std::optional<std::int64_t> last_id_;
};

class BorrowedConnection final : public Statements {
 public:
  using Statements::Statements;
  void begin(Access /*access*/, Duration /*timeout*/) override { open_with("SAVEPOINT taskwell"); }
  void commit(Hint /*hint*/) override { handle().run("RELEASE taskwell"); }
  void rollback() noexcept override { undo_with("ROLLBACK TO taskwell; RELEASE taskwell"); }
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const std::string& path, const OpenOptions& options)
      : options_(options),
        first_(open_store(path, options)),
        path_(sqlite3_db_filename(first_->get(), "main")) {}

  std::unique_ptr<Connection> connect() override;

  std::unique_ptr<Connection> adopt(void* sqlite, void* /*postgres*/) override {
    auto* const connection = static_cast<sqlite3*>(sqlite);
    if (connection == nullptr)
      throw InvalidArgument{"the store is on SQLite, so the connection must be a sqlite3*"};
    std::error_code ignored;
    if (memory() || !std::filesystem::equivalent(sqlite3_db_filename(connection, "main"), path_, ignored)) {
      throw InvalidArgument{
          "the connection is not to the store's file; open the store on the application's "
          "database with share_file"};
    }
    if (sqlite3_txn_state(connection, "main") != SQLITE_TXN_WRITE) {
      throw InvalidArgument{"the connection is not in a write transaction; start one with BEGIN IMMEDIATE"};
    }
    return std::make_unique<BorrowedConnection>(std::make_shared<Handle>(connection, table_prefix(options_)),
                                                *options_.clock);
  }

  [[nodiscard]] bool concurrent_writers() const override { return false; }

  /// Polls a counter in shared memory. It sees this process's own commits too.
  Subscription watch(std::function<void(Hint)> listener) override {
    if (memory()) return {};
    struct Watch {
      Clock real;
      detail::Waker ended{real};
      std::unique_ptr<Handle> handle;
      std::thread thread;
    };
    auto watch = std::make_shared<Watch>();
    watch->handle = open_again(path_, options_);
    watch->handle->be_patient(watch_period);
    watch->thread = std::thread{[&state = *watch, listener = std::move(listener)] {
      std::int64_t seen = -1;
      do {
        try {
          const std::int64_t version = state.handle->number("PRAGMA data_version");
          if (std::exchange(seen, version) != version) listener(Hint::work);
        } catch (const Unavailable&) {
          seen = -1;
        }
      } while (!state.ended.sleep_until(state.real.steady() + watch_period));
    }};
    return Subscription{[watch] {
      watch->ended.wake();
      watch->thread.join();
    }};
  }

  [[nodiscard]] bool sees_processes() const override { return true; }

  void show_alive(std::int64_t node) override {
    if (memory()) return;
    if (const std::int64_t old = node_.exchange(node); old != 0) locks().release(old);
    if (!locks().hold(node)) throw Unavailable{"cannot lock " + path_ + "-nodes"};
  }

  bool proven_dead(std::int64_t node) override {
    return !memory() && node != node_ && !locks().held_elsewhere(node);
  }

  [[nodiscard]] std::string default_files() const override { return memory() ? "" : path_ + "-files"; }

 private:
  friend class OwnConnection;

  [[nodiscard]] bool memory() const { return path_.empty(); }

  /// Made on first use, so that reading a store leaves nothing beside it.
  LockFile& locks() {
    const std::scoped_lock lock{mutex_};
    if (!locks_) locks_.emplace(path_ + "-nodes", path_);
    return *locks_;
  }

  OpenOptions options_;
  std::shared_ptr<Handle> first_;
  std::string path_;
  std::mutex mutex_;
  std::optional<LockFile> locks_;
  std::atomic<std::int64_t> node_{0};
  /// A store in memory has one handle, which its connections take in turn.
  std::mutex turn_;
};

class OwnConnection final : public Statements {
 public:
  OwnConnection(std::shared_ptr<Handle> handle, SqliteDatabase& database)
      : Statements(std::move(handle), *database.options_.clock),
        database_(database),
        turn_(database.turn_, std::defer_lock) {}

  void begin(Access access, Duration timeout) override {
    if (database_.memory()) turn_.lock();
    handle().be_patient(timeout);
    if (access == Access::read || database_.memory()) return open_with("BEGIN");
    // SQLite has no queue for writers, so a busy one would starve the rest. Each says when it is waiting,
    // and each steps aside for a moment when another is.
    if (!marks_) {
      marks_.emplace(database_.path_ + "-nodes", database_.path_);
      handle().on_wait([this] { waiting_ = marks_->hold(waiting_mark); });
    }
    if (marks_->held_elsewhere(waiting_mark)) std::this_thread::sleep_for(700us);
    open_with("BEGIN IMMEDIATE");
    stop_waiting();
  }

  void commit(Hint /*hint*/) override {
    handle().run("COMMIT");
    finish();
  }

  void rollback() noexcept override {
    if (!database_.memory() || turn_.owns_lock()) undo_with("ROLLBACK");
    finish();
  }

 private:
  void stop_waiting() {
    if (std::exchange(waiting_, false)) marks_->release(waiting_mark);
  }
  void finish() {
    stop_waiting();
    if (turn_.owns_lock()) turn_.unlock();
  }

  SqliteDatabase& database_;
  std::unique_lock<std::mutex> turn_;
  std::optional<LockFile> marks_;
  bool waiting_ = false;
};

std::unique_ptr<Connection> SqliteDatabase::connect() {
  std::unique_lock lock{mutex_};
  std::shared_ptr<Handle> handle = memory() ? first_ : std::move(first_);
  lock.unlock();
  return std::make_unique<OwnConnection>(handle ? handle : open_again(path_, options_), *this);
}

}  // namespace

std::unique_ptr<Database> open(const std::string& path, const OpenOptions& options) {
  return std::make_unique<SqliteDatabase>(path, options);
}

}  // namespace taskwell::store::sqlite
