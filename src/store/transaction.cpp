#include "store/transaction.hpp"

#include <algorithm>

#include "model/stored_text.hpp"

namespace taskwell::store {

Transaction::Transaction(Connection& connection, Access access, Duration timeout, bool alone)
    : connection_(connection), alone_(alone || access == Access::exclusive) {
  try {
    connection_.begin(access, timeout);
  } catch (...) {
    connection_.rollback();
    throw;
  }
}

Transaction::~Transaction() {
  if (open_) connection_.rollback();
}

void Transaction::send(const char* sql, Params params, RowHandler on_row) {
  connection_.send(sql, params, nullptr, std::move(on_row));
}

void Transaction::send(const char* sql, const Rows& rows, Params params, RowHandler on_row) {
  if (!rows.empty()) connection_.send(sql, params, &rows, std::move(on_row));
}

void Transaction::query(const char* sql, Params params, RowHandler on_row) {
  send(sql, params, std::move(on_row));
  wait();
}

void Transaction::query(const char* sql, const Rows& rows, Params params, RowHandler on_row) {
  if (rows.empty()) return;
  send(sql, rows, params, std::move(on_row));
  wait();
}

Ids Transaction::ids(const char* sql, Params params) {
  Ids found;
  query(sql, params, [&](Row& row) { found.push_back(row.next()); });
  return found;
}

Ids Transaction::ids(const char* sql, const Rows& rows, Params params) {
  Ids found;
  query(sql, rows, params, [&](Row& row) { found.push_back(row.next()); });
  return found;
}

std::int64_t Transaction::number(const char* sql, Params params) {
  const Ids found = ids(sql, params);
  return found.empty() ? 0 : found.front();
}

Instant Transaction::now() {
  if (!now_) now_ = connection_.now();
  return *now_;
}

void Transaction::expect_ids(std::size_t count) {
  if (count <= spare_ids_.size()) return;
  const Ids more = connection_.new_ids(count - spare_ids_.size());
  spare_ids_.insert(spare_ids_.end(), more.begin(), more.end());
}

Ids Transaction::new_ids(std::size_t count) {
  expect_ids(count);
  const auto end = spare_ids_.begin() + static_cast<std::ptrdiff_t>(count);
  Ids taken(spare_ids_.begin(), end);
  spare_ids_.erase(spare_ids_.begin(), end);
  return taken;
}

void Transaction::exclusive() {
  if (!alone_) throw NeedsExclusive{};
  needed_exclusive_ = true;
}

Transaction::Tally& Transaction::tally_of(const model::SpecPtr& spec) {
  if (spec != last_spec_) {
    last_tally_ = &tallies_[{spec->kind, spec->options.pool.text}];
    last_spec_ = spec;
  }
  return *last_tally_;
}

void Transaction::moved(const model::Ref& job, std::optional<JobState> from, std::optional<JobState> to) {
  if (from == to) return;
  hint(Hint::changed);
  Tally& tally = tally_of(job.spec);
  if (from) --tally.counts[*from];
  if (!to) return;
  ++tally.counts[*to];
  if (has_ended(*to)) {
    ++tally.ended[*to];
    effects.settled.push_back(job.id);
  }
  if (keep_changes) effects.changes.push_back({JobId{job.id}, job.spec->kind, *to});
}

void Transaction::count_attempt(const model::Ref& job, Duration waited, Duration ran) {
  Tally& tally = tally_of(job.spec);
  ++tally.attempts;
  tally.waited += std::chrono::round<std::chrono::microseconds>(waited);
  tally.ran += std::chrono::round<std::chrono::microseconds>(ran);
}

void Transaction::commit() {
  Rows rows;
  for (const auto& [key, tally] : tallies_) {
    const Counts& counts = tally.counts;
    rows.add(key.first, key.second, counts.waiting, counts.queued, counts.running, counts.succeeded,
             counts.failed, counts.cancelled, tally.ended.succeeded, tally.ended.failed,
             tally.ended.cancelled, tally.attempts, tally.waited.count(), tally.ran.count());
  }
  send(R"(INSERT INTO @tally AS t (shard, kind, pool, waiting, queued, running, succeeded, failed, cancelled,
                                   all_succeeded, all_failed, all_cancelled, attempts, waited, ran)
          SELECT {shard}, b.* FROM {rows kind, pool, w, q, r, s, f, c, all_s, all_f, all_c, attempts, waited, ran}
          WHERE true ON CONFLICT (kind, pool, shard) DO UPDATE SET
            waiting = t.waiting + excluded.waiting, queued = t.queued + excluded.queued,
            running = t.running + excluded.running, succeeded = t.succeeded + excluded.succeeded,
            failed = t.failed + excluded.failed, cancelled = t.cancelled + excluded.cancelled,
            all_succeeded = t.all_succeeded + excluded.all_succeeded, all_failed = t.all_failed + excluded.all_failed,
            all_cancelled = t.all_cancelled + excluded.all_cancelled, attempts = t.attempts + excluded.attempts,
            waited = t.waited + excluded.waited, ran = t.ran + excluded.ran)",
       rows);
  connection_.commit(effects.hint);
  open_ = false;
}

model::Ref RefReader::operator()(Row& row) {
  const Id id = row.next();
  const std::string_view kind = row.text();
  const std::string_view pool = row.text();
  const auto priority = row.next<int>();
  const auto role = row.next<JobRole>();
  const std::string_view text = row.text();
  if (!spec_ || spec_->kind != kind || spec_->options.pool.text != pool ||
      spec_->options.priority != priority || spec_->role != role || text_ != text) {
    auto spec = std::make_shared<model::Spec>();
    spec->kind = kind;
    spec->role = role;
    spec->options.pool.text = pool;
    spec->options.priority = priority;
    model::read_spec(text, *spec);
    spec_ = std::move(spec);
    text_ = text;
  }
  return {id, spec_};
}

model::History read_history(Row& row) {
  model::History history;
  row.read(history.runs, history.used, history.failures, history.crashes, history.strikes);
  return history;
}

Rows rows_of_runs(Ids ids) {
  Rows rows;
  for (const model::Run& run : model::runs_of(std::move(ids))) rows.add(run.first, run.last);
  return rows;
}

void sort_and_dedupe(Ids& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

}  // namespace taskwell::store
