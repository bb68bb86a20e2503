// Finding and cancelling jobs.

#include <algorithm>

#include <fmt/core.h>

#include "store/moves.hpp"

namespace taskwell::store {

void throw_missing(Transaction& tx, Id id) {
  if (id > 0 && id <= tx.last_id()) throw Gone{fmt::format("job {} is gone: it was deleted or pruned", id)};
  throw NotFound{fmt::format("there is no job {}", id)};
}

std::vector<Located> locate(Transaction& tx, const Ids& ids) {
  std::vector<Located> found;
  RefReader read_ref;
  tx.query(R"(SELECT {ref}, {history}, {state}, o.reason, j.created, m.heard, o.run
              FROM {rows id} CROSS JOIN @job j LEFT JOIN @outcome o ON o.id = j.id LEFT JOIN @wait w ON w.id = j.id
                LEFT JOIN @run r ON r.id = j.id LEFT JOIN @memo m ON m.id = j.id
              WHERE j.id = b.id)",
           Rows::of(ids), {}, [&](Row& row) {
             Located& job = found.emplace_back();
             job.job = read_ref(row);
             job.history = read_history(row);
             row.read(job.state, job.reason, job.created, job.heard);
             job.never_ran = row.next() == 0 && job.history.runs == 0;
           });
  return found;
}

Ids stop_jobs(Transaction& tx, const Ids& ids, Reason reason) {
  tx.exclusive();
  std::vector<Located> jobs = locate(tx, ids);
  std::erase_if(jobs, [](const Located& found) { return has_ended(found.state); });
  Ids changed;
  Ids queued;
  for (const Located& found : jobs) {
    changed.push_back(found.job.id);
    if (found.state == JobState::queued) queued.push_back(found.job.id);
  }
  const Ids unclaimed = take_ready(tx, std::move(queued));

  std::vector<Ending> endings;
  Rows claimed;
  Rows workflows;
  for (const Located& found : jobs) {
    if (found.job.spec->role == JobRole::workflow) {
      workflows.add(found.job.id);
    } else if (found.state == JobState::waiting ||
               std::binary_search(unclaimed.begin(), unclaimed.end(), found.job.id)) {
      endings.push_back(stopped(found.job, found.state, reason, found.history));
    } else {
      claimed.add(found.job.id);
      tx.hint(Hint::work);
      tx.effects.new_orders = true;
    }
  }
  tx.send("INSERT INTO @stop (id, reason) SELECT b.id, $1 FROM {rows id} WHERE true ON CONFLICT DO NOTHING",
          claimed, {reason});
  end_jobs(tx, endings);
  // A workflow ends by itself once its steps have.
  const Ids steps = tx.ids(
      "SELECT j.id FROM {rows id} CROSS JOIN @job j WHERE j.workflow = b.id AND j.workflow <> 0", workflows);
  if (!steps.empty()) stop_jobs(tx, steps, reason);
  return changed;
}

}  // namespace taskwell::store
