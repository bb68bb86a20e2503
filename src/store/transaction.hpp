#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <taskwell/records/overview.hpp>

#include "model/id_runs.hpp"
#include "model/job.hpp"
#include "store/database.hpp"

namespace taskwell::store {

using model::Id;
using model::Ids;

/// Thrown by a shared transaction that must be run again as an exclusive one.
struct NeedsExclusive {};

/// What to tell others once a transaction has been committed.
struct Effects {
  Hint hint = Hint::none;
  /// A stop request or a pool setting was written.
  bool new_orders = false;
  /// Jobs that ended or were removed.
  Ids settled;
  /// Filled only when asked for.
  std::vector<JobChange> changes;
  /// A new job waits for its kind's predicate.
  bool gated = false;
  /// Jobs past their deadline are left for the next transaction, so none may be claimed in this one.
  bool overdue = false;
  std::vector<Duration> trigger_lateness;
};

/// Something that triggers may listen for.
struct Signal {
  std::string name;
  JobOrigin origin;
};

/// Consequences that are still to be worked out; see `settle`.
struct Agenda {
  /// Waiting jobs whose conditions may have changed.
  Ids review;
  /// Concurrency keys, each with the number of slots freed.
  std::map<std::string, std::int64_t> slots;
  std::vector<Signal> signals;
  /// Triggers, one of whose jobs has ended.
  std::vector<std::string> triggers;
};

/// An open transaction. It is rolled back unless it is committed.
class Transaction {
 public:
  using Params = std::initializer_list<Value>;

  /// `alone` says that no other writer runs meanwhile, whatever `access` asks for.
  Transaction(Connection& connection, Access access, Duration timeout, bool alone = false);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Sends a statement. Its rows arrive by the next `wait`. One with empty `rows` is not sent.
  void send(const char* sql, Params params = {}, RowHandler on_row = {});
  void send(const char* sql, const Rows& rows, Params params = {}, RowHandler on_row = {});
  void wait() { connection_.wait(); }
  /// Send and wait.
  void query(const char* sql, Params params, RowHandler on_row);
  void query(const char* sql, const Rows& rows, Params params, RowHandler on_row);
  /// The first column of every row.
  [[nodiscard]] Ids ids(const char* sql, Params params = {});
  [[nodiscard]] Ids ids(const char* sql, const Rows& rows, Params params = {});
  /// The first column of the first row, or 0.
  [[nodiscard]] std::int64_t number(const char* sql, Params params = {});

  /// See Connection::would_wait.
  [[nodiscard]] bool would_wait(const char* sql, const Rows& rows) {
    return connection_.would_wait(sql, rows);
  }

  /// The same instant throughout.
  [[nodiscard]] Instant now();
  /// Fetches ids ahead, for several later calls of `new_ids` at the price of one.
  void expect_ids(std::size_t count);
  [[nodiscard]] Ids new_ids(std::size_t count);
  [[nodiscard]] Id last_id() { return connection_.last_id(); }

  /// Call before a change that depends on what other writers have or have not done. Throws NeedsExclusive.
  void exclusive();
  [[nodiscard]] bool needed_exclusive() const { return needed_exclusive_; }

  /// Accounts for a job's change of state. No `from` means new, and no `to` removed.
  void moved(const model::Ref& job, std::optional<JobState> from, std::optional<JobState> to);
  void count_attempt(const model::Ref& job, Duration waited, Duration ran);
  void hint(Hint hint) { effects.hint = std::max(effects.hint, hint); }

  void commit();

  Agenda agenda;
  Effects effects;
  bool keep_changes = false;

 private:
  struct Tally {
    Counts counts;
    Counts ended;
    std::int64_t attempts = 0;
    std::chrono::microseconds waited{};
    std::chrono::microseconds ran{};
  };
  Tally& tally_of(const model::SpecPtr& spec);

  Connection& connection_;
  bool alone_;
  bool open_ = true;
  bool needed_exclusive_ = false;
  std::optional<Instant> now_;
  Ids spare_ids_;
  std::map<std::pair<std::string, std::string>, Tally> tallies_;
  model::SpecPtr last_spec_;
  Tally* last_tally_ = nullptr;
};

/// Reads the columns {ref}. Neighbouring rows that are alike share one spec.
class RefReader {
 public:
  model::Ref operator()(Row& row);

 private:
  model::SpecPtr spec_;
  std::string text_;
};

/// Reads the columns {history}.
[[nodiscard]] model::History read_history(Row& row);

/// `ids` as Rows of (first_id, last_id).
[[nodiscard]] Rows rows_of_runs(Ids ids);

void sort_and_dedupe(Ids& ids);

}  // namespace taskwell::store
