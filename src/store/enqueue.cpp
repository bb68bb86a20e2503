// New jobs.

#include <algorithm>
#include <unordered_map>

#include <taskwell/text.hpp>

#include "model/graph.hpp"
#include "model/stored_text.hpp"
#include "store/moves.hpp"

namespace taskwell::store {
namespace {

using model::NewJob;
using model::Spec;
using Edges = std::vector<std::pair<Id, Needs>>;

void check_prerequisites(Transaction& tx, std::span<const NewJob> jobs) {
  Ids named;
  const Spec* previous = nullptr;
  for (const NewJob& job : jobs) {
    if (std::exchange(previous, job.spec.get()) == job.spec.get()) continue;
    for (const Prerequisite& before : job.spec->options.after) named.push_back(before.job.value());
  }
  sort_and_dedupe(named);
  const Ids missing =
      tx.ids("SELECT b.id FROM {rows id} WHERE NOT EXISTS (SELECT 1 FROM @job j WHERE j.id = b.id) LIMIT 1",
             Rows::of(named));
  if (!missing.empty()) throw_missing(tx, missing.front());
}

/// Gives each unique key to one job of the batch, or points its jobs at the job that has it. Returns, by
/// new id, the replaced jobs that are still running.
std::unordered_map<Id, Ids> take_keys(Transaction& tx, std::span<const NewJob> jobs, Added& added,
                                      bool borrowed) {
  struct Taker {
    Id id = 0;
    bool replaces = false;
    Id holder = 0;
  };
  std::map<std::string, Taker> takers;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const JobOptions& options = jobs[index].spec->options;
    if (options.unique_key.empty()) continue;
    const Taker taker{added.ids[index], options.on_duplicate == OnDuplicate::replace};
    if (taker.replaces && borrowed) {
      throw InvalidArgument{"a job cannot replace another from inside the application's own transaction"};
    }
    const auto [entry, is_new] = takers.emplace(key_name(options), taker);
    if (!is_new && taker.replaces) entry->second = taker;
  }
  std::unordered_map<Id, Ids> predecessors;
  if (takers.empty()) return predecessors;
  if (!borrowed) tx.exclusive();

  // Without our lock, a holder can end between these two statements; its key is then tried again.
  while (true) {
    Rows keys;
    for (const auto& [name, taker] : takers) {
      if (taker.holder == 0) keys.add(name, taker.id);
    }
    if (keys.empty()) break;
    tx.send(
        "INSERT INTO @unique_key (name, id) SELECT * FROM {rows name, id} WHERE true ON CONFLICT DO NOTHING",
        keys);
    tx.query("SELECT k.name, k.id FROM {rows name, id} CROSS JOIN @unique_key k WHERE k.name = b.name", keys,
             {}, [&](Row& row) {
               Taker& taker = takers.at(row.next<std::string>());
               row.read(taker.holder);
             });
  }

  Ids replaced;
  Rows handovers;
  for (auto& [name, taker] : takers) {
    if (!taker.replaces || taker.holder == taker.id) continue;
    replaced.push_back(taker.holder);
    handovers.add(name, taker.id, taker.holder);
    taker.holder = taker.id;
  }
  tx.send("UPDATE @unique_key AS k SET id = b.id FROM {rows name, id, old} WHERE k.name = b.name", handovers);
  if (!replaced.empty()) stop_jobs(tx, replaced, Reason::replaced);
  // The replaced job may itself have been waiting for one that is still stopping.
  tx.query(R"(SELECT b.id, j.id FROM {rows name, id, old} CROSS JOIN @job old CROSS JOIN @job j
              WHERE old.id = b.old AND j.unique_key = old.unique_key AND j.owner = old.owner
                AND j.id IN (SELECT b.old UNION ALL SELECT prerequisite FROM @edge WHERE dependant = b.old)
                AND NOT EXISTS (SELECT 1 FROM @outcome o WHERE o.id = j.id))",
           handovers, {}, [&](Row& row) {
             Ids& running = predecessors[row.next()];
             running.push_back(row.next());
           });

  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (jobs[index].spec->options.unique_key.empty()) continue;
    const Id holder = takers.at(key_name(jobs[index].spec->options)).holder;
    added.created[index] = std::exchange(added.ids[index], holder) == holder;
  }
  return predecessors;
}

/// Writes job rows. A long stretch that shares a spec sends it once.
void insert_rows(Transaction& tx, std::span<const NewJob> jobs, const Added& added) {
  Rows mixed;
  const auto send_mixed = [&] {
    tx.send(R"(INSERT INTO @job (created, id, args, priority, role, workflow, parent, kind, pool, name, owner,
                                 unique_key, trigger_name, spec)
               SELECT $1, b.* FROM {rows id, args, priority, role, workflow, parent, kind, pool, name, owner, k, t, spec})",
            mixed, {tx.now()});
    mixed = {};
  };
  for (std::size_t first = 0, end = 0; first < jobs.size(); first = end) {
    const Spec& spec = *jobs[first].spec;
    const JobOptions& options = spec.options;
    while (end < jobs.size() && jobs[end].spec.get() == &spec) ++end;
    const std::string text = model::write_spec(spec);
    Rows alike;
    for (std::size_t index = first; index < end; ++index) {
      if (!added.created[index]) continue;
      if (end - first >= 16) {
        alike.add(added.ids[index], jobs[index].args);
      } else {
        mixed.add(added.ids[index], jobs[index].args, options.priority, spec.role, spec.workflow, spec.parent,
                  spec.kind, options.pool.text, options.name, options.owner, options.unique_key,
                  spec.origin.trigger, std::string{text});
      }
    }
    if (alike.empty()) continue;
    send_mixed();
    tx.send(R"(INSERT INTO @job (id, args, created, priority, role, workflow, parent, kind, pool, name, owner,
                                 unique_key, trigger_name, spec)
               SELECT b.id, b.args, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12 FROM {rows id, args})",
            alike,
            {tx.now(), options.priority, spec.role, spec.workflow, spec.parent, spec.kind, options.pool.text,
             options.name, options.owner, options.unique_key, spec.origin.trigger, text});
  }
  send_mixed();
}

void insert_edges(Transaction& tx, const Rows& edges) {
  tx.send("INSERT INTO @edge (status, prerequisite, dependant, needs) SELECT 1, b.* FROM {rows p, d, needs}",
          edges);
}

/// How a new job waits, or nothing when it is queued at once.
std::optional<Waiting> first_wait(const model::Ref& ref, const NewJob& job, bool any_edges,
                                  bool outside_edges, Instant now) {
  const JobOptions& options = ref.spec->options;
  Waiting waiting{.job = ref, .first_time = true, .gated = job.gated};
  if (options.delay > Duration::zero()) waiting.due = later(now, options.delay);
  waiting.relative = waiting.due > options.at;
  waiting.due = std::max(waiting.due, options.at);
  if (waiting.due <= now) waiting.due.reset();
  if (outside_edges) waiting.fresh = Fresh::edges_unchecked;
  const bool held = waiting.due || any_edges || !options.event.empty() || job.gated;
  waiting.dormant = held && !outside_edges;
  const bool plain = !held && !outside_edges && options.flag.empty() && options.concurrency_key.empty();
  if (ref.spec->role == JobRole::workflow) return Waiting{.job = ref, .fresh = waiting.fresh};
  return plain ? std::nullopt : std::optional{waiting};
}

}  // namespace

Added add_jobs(Transaction& tx, std::span<const NewJob> jobs, const AddOptions& options) {
  if (jobs.empty()) return {};
  if (options.check_prerequisites) check_prerequisites(tx, jobs);
  Added added{tx.new_ids(jobs.size()), std::vector<bool>(jobs.size(), true)};
  const auto predecessors = take_keys(tx, jobs, added, options.borrowed);
  insert_rows(tx, jobs, added);

  std::vector<Queued> queued;
  std::vector<Waiting> waiting;
  std::vector<model::Ref> tied;
  Rows edge_rows;
  Rows expiries;
  Rows events;
  Edges edges;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (!added.created[index]) continue;
    const NewJob& job = jobs[index];
    const Spec& spec = *job.spec;
    model::Ref ref{added.ids[index], job.spec};
    edges.clear();
    for (const Prerequisite& before : spec.options.after)
      edges.emplace_back(before.job.value(), before.needs);
    if (const auto found = predecessors.find(ref.id); found != predecessors.end()) {
      for (const Id running : found->second) edges.emplace_back(running, Needs::any_end);
    }
    bool outside_edges = !edges.empty();
    for (const auto& [place, needs] : job.after) {
      // Two jobs of a batch that share a unique key are one.
      if (added.ids[place] == ref.id) continue;
      edges.emplace_back(added.ids[place], needs);
      outside_edges = outside_edges || !added.created[place];
    }
    model::merge_needs(edges);
    for (const auto& [prerequisite, needs] : edges) edge_rows.add(prerequisite, ref.id, needs);
    if (spec.options.deadline) expiries.add(ref.id, std::max(*spec.options.deadline, at_once));
    if (!spec.origin.payload.empty()) events.add(ref.id, spec.origin.event, spec.origin.payload);
    if (!spec.origin.trigger.empty() || !spec.options.flag.empty()) tied.push_back(ref);

    auto wait = first_wait(ref, job, !edges.empty(), outside_edges, tx.now());
    tx.moved(ref, std::nullopt, wait ? JobState::waiting : JobState::queued);
    if (wait) {
      waiting.push_back(std::move(*wait));
    } else {
      queued.push_back({std::move(ref)});
    }
  }
  insert_edges(tx, edge_rows);
  tx.send("INSERT INTO @expiry (id, at) SELECT * FROM {rows id, at}", expiries);
  tx.send("INSERT INTO @memo (id, event, payload) SELECT * FROM {rows id, event, payload}", events);
  add_ties(tx, tied);
  push_ready(tx, std::move(queued));
  push_waiting(tx, waiting, options.borrowed);
  return added;
}

void add_steps(Transaction& tx, const model::Ref& head, std::span<const NewJob> steps, bool gate) {
  tx.exclusive();
  const JobOptions& outer = head.spec->options;
  std::vector<Prerequisite> before;
  if (gate) {
    tx.query("SELECT prerequisite, needs FROM @edge WHERE dependant = $1", {head.id}, [&](Row& row) {
      const auto id = row.next<JobId>();
      before.emplace_back(id, row.next<Needs>());
    });
  }
  std::vector<NewJob> jobs{steps.begin(), steps.end()};
  for (NewJob& job : jobs) {
    auto spec = std::make_shared<Spec>(*job.spec);
    JobOptions& own = spec->options;
    spec->workflow = head.id;
    spec->origin.scheduled_at = head.spec->origin.scheduled_at;
    own.owner = outer.owner;
    if (own.pool.text.empty()) own.pool = outer.pool;
    if (own.priority == 0) own.priority = outer.priority;
    if (!own.timeout) own.timeout = outer.timeout;
    if (!own.max_attempts) own.max_attempts = outer.max_attempts;
    if (!own.backoff) own.backoff = outer.backoff;
    // A step that takes any end of the steps before it would otherwise run when they are all ruled out.
    if (std::all_of(job.after.begin(), job.after.end(),
                    [](const auto& edge) { return edge.second == Needs::any_end; })) {
      own.after.insert(own.after.end(), before.begin(), before.end());
    }
    if (gate && job.after.empty()) {
      own.at = std::max(own.at, outer.at);
      own.delay = std::max(own.delay, outer.delay);
      for (const auto member : {&JobOptions::event, &JobOptions::flag, &JobOptions::fire_on}) {
        if ((own.*member).empty()) own.*member = outer.*member;
        if (own.*member != outer.*member && !(outer.*member).empty()) {
          throw InvalidArgument{"the first step " + in_quotes(own.name) + " cannot wait for both " +
                                in_quotes(own.*member) + " and its workflow's " + in_quotes(outer.*member) +
                                "; put a step before it"};
        }
      }
    }
    job.spec = std::move(spec);
  }
  Rows edges;
  for (const Id step : add_jobs(tx, jobs, {.check_prerequisites = gate}).ids)
    edges.add(step, head.id, Needs::any_end);
  insert_edges(tx, edges);
}

Id add_workflow(Transaction& tx, const NewJob& head, std::span<const NewJob> steps) {
  const Added added = add_jobs(tx, {&head, 1});
  if (added.created.front()) add_steps(tx, {added.ids.front(), head.spec}, steps, true);
  return added.ids.front();
}

model::Ref add_tracked(Transaction& tx, const model::SpecPtr& spec) {
  const Added added{tx.new_ids(1), {true}};
  const NewJob job{spec};
  insert_rows(tx, {&job, 1}, added);
  model::Ref ref{added.ids.front(), spec};
  tx.moved(ref, std::nullopt, JobState::queued);
  return ref;
}

Ids once(Transaction& tx, const Idempotency& idempotency, const std::function<Ids()>& add) {
  if (idempotency.key.empty()) return add();
  tx.exclusive();
  std::optional<std::string> fingerprint;
  Ids ids;
  tx.query("SELECT fingerprint, ids FROM @receipt WHERE name = $1", {idempotency.key}, [&](Row& row) {
    fingerprint = row.text();
    ids = model::read_ids(row.text());
  });
  if (fingerprint == idempotency.fingerprint) return ids;
  if (fingerprint) throw Conflict{"this idempotency key was already used for a different request"};
  ids = add();
  tx.send("INSERT INTO @receipt (name, created, fingerprint, ids) VALUES ($1, $2, $3, $4)",
          {idempotency.key, tx.now(), idempotency.fingerprint, model::write_id_list(ids)});
  return ids;
}

}  // namespace taskwell::store
