#include "store/postgres/connection.hpp"

#include <algorithm>
#include <random>

namespace taskwell::store::postgres {
namespace {

using namespace std::chrono_literals;

constexpr Instant server_epoch{std::chrono::sys_days{std::chrono::year{2000} / 1 / 1}};
constexpr std::string_view lock_not_available = "55P03";
/// A plan suits the sizes that its tables had, so it is not kept beyond this age or this many rows.
constexpr Duration plan_age = 3s;
constexpr std::size_t plan_traffic = 20'000;

/// What both kinds of connection do alike.
class Statements : public Connection {
 public:
  void send(const char* sql, std::span<const Value> params, const Rows* rows, RowHandler on_row) override {
    wire_->send(sql, params, rows, on_row);
  }
  void wait() override { wire_->wait(); }

  Instant now() override {
    if (site_.options.clock->manual()) return site_.options.clock->now();
    if (!now_) wait();
    return *now_;
  }

  std::vector<std::int64_t> new_ids(std::size_t count) override {
    if (ordered_ < count) order_ids(count - ordered_);
    if (ids_.size() < count) wait();
    const auto end = ids_.begin() + static_cast<std::ptrdiff_t>(count);
    std::vector<std::int64_t> taken(ids_.begin(), end);
    ids_.erase(ids_.begin(), end);
    ordered_ -= count;
    return taken;
  }

  void order_ids(std::size_t count) override {
    if (count == 0) return;
    ordered_ += count;
    if (count == 1)
      return wire_->send("SELECT nextval('@job_id')", {}, [this](Row& row) { ids_.push_back(row.next()); });
    // Large batches take turns, so that their ids do not interleave. Leaving the savepoint frees the lock.
    const bool large = count >= 64;
    if (large) {
      wire_->send("SAVEPOINT taskwell_ids");
      wire_->send("SELECT pg_advisory_xact_lock({id lock})");
    }
    wire_->send(R"(SELECT min(id), max(id)
                   FROM (SELECT place, nextval('@job_id') AS id FROM (SELECT generate_series(1, $1) AS place) AS p) AS n
                   GROUP BY id - place ORDER BY 1)",
                {count}, [this](Row& row) {
                  std::int64_t id = row.next();
                  for (const std::int64_t last = row.next(); id <= last; ++id) ids_.push_back(id);
                });
    if (large) {
      wire_->send("ROLLBACK TO taskwell_ids");
      wire_->send("RELEASE taskwell_ids");
    }
  }

  std::int64_t last_id() override {
    std::int64_t id = 0;
    wire_->send("SELECT last_value FROM @job_id WHERE is_called", {}, [&](Row& row) { row.read(id); });
    wait();
    return id;
  }

 protected:
  Statements(const Site& site, std::unique_ptr<Wire> wire) : site_(site), wire_(std::move(wire)) {}

  void start_afresh() {
    now_.reset();
    ids_.clear();
    ordered_ = 0;
  }
  void read_time(Row& row) { now_ = server_epoch + std::chrono::microseconds{row.next()}; }

  const Site& site_;
  std::unique_ptr<Wire> wire_;

 private:
  std::optional<Instant> now_;
  /// Ids that have arrived, and how many there will be.
  std::deque<std::int64_t> ids_;
  std::size_t ordered_ = 0;
};

/// Each commit that changes anything also writes its number into this connection's row of `writer`. When a
/// reply is lost, fencing that row waits for the commit or makes it fail, and shows which it was. A
/// transaction's own id would not do: a server that crashed gives out again those that had not reached
/// its disk.
class OwnConnection final : public Statements {
 public:
  OwnConnection(const Site& site, Herald& herald, std::unique_ptr<Wire> wire)
      : Statements(site, std::move(wire)), herald_(herald) {}

  void begin(Access access, Duration timeout) override {
    access_ = access;
    if (std::exchange(in_doubt_, false)) writer_ = random_id();
    open(access, timeout);
  }

  /// An application's own transaction can hold a unique key for as long as it likes, and all nodes would
  /// wait behind this one.
  void send(const char* sql, std::span<const Value> params, const Rows* rows, RowHandler on_row) override {
    const bool takes_keys = std::string_view{sql}.starts_with("INSERT INTO @unique_key");
    if (takes_keys) wire_->send("SET LOCAL lock_timeout = '20ms'");
    wire_->send(sql, params, rows, on_row);
    if (takes_keys) wire_->send("SELECT set_config('lock_timeout', $1, true)", {lock_timeout_});
  }

  void wait() override {
    try {
      wire_->wait();
    } catch (const Refusal& refusal) {
      if (refusal.state != lock_not_available) throw;
      blocked_ = true;
      throw Refusal{"PostgreSQL: another transaction holds a lock or a unique key that this one needs",
                    refusal.state};
    }
  }

  bool would_wait(const char* sql, const Rows& rows) override {
    wire_->send("SAVEPOINT taskwell_probe");
    wait();
    bool blocked = false;
    try {
      send(sql, {}, &rows, {});
      wire_->wait();
    } catch (const Refusal& refusal) {
      if (refusal.state != lock_not_available) throw;
      blocked = true;
    }
    wire_->send_plain("ROLLBACK TO taskwell_probe");
    wire_->send("RELEASE taskwell_probe");
    return blocked;
  }

  void commit(Hint hint) override {
    if (wire_->owes_rows()) wait();
    if (access_ == Access::read) return finish();
    wire_->send(R"(INSERT INTO @writer AS w (id, commits)
                   SELECT $1, $2 WHERE pg_current_xact_id_if_assigned() IS NOT NULL
                   ON CONFLICT (id) DO UPDATE SET commits = CASE WHEN NOT w.fenced THEN $2 END, used = now())",
                {writer_, ++commits_});
    hint_ = hint;
    try {
      finish();
    } catch (const Refusal&) {
      throw;
    } catch (const Unavailable& error) {
      in_doubt_ = true;
      throw CommitInDoubt{error.what()};
    }
    herald_.announce(hint);
  }

  bool committed(Duration timeout) override {
    bool happened = false;
    try {
      open(Access::lease, timeout);
      wire_->send(R"(INSERT INTO @writer (id, fenced) VALUES ($1, true)
                     ON CONFLICT (id) DO UPDATE SET fenced = true RETURNING commits = $2)",
                  {writer_, commits_}, [&](Row& row) { row.read(happened); });
      finish();
    } catch (...) {
      rollback();
      throw;
    }
    if (happened) herald_.announce(hint_);
    return happened;
  }

  void rollback() noexcept override {
    if (!std::exchange(open_, false)) return;
    try {
      wire_->timeout = std::min<Duration>(wire_->timeout, 1s);
      wire_->discard();
      wire_->send_plain("ROLLBACK");
      wire_->wait();
    } catch (...) {
      wire_.reset();
    }
  }

 private:
  static std::int64_t random_id() {
    std::random_device random;
    return std::uniform_int_distribution<std::int64_t>{}(random);
  }

  void open(Access access, Duration timeout) {
    if (!wire_ || !wire_->alive()) {
      wire_.reset();
      configured_ = false;
      wire_ = std::make_unique<Wire>(site_, dialer_, timeout);
    }
    wire_->timeout = timeout;
    if (wire_->direct() && !configured_) {
      configure(false);
      wire_->wait();
      configured_ = true;
    }
    open_ = true;
    start_afresh();
    wire_->send(access == Access::read ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                       : "BEGIN ISOLATION LEVEL READ COMMITTED");
    wire_->direct() ? forget_old_plans() : configure(true);
    if (std::exchange(blocked_, false)) evict_silent_holders();
    lock(access, timeout);
  }

  void finish() {
    wire_->send("COMMIT");
    wait();
    open_ = false;
  }

  /// The planner is left one way to run each statement: see `force_lookups`.
  void configure(bool for_one_transaction) {
    wire_->send(R"(SELECT set_config(name, value, $1 = 1) FROM (VALUES
                     ('idle_in_transaction_session_timeout', $2), ('lock_timeout', $2),
                     ('plan_cache_mode', 'force_generic_plan'), ('join_collapse_limit', '1'), ('jit', 'off'),
                     ('max_parallel_workers_per_gather', '0'), ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'),
                     ('enable_indexonlyscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'),
                     ('enable_material', 'off')) AS s (name, value))",
                {for_one_transaction, setting_of(site_.patience)});
  }

  void forget_old_plans() {
    const SteadyTime now = std::chrono::steady_clock::now();
    if (now - planned_at_ < plan_age && wire_->traffic < plan_traffic) return;
    planned_at_ = now;
    wire_->traffic = 0;
    wire_->send("DISCARD PLANS");
  }

  /// The server's own timeout misses a client that stopped in the middle of sending or reading.
  void evict_silent_holders() {
    wire_->send(R"(SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                   WHERE usename = current_user AND datname = current_database() AND wait_event_type = 'Client'
                     AND state_change < clock_timestamp() - $1 * interval '1 ms'
                     AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2
                                   AND (classid::int, objid::int) = ({lock})))",
                {site_.patience / 1ms});
  }

  /// Columns are computed from left to right, so the time is read once the lock is held.
  void lock(Access access, Duration timeout) {
    if (access == Access::read || access == Access::lease)
      return wire_->send("SELECT clock_timestamp()", {}, [this](Row& row) { read_time(row); });
    const char* const sql =
        access == Access::exclusive
            ? "SELECT set_config('lock_timeout', $1, true), pg_advisory_xact_lock({lock}), clock_timestamp()"
            : "SELECT set_config('lock_timeout', $1, true), pg_advisory_xact_lock_shared({lock}), "
              "clock_timestamp()";
    lock_timeout_ = setting_of(std::min(timeout - timeout / 10, site_.patience));
    wire_->send(sql, {lock_timeout_}, [this](Row& row) {
      row.text();
      row.text();
      read_time(row);
    });
  }

  Herald& herald_;
  Dialer dialer_;
  Access access_ = Access::read;
  bool configured_ = false;
  bool open_ = false;
  bool blocked_ = false;
  std::string lock_timeout_;
  SteadyTime planned_at_;
  std::int64_t writer_ = random_id();
  std::int64_t commits_ = 0;
  bool in_doubt_ = false;
  Hint hint_ = Hint::none;
};

class BorrowedConnection final : public Statements {
 public:
  BorrowedConnection(const Site& site, PGconn* connection)
      : Statements(site, std::make_unique<Wire>(site, connection)) {}

  void begin(Access /*access*/, Duration timeout) override {
    // The server gives up first, which leaves the application's transaction usable.
    wire_->timeout = std::min<Duration>(timeout, 24h) + 1s;
    open_ = true;
    start_afresh();
    bool same = false;
    wire_->send("SAVEPOINT taskwell");
    wire_->send(R"(SELECT clock_timestamp(), identity = {identity} AND current_database() = $1,
                          current_setting('statement_timeout'), set_config('statement_timeout', $2, true)
                   FROM @taskwell)",
                {site_.database, setting_of(timeout)}, [&](Row& row) {
                  read_time(row);
                  row.read(same, own_timeout_);
                });
    try {
      wait();
    } catch (const Refusal& refusal) {
      if (refusal.state != "42P01") throw;  // undefined_table
    }
    if (!same) throw InvalidArgument{"the connection is not to the store's database"};
  }

  void commit(Hint hint) override {
    if (hint != Hint::none) wire_->send("SELECT pg_notify($1, '')", {site_.channel(hint)});
    wire_->send("SELECT set_config('statement_timeout', $1, true)", {own_timeout_});
    wire_->send("RELEASE taskwell");
    wait();
    open_ = false;
  }

  bool committed(Duration /*timeout*/) override { return false; }

  void rollback() noexcept override {
    if (!std::exchange(open_, false)) return;
    try {
      wire_->discard();
      wire_->send("ROLLBACK TO taskwell");
      wire_->send("RELEASE taskwell");
      wait();
    } catch (...) {
      // The application's transaction has failed, and with it ours.
      return;
    }
  }

 private:
  bool open_ = false;
  std::string own_timeout_;
};

}  // namespace

std::unique_ptr<Connection> own_connection(const Site& site, Herald& herald, std::unique_ptr<Wire> wire) {
  return std::make_unique<OwnConnection>(site, herald, std::move(wire));
}

std::unique_ptr<Connection> borrowed_connection(const Site& site, PGconn* connection) {
  if (connection == nullptr)
    throw InvalidArgument{"the store is on PostgreSQL, so the connection must be a PGconn*"};
  if (PQtransactionStatus(connection) == PQTRANS_INERROR)
    throw InvalidArgument{"the connection's transaction has failed; roll it back"};
  if (PQtransactionStatus(connection) != PQTRANS_INTRANS || PQpipelineStatus(connection) != PQ_PIPELINE_OFF) {
    throw InvalidArgument{
        "the connection is not in a transaction, or is busy or in pipeline mode; start one with BEGIN"};
  }
  if (const std::string_view encoding = pg_encoding_to_char(PQclientEncoding(connection));
      encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw InvalidArgument{"the connection's client_encoding must be UTF8"};
  }
  return std::make_unique<BorrowedConnection>(site, connection);
}

}  // namespace taskwell::store::postgres
