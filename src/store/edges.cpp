// Dependencies. An edge's status follows its prerequisite's outcome, whatever has become of the dependant.

#include "model/graph.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

using model::EdgeStatus;

/// Takes rows of open edges whose prerequisites have ended or are gone.
class Resolver {
 public:
  explicit Resolver(Transaction& tx) : tx_(tx) {}

  RowHandler reader() {
    return [this](Row& row) {
      const Id prerequisite = row.next();
      const Id dependant = row.next();
      const auto needs = row.next<Needs>();
      const auto state = row.next<JobState>();
      const auto reason = row.next<Reason>();
      // A prerequisite that is gone has no outcome, which reads as "waiting".
      statuses_.add(prerequisite, dependant,
                    has_ended(state) ? model::edge_status(needs, state, reason) : EdgeStatus::broken);
      tx_.agenda.review.push_back(dependant);
      if (row.next() > 0 && needs != Needs::failure) inherited_.add(prerequisite, dependant, needs);
    };
  }

  /// Returns the children to which edges were passed on.
  Ids write() {
    if (statuses_.empty()) return {};
    tx_.exclusive();
    // An update could be planned on the other index, and read all of a job's edges for each one.
    tx_.send(
        R"(INSERT INTO @edge (prerequisite, dependant, status) SELECT * FROM {rows p, d, status} WHERE true
                ON CONFLICT (prerequisite, dependant) DO UPDATE SET status = excluded.status)",
        statuses_);
    return tx_.ids(R"(INSERT INTO @edge (prerequisite, dependant, needs, status)
                      SELECT j.id, b.dependant, b.needs, 1 FROM {rows parent, dependant, needs} CROSS JOIN @job j
                      WHERE j.parent = b.parent AND j.parent <> 0 ON CONFLICT DO NOTHING RETURNING prerequisite)",
                   inherited_);
  }

 private:
  Transaction& tx_;
  Rows statuses_;
  Rows inherited_;
};

}  // namespace

void resolve_edges_from(Transaction& tx, Ids prerequisites) {
  while (!prerequisites.empty()) {
    Resolver resolver{tx};
    tx.query(R"(SELECT e.prerequisite, e.dependant, e.needs, o.state, o.reason, o.children
                FROM {rows first_id, last_id} CROSS JOIN @edge e CROSS JOIN @outcome o
                WHERE e.prerequisite BETWEEN b.first_id AND b.last_id AND +e.status = 1 AND o.id = e.prerequisite)",
             rows_of_runs(std::move(prerequisites)), {}, resolver.reader());
    prerequisites = resolver.write();
  }
}

void resolve_edges_to(Transaction& tx, const Ids& dependants) {
  Resolver resolver{tx};
  tx.query(R"(SELECT e.prerequisite, e.dependant, e.needs, o.state, o.reason, o.children
              FROM {rows id} CROSS JOIN @edge e LEFT JOIN @outcome o ON o.id = e.prerequisite
              WHERE e.dependant = b.id AND e.status = 1
                AND (o.id IS NOT NULL OR NOT EXISTS (SELECT 1 FROM @job j WHERE j.id = e.prerequisite)))",
           Rows::of(dependants), {}, resolver.reader());
  resolve_edges_from(tx, resolver.write());
}

}  // namespace taskwell::store
