// Queued jobs that nobody has claimed.

#include <algorithm>

#include "store/moves.hpp"

namespace taskwell::store {
namespace {

/// Short enough for several nodes to work on one big batch at once.
constexpr std::int64_t longest_span = 512;
constexpr char separator = '\x1f';

bool same_lane(const Queued& a, const Queued& b) {
  const model::Spec& one = *a.job.spec;
  const model::Spec& other = *b.job.spec;
  return a.suspect == b.suspect &&
         (&one == &other || (one.kind == other.kind && one.options.pool.text == other.options.pool.text &&
                             one.options.priority == other.options.priority));
}

void insert_spans(Transaction& tx, const Rows& spans) {
  tx.send("INSERT INTO @ready (first_id, last_id, rank, since, lane) SELECT * FROM {rows f, l, r, s, lane}",
          spans);
}

}  // namespace

std::string Lane::text() const {
  std::string out{kind};
  return out.append(1, separator).append(pool).append(1, separator).append(suspect ? "s" : "");
}

Lane Lane::of(std::string_view text) {
  const std::size_t first = text.find(separator);
  const std::size_t last = text.rfind(separator);
  return {text.substr(0, first), text.substr(first + 1, last - first - 1), text.ends_with('s')};
}

void push_ready(Transaction& tx, std::vector<Queued> jobs) {
  if (jobs.empty()) return;
  const auto by_id = [](const Queued& a, const Queued& b) { return a.job.id < b.job.id; };
  if (!std::is_sorted(jobs.begin(), jobs.end(), by_id)) std::sort(jobs.begin(), jobs.end(), by_id);
  Rows spans;
  for (auto first = jobs.begin(); first != jobs.end();) {
    auto end = first + 1;
    while (end != jobs.end() && end - first < longest_span && end->job.id == (end - 1)->job.id + 1 &&
           same_lane(*first, *end)) {
      ++end;
    }
    const model::Spec& spec = *first->job.spec;
    spans.add(first->job.id, (end - 1)->job.id, -std::int64_t{spec.options.priority}, tx.now(),
              Lane{spec.kind, spec.options.pool.text, first->suspect}.text());
    first = end;
  }
  insert_spans(tx, spans);
  tx.hint(Hint::work);
}

Ids take_ready(Transaction& tx, Ids ids) {
  sort_and_dedupe(ids);
  Ids taken;
  Rows remains;
  tx.query(R"(DELETE FROM @ready WHERE last_id IN (
                SELECT r.last_id FROM {rows id} CROSS JOIN @ready r
                WHERE r.last_id = (SELECT min(last_id) FROM @ready WHERE last_id >= b.id) AND r.first_id <= b.id)
              RETURNING first_id, last_id, rank, since, lane)",
           Rows::of(ids), {}, [&](Row& row) {
             Id first = row.next();
             const Id last = row.next();
             const auto rank = row.next();
             const auto since = row.next();
             const std::string_view lane = row.text();
             for (auto id = std::lower_bound(ids.begin(), ids.end(), first); id != ids.end() && *id <= last;
                  ++id) {
               if (*id > first) remains.add(first, *id - 1, rank, since, std::string{lane});
               taken.push_back(*id);
               first = *id + 1;
             }
             if (first <= last) remains.add(first, last, rank, since, std::string{lane});
           });
  insert_spans(tx, remains);
  std::sort(taken.begin(), taken.end());
  return taken;
}

}  // namespace taskwell::store
