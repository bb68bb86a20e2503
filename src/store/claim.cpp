// Choosing queued jobs for a node. It looks only at the heads of lanes, so jobs that it cannot take cost
// nothing however many there are.

#include <algorithm>
#include <deque>
#include <limits>
#include <queue>
#include <random>
#include <unordered_map>

#include "store/moves.hpp"

namespace taskwell::store {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

struct Span {
  Id first = 0;
  Id last = 0;
  std::int64_t rank = std::numeric_limits<std::int64_t>::min();
  Instant since;

  [[nodiscard]] auto order() const { return std::pair{rank, first}; }
};

/// Reads one lane in order, a page of locked spans at a time.
struct LaneReader {
  std::string lane;
  Span head;
  std::deque<Span> spans;
  Span last_read;
  std::int64_t page = 0;
  std::int64_t unread = 0;

  void fetch(Transaction& tx, std::int64_t count) {
    page = unread = count;
    tx.send(
        R"(SELECT first_id, last_id, rank, since FROM @ready WHERE lane = $1 AND lane <> '' AND (rank, last_id) > ($2, $3)
               ORDER BY rank, last_id LIMIT $4 {skip locked})",
        {lane, last_read.rank, last_read.last, count}, [this](Row& row) {
          row.read(last_read.first, last_read.last, last_read.rank, last_read.since);
          spans.push_back(last_read);
          --unread;
        });
  }
};

/// What the cluster limits still allow.
class Allowances {
 public:
  Allowances(Transaction& tx, std::span<const model::PoolSettings> pools) : tx_(tx), pools_(pools) {}

  [[nodiscard]] bool paused(const std::string& pool) const {
    return std::any_of(pools_.begin(), pools_.end(),
                       [&](const auto& outer) { return outer.paused && model::within(pool, outer.name); });
  }

  std::int64_t left(const std::string& pool, Claim& claim) {
    std::int64_t least = unlimited;
    for (const model::PoolSettings& outer : pools_) {
      if (!limits(outer, pool)) continue;
      const auto [entry, is_new] = left_.try_emplace(outer.name);
      if (is_new) entry->second = measure(outer, claim);
      least = std::min(least, entry->second);
    }
    return least;
  }

  void use(const std::string& pool, std::int64_t count, Claim& claim) {
    for (const model::PoolSettings& outer : pools_) {
      if (count == 0 || !limits(outer, pool)) continue;
      left_[outer.name] -= count;
      if (outer.cluster.rate == 0) continue;
      tx_.send("DELETE FROM @rate_use WHERE pool = $1 AND (at <= $2 OR at > $3)",
               {outer.name, tx_.now() - outer.cluster.period, later(tx_.now(), outer.cluster.period)});
      tx_.send(R"(INSERT INTO @rate_use AS u (pool, at, count) VALUES ($1, $2, $3)
                  ON CONFLICT (pool, at) DO UPDATE SET count = u.count + excluded.count)",
               {outer.name, tx_.now(), count});
      come_again(claim, outer.cluster.period);
    }
  }

  static void come_again(Claim& claim, Duration wait) {
    claim.again_in = std::min(claim.again_in.value_or(wait), wait);
  }

 private:
  static bool limits(const model::PoolSettings& outer, const std::string& pool) {
    return (outer.cluster.concurrency > 0 || outer.cluster.rate > 0) && model::within(pool, outer.name);
  }

  std::int64_t measure(const model::PoolSettings& pool, Claim& claim) {
    std::int64_t left = unlimited;
    if (pool.cluster.concurrency > 0) {
      tx_.send("SELECT count(*) FROM @run WHERE pool = $1 OR (pool > $2 AND pool < $3)",
               {pool.name, pool.name + '.', pool.name + '/'},
               [&](Row& row) { left = std::min(left, pool.cluster.concurrency - row.next()); });
    }
    if (pool.cluster.rate > 0) {
      const Instant from = tx_.now() - pool.cluster.period;
      // Uses from the future are left over from a clock that was ahead.
      tx_.send(
          "SELECT CAST(sum(count) AS BIGINT), min(at) FROM @rate_use WHERE pool = $1 AND at > $2 AND at <= "
          "$3",
          {pool.name, from, later(tx_.now(), pool.cluster.period)}, [&, from](Row& row) {
            left = std::min(left, pool.cluster.rate - row.next());
            if (const auto oldest = row.next<std::optional<Instant>>()) come_again(claim, *oldest - from);
          });
    }
    tx_.wait();
    // Finding that nothing is left takes nobody's turn.
    if (left > 0) tx_.exclusive();
    return std::max<std::int64_t>(left, 0);
  }

  Transaction& tx_;
  std::span<const model::PoolSettings> pools_;
  std::map<std::string, std::int64_t> left_;
};

class Claimer {
 public:
  Claimer(Transaction& tx, const Demand& demand, std::span<const model::PoolSettings> pools)
      : tx_(tx), demand_(demand), allowances_(tx, pools), takes_suspect_(demand.takes_suspect) {}

  Claim run(const std::vector<LaneHead>& heads) {
    auto pools = lanes_by_pool(heads);
    // Where pools share a cluster limit, priority goes first and then chance, so that a flood starves nobody.
    thread_local std::minstd_rand random{std::random_device{}()};
    std::shuffle(pools.begin(), pools.end(), random);
    std::stable_sort(pools.begin(), pools.end(), [](const auto& a, const auto& b) {
      return a.second.front().head.rank < b.second.front().head.rank;
    });
    for (auto& [pool, lanes] : pools) fill(pool, lanes);
    tx_.send("DELETE FROM @ready WHERE last_id IN {ids}", emptied_);
    tx_.send(
        "UPDATE @ready AS r SET first_id = b.first_id FROM {rows last_id, first_id} WHERE r.last_id = "
        "b.last_id",
        shortened_);
    load();
    return std::move(claim_);
  }

 private:
  using Lanes = std::vector<LaneReader>;
  struct Source {
    std::string pool;
    bool limited = false;
  };

  static bool by_head(const LaneReader& a, const LaneReader& b) { return a.head.order() < b.head.order(); }

  std::vector<std::pair<std::string, Lanes>> lanes_by_pool(const std::vector<LaneHead>& heads) {
    std::map<std::string, Lanes> pools;
    for (const LaneHead& head : heads) {
      const Lane lane = Lane::of(head.lane);
      if (lane.suspect && !takes_suspect_) continue;
      if (const auto pool = demand_.route(lane.kind, lane.pool)) {
        pools[*pool].push_back({.lane = head.lane, .head = {head.first, head.last, head.rank}});
      }
    }
    for (auto& [pool, lanes] : pools) std::sort(lanes.begin(), lanes.end(), by_head);
    return {std::make_move_iterator(pools.begin()), std::make_move_iterator(pools.end())};
  }

  void fill(const std::string& pool, Lanes& lanes) {
    if (allowances_.paused(pool)) return;
    Room room = demand_.room(pool);
    if (-lanes.front().head.rank <= room.above) room.urgent = 0;
    if (room.want <= 0 && room.urgent <= 0) return;
    const std::int64_t allowed = allowances_.left(pool, claim_);
    if (allowed != unlimited) room = {.want = static_cast<int>(std::min<std::int64_t>(allowed, room.free))};
    const int most = std::max(room.want, room.urgent);
    if (most <= 0) return;

    sources_.push_back({pool, allowed != unlimited});
    lanes.resize(std::min(lanes.size(), static_cast<std::size_t>(most)));
    const std::int64_t share = lanes.size() == 1 ? most : 2 * most / std::ssize(lanes);
    // One span more than is likely to be needed shows where a lane goes on. A lone lane needs none.
    const std::int64_t extra = lanes.size() == 1 ? 0 : 1;
    for (LaneReader& lane : lanes)
      lane.fetch(tx_, 1 + extra + (share - 1) / (lane.head.last - lane.head.first + 1));
    tx_.wait();
    allowances_.use(pool, merge(lanes, room), claim_);
  }

  /// Takes jobs from the lanes by priority, then age.
  std::int64_t merge(Lanes& lanes, const Room& room) {
    const auto later_head = [](const LaneReader* a, const LaneReader* b) {
      return a->spans.front().order() > b->spans.front().order();
    };
    std::priority_queue<LaneReader*, std::vector<LaneReader*>, decltype(later_head)> next{later_head};
    for (LaneReader& lane : lanes) {
      if (!lane.spans.empty()) next.push(&lane);
    }
    std::int64_t taken = 0;
    while (!next.empty()) {
      LaneReader& lane = *next.top();
      next.pop();
      const Span span = lane.spans.front();
      lane.spans.pop_front();
      const bool suspect = Lane::of(lane.lane).suspect;
      const std::int64_t wanted =
          (-span.rank > room.above ? std::max(room.want, room.urgent) : room.want) - taken;
      if (wanted <= 0) return taken;
      if (suspect && !std::exchange(takes_suspect_, false)) continue;
      const std::int64_t count = std::min(suspect ? 1 : wanted, span.last - span.first + 1);
      taken += count;
      taken_.add(span.first, span.first + count - 1, span.since, sources_.size() - 1, suspect);
      total_ += static_cast<std::size_t>(count);
      if (span.first + count > span.last) {
        emptied_.add(span.last);
      } else {
        shortened_.add(span.last, span.first + count);
      }
      if (count == wanted) return taken;
      if (suspect) continue;
      if (lane.spans.empty() && lane.unread == 0) {
        lane.fetch(tx_, std::min(4 * lane.page, wanted - count));
        tx_.wait();
      }
      if (!lane.spans.empty()) next.push(&lane);
    }
    // Another node has the head of a lane locked, and may leave some of it.
    if (taken == 0 && takes_suspect_ == demand_.takes_suspect) Allowances::come_again(claim_, 2ms);
    return taken;
  }

  void load() {
    std::vector<model::Claimed>& jobs = claim_.jobs;
    jobs.reserve(total_);
    RefReader read_ref;
    const Instant now = tx_.now();
    tx_.send(R"(SELECT {ref}, j.args, b.since, b.source * 2 + b.suspect
                FROM {rows first_id, last_id, since, source, suspect} CROSS JOIN @job j
                WHERE j.id BETWEEN b.first_id AND b.last_id)",
             taken_, {}, [&](Row& row) {
               model::Claimed& job = jobs.emplace_back();
               job.job = read_ref(row);
               row.read(job.args, job.queued_at);
               const auto marks = row.next<std::size_t>();
               job.pool = sources_[marks / 2].pool;
               job.limited = sources_[marks / 2].limited;
               job.suspect = marks % 2 == 1;
               job.claimed_at = now;
             });
    std::unordered_map<Id, model::Claimed*> by_id;
    tx_.query(R"(SELECT m.id, {history}, m.checkpoint, m.event, {payload}
                 FROM {rows first_id, last_id, since, source, suspect} CROSS JOIN @memo m
                 WHERE m.id BETWEEN b.first_id AND b.last_id)",
              taken_, {}, [&](Row& row) {
                if (by_id.empty()) {
                  for (model::Claimed& job : jobs) by_id.emplace(job.job.id, &job);
                }
                model::Claimed& job = *by_id.at(row.next());
                job.history = read_history(row);
                row.read(job.checkpoint, job.event.name, job.event.payload);
              });
    const auto sooner = [](const model::Claimed& a, const model::Claimed& b) {
      return std::pair{b.job.spec->options.priority, a.job.id} <
             std::pair{a.job.spec->options.priority, b.job.id};
    };
    if (!std::is_sorted(jobs.begin(), jobs.end(), sooner)) std::sort(jobs.begin(), jobs.end(), sooner);
  }

  Transaction& tx_;
  const Demand& demand_;
  Allowances allowances_;
  bool takes_suspect_;
  std::vector<Source> sources_;
  Rows taken_;
  Rows emptied_;
  Rows shortened_;
  std::size_t total_ = 0;
  Claim claim_;
};

}  // namespace

void send_for_heads(Transaction& tx, std::vector<LaneHead>& heads) {
  heads.clear();
  tx.send(R"(WITH RECURSIVE heads (last_id) AS (
             SELECT (SELECT last_id FROM @ready WHERE lane <> '' ORDER BY lane, rank, last_id LIMIT 1)
             UNION ALL
             SELECT (SELECT n.last_id FROM @ready n WHERE n.lane > r.lane AND n.lane <> ''
                     ORDER BY n.lane, n.rank, n.last_id LIMIT 1)
             FROM heads CROSS JOIN @ready r WHERE r.last_id = heads.last_id)
           SELECT r.lane, r.first_id, r.last_id, r.rank FROM heads CROSS JOIN @ready r WHERE r.last_id = heads.last_id)",
          {}, [&heads](Row& row) {
            LaneHead& head = heads.emplace_back();
            row.read(head.lane, head.first, head.last, head.rank);
          });
}

Claim claim_jobs(Transaction& tx, const std::vector<LaneHead>& heads, const Demand& demand,
                 std::span<const model::PoolSettings> pools) {
  tx.wait();
  return Claimer{tx, demand, pools}.run(heads);
}

bool renew_rate(Transaction& tx, const model::Claimed& job, std::span<const model::PoolSettings> pools) {
  std::vector<model::PoolSettings> rated;
  for (const model::PoolSettings& pool : pools) {
    if (pool.cluster.rate == 0 || !model::within(job.pool, pool.name)) continue;
    tx.exclusive();
    rated.emplace_back(pool).cluster.concurrency = 0;
    tx.send("UPDATE @rate_use SET count = count - 1 WHERE pool = $1 AND at = $2 AND count > 0",
            {pool.name, job.claimed_at});
  }
  Allowances allowances{tx, rated};
  Claim unused;
  if (allowances.left(job.pool, unused) == 0) return false;
  allowances.use(job.pool, 1, unused);
  return true;
}

void hold_jobs(Transaction& tx, Id node, Ids ids) {
  tx.send("UPDATE @claim SET ids = $2 WHERE node = $1", {node, model::write_ids(std::move(ids))});
}

}  // namespace taskwell::store
