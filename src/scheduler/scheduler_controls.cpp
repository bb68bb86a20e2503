// The Scheduler's questions and commands about what is already stored.

#include <taskwell/scheduler.hpp>

#include "model/limits.hpp"
#include "scheduler/engine.hpp"

namespace taskwell {
namespace {

using detail::Engine;
using model::Ids;
using store::Transaction;

void check(const JobFilter& filter) {
  model::check_range("the limit", filter.limit, 1, model::max_page);
  model::check_text("the kind", filter.kind);
  model::check_text("the pool", filter.pool);
  model::check_text("the search", filter.search);
  model::check_text("the owner", filter.owner);
  model::check_text("the trigger", filter.trigger);
}

/// Newest first, so that jobs which the action itself brings about are not met again.
template <class Action>
std::int64_t for_each_page(Engine& engine, JobFilter filter, const Action& action) {
  filter.limit = model::max_page;
  check(filter);
  std::size_t changed = 0;
  do {
    const store::IdPage page = engine.read([&](Transaction& tx) { return store::list_ids(tx, filter); });
    if (!page.ids.empty()) changed += action(page.ids);
    filter.cursor = page.next.value_or(JobId{});
  } while (filter.cursor);
  return static_cast<std::int64_t>(changed);
}

std::size_t remove_jobs(Engine& engine, const Ids& ids, bool strict) {
  const store::Removed removed = engine.write([&](Transaction& tx) {
    engine.node.give_back(tx, ids);
    return store::remove_jobs(tx, ids, strict);
  });
  node::OutputFiles::remove(engine.options.files, removed.all);
  return removed.asked_for;
}

/// False is an answer only for a job that exists.
bool changed_or_present(Engine& engine, JobId id, std::size_t changed) {
  if (changed == 0) engine.require(id);
  return changed != 0;
}

void change_pool(Engine& engine, std::string_view pool,
                 const std::function<void(model::PoolSettings&)>& change) {
  model::check_name("the pool", pool);
  store::Declarations local{.pools = engine.node.declared_pools()};
  std::erase_if(local.pools, [&](const PoolInfo& other) { return other.name != pool; });
  engine.write.write([&](Transaction& tx) {
    store::declare(tx, 0, local);
    store::change_pool(tx, pool, change);
  });
}

std::vector<TriggerInfo> read_triggers(Engine& engine,
                                       const std::function<std::vector<std::string>(Transaction&)>& names) {
  std::vector<TriggerInfo> triggers = engine.read([&](Transaction& tx) {
    return store::read_triggers(tx, names(tx),
                                [&](const std::string& text) { return engine.catalog.parse_stored(text); });
  });
  for (TriggerInfo& trigger : triggers) {
    const std::string cause = engine.node.unreadable(trigger.name);
    if (trigger.held_by.empty() && !cause.empty())
      trigger.held_by = "its schedule fails on this node: " + cause;
  }
  return triggers;
}

JobInfo get_job(Engine& engine, JobId id) {
  while (true) {
    if (std::optional<JobInfo> job = engine.find(id)) return std::move(*job);
    engine.require(id);
  }
}

}  // namespace

namespace detail {

std::shared_ptr<Engine> JobHandle::engine() const {
  if (auto engine = engine_.lock()) return engine;
  throw Unavailable{id_ ? "the scheduler has been destroyed" : "this handle names no job"};
}

JobInfo JobHandle::info() const { return get_job(*engine(), id_); }

bool JobHandle::cancel() const {
  const auto held = engine();
  return changed_or_present(*held, id_, held->cancel({id_.value()}));
}

Pool JobHandle::pool() const { return engine()->continuations; }

void JobHandle::on_result(ResultListener listener) const {
  const auto held = engine();
  held->listen();
  held->notifier.on_result(id_.value(), std::move(listener));
}

}  // namespace detail

std::optional<JobInfo> Scheduler::find(JobId id) const { return engine_->find(id); }
JobInfo Scheduler::get(JobId id) const { return get_job(*engine_, id); }

std::optional<JobInfo> Scheduler::find_by_key(std::string_view unique_key, std::string_view owner) const {
  model::check_name("the unique key", unique_key);
  model::check_text("the owner", owner);
  return find(
      JobId{engine_->read([&](Transaction& tx) { return store::find_by_key(tx, unique_key, owner); })});
}

WorkflowInfo Scheduler::workflow(JobId id) const {
  return engine_->read([id](Transaction& tx) { return store::read_workflow(tx, id.value()); });
}

std::string Scheduler::log(JobId id) const {
  LogCursor start;
  return log(id, start);
}

std::string Scheduler::log(JobId id, LogCursor& cursor) const {
  const LogCursor from = cursor;
  return engine_->read([&](Transaction& tx) { return store::read_log(tx, id.value(), cursor = from); });
}

bool Scheduler::cancel(JobId id) { return job<void>(id).cancel(); }

bool Scheduler::retry(JobId id) {
  return changed_or_present(*engine_, id, engine_->write([id](Transaction& tx) {
    return store::retry_jobs(tx, {id.value()}, true).size();
  }));
}

bool Scheduler::run_now(JobId id) {
  return changed_or_present(*engine_, id, engine_->write([id](Transaction& tx) {
    return store::run_now(tx, {id.value()}).size();
  }));
}

bool Scheduler::remove(JobId id) { return remove_jobs(*engine_, {id.value()}, true) != 0; }

JobPage Scheduler::list(const JobFilter& filter) const {
  check(filter);
  return engine_->read([&](Transaction& tx) {
    const store::IdPage page = store::list_ids(tx, filter);
    return JobPage{store::read_summaries(tx, page.ids), page.next};
  });
}

std::vector<JobSummary> Scheduler::summaries(const std::vector<JobId>& ids) const {
  Ids numbers;
  numbers.reserve(ids.size());
  for (const JobId id : ids) numbers.push_back(id.value());
  store::sort_and_dedupe(numbers);
  return engine_->read([&](Transaction& tx) { return store::read_summaries(tx, numbers); });
}

std::int64_t Scheduler::cancel_all(const JobFilter& filter) {
  return for_each_page(*engine_, filter, [&](const Ids& ids) { return engine_->cancel(ids); });
}

std::int64_t Scheduler::retry_all(const JobFilter& filter) {
  return for_each_page(*engine_, filter, [&](const Ids& ids) {
    return engine_->write([&](Transaction& tx) { return store::retry_jobs(tx, ids, false).size(); });
  });
}

std::int64_t Scheduler::remove_all(const JobFilter& filter) {
  return for_each_page(*engine_, filter, [&](const Ids& ids) { return remove_jobs(*engine_, ids, false); });
}

void Scheduler::define_trigger(const std::string& name, std::string_view kind, std::string args,
                               const TriggerOptions& options) {
  model::check_name("the trigger's name", name);
  model::check(options);
  const model::NewJob job = engine_->intake.job(engine_->intake.spec(kind, options.job), std::move(args));
  // A schedule that this scheduler could not read back would never fire.
  if (options.schedule) (void)engine_->catalog.parse_stored(options.schedule->text());
  engine_->catalog.declare_trigger(name, options.while_declared);
  TriggerOptions stored = options;
  stored.job = job.spec->options;
  engine_->write.write([&](Transaction& tx) { store::define_trigger(tx, name, kind, job.args, stored); });
}

void Scheduler::pause_trigger(std::string_view name) {
  model::check_name("the trigger's name", name);
  engine_->write.write([&](Transaction& tx) { store::pause_trigger(tx, name, true); });
}

void Scheduler::resume_trigger(std::string_view name) {
  model::check_name("the trigger's name", name);
  engine_->write.write([&](Transaction& tx) { store::pause_trigger(tx, name, false); });
}

JobId Scheduler::run_trigger(std::string_view name) {
  model::check_name("the trigger's name", name);
  return JobId{engine_->write([&](Transaction& tx) { return store::run_trigger(tx, name); })};
}

bool Scheduler::remove_trigger(std::string_view name) {
  model::check_name("the trigger's name", name);
  engine_->catalog.declare_trigger(std::string{name}, false);
  return engine_->write([&](Transaction& tx) { return store::remove_trigger(tx, name); });
}

void Scheduler::withdraw_trigger(std::string_view name) {
  model::check_name("the trigger's name", name);
  engine_->catalog.declare_trigger(std::string{name}, false);
  engine_->write.write(
      [&](Transaction& tx) { store::withdraw_trigger(tx, name, engine_->node.id_in_transaction()); });
}

std::optional<TriggerInfo> Scheduler::find_trigger(std::string_view name) const {
  model::check_name("the trigger's name", name);
  std::vector<TriggerInfo> found =
      read_triggers(*engine_, [&](Transaction&) { return std::vector{std::string{name}}; });
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

std::vector<TriggerInfo> Scheduler::triggers(const TriggerFilter& filter) const {
  model::check_range("the limit", filter.limit, 1, model::max_page);
  model::check_text("the cursor", filter.after);
  return read_triggers(*engine_, [&](Transaction& tx) { return store::list_triggers(tx, filter); });
}

std::int64_t Scheduler::emit(std::string_view event, const Json& payload) {
  const model::Event checked =
      engine_->intake.event(event, payload.is_null() ? std::string{} : detail::encode(payload));
  return engine_->write([&](Transaction& tx) {
    const std::int64_t reached = store::emit(tx, checked, true);
    // The next event in this transaction must see the jobs that this one made.
    store::settle(tx);
    return reached;
  });
}

void Scheduler::set_flag(std::string_view flag, bool set) {
  model::check_name("the flag", flag);
  engine_->write.write([&](Transaction& tx) { store::set_flag(tx, flag, set); });
}

std::vector<FlagInfo> Scheduler::flags() const { return engine_->read(store::read_flags); }
void Scheduler::recheck() { engine_->keeper.recheck(); }

void Scheduler::pause_pool(std::string_view pool) {
  change_pool(*engine_, pool, [](model::PoolSettings& settings) { settings.paused = true; });
}

void Scheduler::resume_pool(std::string_view pool) {
  change_pool(*engine_, pool, [](model::PoolSettings& settings) { settings.paused = false; });
}

void Scheduler::resize_pool(std::string_view pool, std::optional<int> limit) {
  model::check_range("the limit", limit.value_or(1), 1, 1'000'000);
  change_pool(*engine_, pool, [&](model::PoolSettings& settings) { settings.limit = limit.value_or(0); });
}

void Scheduler::limit_pool(std::string_view pool, const ClusterLimits& limits) {
  model::check_range("the concurrency", limits.concurrency, 0, 1'000'000);
  model::check_range("the rate", limits.rate, 0, 1'000'000'000);
  model::check_positive("the period", limits.period);
  change_pool(*engine_, pool, [&](model::PoolSettings& settings) { settings.cluster = limits; });
}

Counts Scheduler::counts() const { return engine_->read(store::read_counts); }
std::vector<KindInfo> Scheduler::kinds() const { return engine_->read(store::read_kinds); }
std::vector<PoolInfo> Scheduler::pools() const { return engine_->read(store::read_pools); }
NodeMetrics Scheduler::metrics() const { return engine_->node.metrics(); }

std::vector<NodeInfo> Scheduler::nodes() const {
  std::vector<NodeInfo> nodes = engine_->read(store::read_nodes);
  for (NodeInfo& node : nodes) node.self = node.id == engine_->node.id();
  return nodes;
}

Health Scheduler::health() const {
  Health health{engine_->problems.list()};
  for (std::string& problem : engine_->node.problems()) health.problems.push_back(std::move(problem));
  return health;
}

Subscription Scheduler::observe(JobId id, std::function<void(const JobSummary&)> observer) {
  engine_->listen();
  return engine_->notifier.observe(id.value(), std::move(observer));
}

Subscription Scheduler::observe(std::function<void(const JobChange&)> observer) {
  return engine_->notifier.observe(std::move(observer));
}

Subscription Scheduler::on_change(std::function<void()> observer) {
  engine_->listen();
  return engine_->notifier.on_change(std::move(observer));
}

}  // namespace taskwell
