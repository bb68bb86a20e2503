#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/clock.hpp>
#include <taskwell/error.hpp>

#include "store/values.hpp"

// What a kind of database must supply. The statements that run on it are written once, in the SQL that
// SQLite and PostgreSQL share, with these marks for where they differ (see dialect.hpp):
//
//   @name           the table `name`
//   $1, $2, ...     parameters
//   {rows a, b}     the statement's Rows, as a table `b` with these columns
//   {skip locked}   locks the selected rows, and passes over those that another transaction has locked
//   {shard}         a number that no concurrent transaction has, for rows that would otherwise be contended
//
// The rest are shorthand: {ids} for a subquery over Rows of one column; {ref} and {history} for the columns
// of job `j` and memo `m` that make a model::Ref and a model::History; {payload} for the event's payload in
// memo `m`; and {state} for the state of the job whose outcome is `o`, wait `w` and run `r`.

namespace taskwell::store {

enum class Access {
  /// One snapshot, no changes.
  read,
  /// Changes only this node's heartbeat, and waits for as little as possible.
  lease,
  /// May run beside other `shared` transactions, and sees what they commit.
  shared,
  /// No other `shared` or `exclusive` transaction runs meanwhile.
  exclusive,
};

/// What a commit means to other processes, in rising order.
enum class Hint {
  none,
  /// Something that a reader can see has changed.
  changed,
  /// And a node may have something to do.
  work,
};

/// The commit was sent, and its reply was lost.
class CommitInDoubt : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// One connection, used by one thread at a time. Every failure of the database is an Unavailable. After
/// any exception the caller rolls back, and the next `begin` reconnects if it must.
class Connection {
 public:
  virtual ~Connection() = default;

  /// No call of the transaction waits longer than `timeout` for a lock or a reply.
  virtual void begin(Access access, Duration timeout) = 0;

  /// Runs a statement now or at the next `wait` or `commit`, in order. `sql` lives for ever, so its address
  /// can key a cache. `params` and `rows` (or null) are not used after the call. `on_row` may be empty, and
  /// does not use the connection.
  virtual void send(const char* sql, std::span<const Value> params, const Rows* rows, RowHandler on_row) = 0;
  /// Returns once every statement sent has given its rows.
  virtual void wait() = 0;

  /// Whether the statement would have to wait for another transaction. It has no effect.
  [[nodiscard]] virtual bool would_wait(const char* /*sql*/, const Rows& /*rows*/) { return false; }

  /// The store's time, which is the clock's when that is manual.
  [[nodiscard]] virtual Instant now() = 0;
  /// Ascending job ids that were never committed before, consecutive where possible.
  [[nodiscard]] virtual std::vector<std::int64_t> new_ids(std::size_t count) = 0;
  /// Says that the next call of `new_ids` will want this many, so that they can be sent for meanwhile.
  virtual void order_ids(std::size_t /*count*/) {}
  /// No job has had a higher id.
  [[nodiscard]] virtual std::int64_t last_id() = 0;

  /// Durable on return. Throws CommitInDoubt, or any other Unavailable when it surely did not happen.
  virtual void commit(Hint hint) = 0;
  /// After CommitInDoubt: whether it happened. Throws Unavailable while that cannot be known.
  [[nodiscard]] virtual bool committed(Duration timeout) = 0;
  virtual void rollback() noexcept = 0;
};

/// An open store whose format is current. Thread-safe. It outlives its connections.
class Database {
 public:
  virtual ~Database() = default;

  [[nodiscard]] virtual std::unique_ptr<Connection> connect() = 0;
  /// Works inside the open transaction of the application's `sqlite3*` or `PGconn*`, taking no lock of
  /// ours: begin, commit and rollback act on a savepoint. Throws InvalidArgument for a connection of the
  /// wrong kind, to another database or outside a transaction.
  [[nodiscard]] virtual std::unique_ptr<Connection> adopt(void* sqlite, void* postgres) = 0;

  /// False when every write transaction is exclusive anyway.
  [[nodiscard]] virtual bool concurrent_writers() const = 0;

  /// Calls `listener`, from a thread of its own, soon after another process has committed. Hints may be
  /// lost or repeated. No call is in progress once the subscription has ended. One at a time.
  virtual Subscription watch(std::function<void(Hint)> listener) = 0;

  /// True when the operating system shows which nodes live. Only then do the next two do anything.
  [[nodiscard]] virtual bool sees_processes() const = 0;
  /// Shows this node, in place of any earlier one, as alive while this object and its process last.
  virtual void show_alive(std::int64_t node) = 0;
  [[nodiscard]] virtual bool proven_dead(std::int64_t node) = 0;

  /// Where output files go when no folder is configured, or empty.
  [[nodiscard]] virtual std::string default_files() const = 0;
};

struct OpenOptions {
  std::shared_ptr<Clock> clock;
  Duration timeout{};
  bool create = true;
  bool share_file = false;
  std::string schema;
  Duration lease = std::chrono::seconds{15};
};

/// Opens a SQLite path, ":memory:" or a postgres:// URL, and brings its format up to date. Throws
/// InvalidArgument, leaving it untouched, when it is not a Taskwell store or is from a newer version.
[[nodiscard]] std::unique_ptr<Database> open_database(const std::string& where, const OpenOptions& options);

}  // namespace taskwell::store
