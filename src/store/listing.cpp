// Pages of jobs. The most selective index proposes ids, newest first, and one query applies the whole
// filter to them. A page looks at a bounded number of jobs.

#include <algorithm>
#include <limits>

#include "store/moves.hpp"

namespace taskwell::store {
namespace {

constexpr std::int64_t most_looked_at = 10'000;
constexpr std::int64_t few_names = 5000;
constexpr std::size_t most_kinds_merged = 20;

/// Gives at least the newest `limit` of its ids below `before`, in any order.
using Source = std::function<Ids(Id before, std::int64_t limit)>;

/// Sorts after all text that begins with `prefix`.
std::string past(const std::string& prefix) { return prefix + "\U0010FFFF"; }

Ids queued_ids(Transaction& tx, Id before, std::int64_t limit) {
  Ids ids;
  tx.send(R"(SELECT first_id, last_id FROM @ready
             WHERE last_id <= coalesce((SELECT min(last_id) FROM @ready WHERE last_id >= $1), $1) ORDER BY last_id DESC LIMIT $2)",
          {before, limit + 1}, [&](Row& row) {
            const Id first = row.next();
            for (Id id = std::min(row.next(), before - 1); id >= first && std::ssize(ids) < limit; --id)
              ids.push_back(id);
          });
  tx.query("SELECT ids FROM @claim", {}, [&](Row& row) {
    for (const Id id : model::read_ids(row.text())) {
      if (id < before) ids.push_back(id);
    }
  });
  return ids;
}

Source by_state(Transaction& tx, JobState state) {
  return [&tx, state](Id before, std::int64_t limit) {
    switch (state) {
      case JobState::waiting:
        return tx.ids("SELECT id FROM @wait WHERE id < $1 ORDER BY id DESC LIMIT $2", {before, limit});
      case JobState::queued:
        return queued_ids(tx, before, limit);
      case JobState::running:
        return tx.ids("SELECT id FROM @run WHERE id < $1 ORDER BY id DESC LIMIT $2", {before, limit});
      case JobState::succeeded:
        return tx.ids("SELECT id FROM @outcome WHERE id < $1 ORDER BY id DESC LIMIT $2", {before, limit});
      default:
        return tx.ids(
            "SELECT id FROM @outcome WHERE state = $3 AND state <> 3 AND id < $1 ORDER BY id DESC LIMIT $2",
            {before, limit, state});
    }
  };
}

Source by_column(Transaction& tx, const char* sql, Value value) {
  return [&tx, sql, value](Id before, std::int64_t limit) { return tx.ids(sql, {before, limit, value}); };
}

/// Nothing when no job can match.
std::optional<Source> by_counts(Transaction& tx, const JobFilter& filter) {
  if (filter.kind.empty() && filter.pool.empty()) {
    if (filter.state) return by_state(tx, *filter.state);
    return [&tx](Id before, std::int64_t limit) {
      return tx.ids("SELECT id FROM @job WHERE id < $1 ORDER BY id DESC LIMIT $2", {before, limit});
    };
  }
  const std::vector<Tally> tallies = read_tallies(tx);
  const auto size = [](const Counts& counts) {
    return counts.unfinished() + counts.succeeded + counts.failed + counts.cancelled;
  };
  std::set<std::string> kinds;
  for (const Tally& tally : tallies) {
    if ((filter.kind.empty() || tally.kind == filter.kind) &&
        (filter.pool.empty() || model::within(tally.pool, filter.pool)) &&
        (filter.state ? tally.counts[*filter.state] : size(tally.counts)) > 0) {
      kinds.insert(tally.kind);
    }
  }
  if (kinds.empty()) return std::nullopt;
  std::int64_t of_kinds = 0;
  std::int64_t in_state = 0;
  for (const Tally& tally : tallies) {
    if (kinds.contains(tally.kind)) of_kinds += size(tally.counts);
    if (filter.state) in_state += tally.counts[*filter.state];
  }
  if (kinds.size() > most_kinds_merged || (filter.state && in_state <= of_kinds))
    return by_counts(tx, {.state = filter.state});
  return [&tx, kinds](Id before, std::int64_t limit) {
    Ids ids;
    for (const std::string& kind : kinds) {
      tx.send("SELECT id FROM @job WHERE kind = $3 AND id < $1 ORDER BY id DESC LIMIT $2",
              {before, limit, kind}, [&](Row& row) { ids.push_back(row.next()); });
    }
    tx.wait();
    return ids;
  };
}

std::optional<Source> best_source(Transaction& tx, const JobFilter& filter, Id searched_id) {
  if (!filter.search.empty()) {
    Ids named = tx.ids("SELECT id FROM @job WHERE name >= $1 AND name < $2 AND name <> '' LIMIT $3",
                       {filter.search, past(filter.search), few_names});
    if (std::ssize(named) < few_names) {
      if (searched_id != 0) named.push_back(searched_id);
      return [named](Id before, std::int64_t /*limit*/) {
        Ids ids = named;
        std::erase_if(ids, [before](Id id) { return id >= before; });
        return ids;
      };
    }
  }
  if (filter.workflow) {
    return by_column(
        tx, "SELECT id FROM @job WHERE workflow = $3 AND workflow <> 0 AND id < $1 ORDER BY id DESC LIMIT $2",
        filter.workflow);
  }
  if (filter.state == JobState::running) return by_state(tx, JobState::running);
  if (!filter.trigger.empty()) {
    return by_column(tx,
                     "SELECT id FROM @job WHERE trigger_name = $3 AND trigger_name <> '' AND id < $1 ORDER "
                     "BY id DESC LIMIT $2",
                     filter.trigger);
  }
  if (!filter.owner.empty()) {
    return by_column(
        tx, "SELECT id FROM @job WHERE owner = $3 AND owner <> '' AND id < $1 ORDER BY id DESC LIMIT $2",
        filter.owner);
  }
  return by_counts(tx, filter);
}

Ids matching(Transaction& tx, const JobFilter& filter, Id searched_id, const Ids& candidates) {
  Ids ids;
  tx.query(
      R"(SELECT j.id, CASE WHEN $8 = '' THEN '' WHEN j.pool <> '' THEN j.pool
                                ELSE coalesce((SELECT k.pool FROM @kind k WHERE k.name = j.kind), $10) END
              FROM {rows id} CROSS JOIN @job j
              WHERE j.id = b.id AND $1 IN ('', j.kind) AND $2 IN ('', j.owner) AND $3 IN ('', j.trigger_name)
                AND $4 IN (0, j.workflow) AND ($5 = '' OR j.id = $7 OR (j.name >= $5 AND j.name < $6))
                AND ($9 = -1 OR $9 = coalesce((SELECT o.state FROM @outcome o WHERE o.id = j.id),
                                              (SELECT 0 FROM @wait w WHERE w.id = j.id),
                                              (SELECT 2 FROM @run r WHERE r.id = j.id), 1)))",
      Rows::of(candidates),
      {filter.kind, filter.owner, filter.trigger, filter.workflow, filter.search, past(filter.search),
       searched_id, filter.pool, filter.state ? static_cast<int>(*filter.state) : -1, model::default_pool},
      [&](Row& row) {
        const Id id = row.next();
        if (model::within(row.text(), filter.pool)) ids.push_back(id);
      });
  return ids;
}

}  // namespace

IdPage list_ids(Transaction& tx, const JobFilter& filter) {
  IdPage page;
  const Id searched_id = JobId::parse(filter.search).value_or(JobId{}).value();
  const std::optional<Source> source = best_source(tx, filter, searched_id);
  if (!source) return page;
  Id before = filter.cursor ? filter.cursor.value() : std::numeric_limits<Id>::max();
  std::int64_t looked_at = 0;
  // One more than a page shows whether another page follows.
  for (std::int64_t window = filter.limit + 1; looked_at < most_looked_at; window *= 4) {
    window = std::min(window, most_looked_at - looked_at);
    Ids candidates = (*source)(before, window);
    sort_and_dedupe(candidates);
    const bool exhausted = std::ssize(candidates) < window;
    if (!exhausted) candidates.erase(candidates.begin(), candidates.end() - window);
    Ids found = matching(tx, filter, searched_id, candidates);
    std::sort(found.begin(), found.end(), std::greater{});
    page.ids.insert(page.ids.end(), found.begin(), found.end());
    if (std::ssize(page.ids) > filter.limit) {
      page.ids.resize(static_cast<std::size_t>(filter.limit));
      page.next = JobId{page.ids.back()};
      return page;
    }
    if (exhausted) return page;
    before = candidates.front();
    looked_at += window;
  }
  page.next = JobId{before};
  return page;
}

}  // namespace taskwell::store
