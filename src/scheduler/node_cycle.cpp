// What a node does in each write transaction, and once that has been committed.

#include <unistd.h>

#include <algorithm>
#include <array>

#include "model/limits.hpp"
#include "model/stored_text.hpp"
#include "scheduler/engine.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;
using model::Id;

NodeInfo identity(const SchedulerOptions& options) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return {.host = model::clean_text(host.data(), model::max_name_bytes),
          .pid = ::getpid(),
          .version = options.version};
}

int priority_of(const Attempt& attempt) { return attempt.job().job.spec->options.priority; }

}  // namespace

void Node::before(store::Transaction& tx) {
  tx.keep_changes = engine_.notifier.wants_changes();
  staged_ = {.node = id_, .declared = declared_, .eager = eager_};
  std::unique_lock lock{mutex_};
  if (!member_) return;
  staged_.working = works_ && !stopping_;
  const auto dead = dead_;
  lock.unlock();

  enter(tx);
  staged_.offset = tx.now().time_since_epoch();
  staged_.offset -= engine_.clock->steady().time_since_epoch();
  if (staged_.lost) return;
  // Before any change of this transaction, as housekeeping would replace the last trusted time.
  if (staged_.working) follow_time(tx);
  for (const auto& [node, beats] : dead) {
    store::remove_node(tx, node, beats);
    staged_.buried.push_back(node);
  }
  report(tx, 0);
}

void Node::enter(store::Transaction& tx) {
  const bool joins = staged_.node == 0;
  if (joins) {
    staged_.node = store::add_node(tx, identity(engine_.options), engine_.options.lease);
    engine_.database->show_alive(staged_.node);
  }
  staged_.orders = store::read_orders(tx, staged_.node);
  staged_.lost = !staged_.orders.alive;
  if (staged_.lost) return;
  if (const std::uint64_t version = engine_.catalog.version(); joins || version != declared_) {
    store::Declarations declarations = engine_.catalog.declarations(staged_.working);
    declarations.pools = declared_pools();
    store::declare(tx, staged_.node, declarations);
    staged_.declared = version;
    scope_.unreadable.clear();
  }
  if (!joins || !engine_.database->sees_processes()) return;
  for (const auto& [node, pulse] : store::beat(tx, staged_.node)) {
    if (engine_.database->proven_dead(node)) store::remove_node(tx, node, std::nullopt);
  }
}

void Node::report(store::Transaction& tx, std::size_t applied) {
  std::vector<AttemptPtr> fresh;
  {
    const std::scoped_lock lock{finished_mutex_};
    fresh.swap(finished_);
  }
  reports_.reserve(reports_.size() + fresh.size());
  for (AttemptPtr& attempt : fresh) {
    if (!holds(*attempt)) continue;
    reports_.push_back(attempt->take_report());
    reported_.push_back(std::move(attempt));
  }
  const Instant now = tx.now();
  const SteadyTime real = real_now();
  for (std::size_t index = applied; index < reports_.size(); ++index) {
    model::Report& report = reports_[index];
    report.recorded = reported_[index]->started();
    report.finished_at =
        std::min(now, std::max(report.queued_at, now - (real - reported_[index]->ended_at())));
    // Under a manual clock no time has passed for anyone else.
    if (engine_.clock->manual()) report.finished_at = now;
    // Another node may be waiting for this slot.
    if (reported_[index]->job().limited) tx.hint(store::Hint::work);
  }
  store::apply_reports(tx, staged_.node, std::span{reports_}.subspan(applied), staged_.orders.stops);
}

void Node::give_back(store::Transaction& tx, const model::Ids& ids) {
  if (staged_.node == 0 || staged_.lost) return;
  std::unique_lock lock{mutex_};
  for (const Id id : ids) {
    const auto found = held_.find(id);
    if (found != held_.end() && found->second->load != nullptr) found->second->withdraw();
  }
  lock.unlock();
  if (tx.effects.new_orders) staged_.orders = store::read_orders(tx, staged_.node);
  report(tx, reports_.size());
  lock.lock();
  model::Ids held = holdings();
  lock.unlock();
  store::hold_jobs(tx, staged_.node, std::move(held));
}

bool Node::holds(const Attempt& attempt) const {
  return !staged_.lost && attempt.node == staged_.node && attempt.node != 0;
}

void Node::adopt(store::Transaction& tx, const AttemptPtr& attempt, const Pool& pool) {
  if (staged_.lost) throw Unavailable{"this node has lost its lease"};
  if (staged_.node == 0) throw Refused{"the scheduler has been shut down"};
  attempt->become(store::add_tracked(tx, attempt->job().job.spec));
  staged_.adopted.emplace_back(attempt, pool);
  if (!pool) stage_start(tx, attempt, true);
}

void Node::stage_start(store::Transaction& tx, const AttemptPtr& attempt, bool real) {
  const model::Sample start = attempt->start_sample(tx.now(), real);
  store::record_samples(tx, staged_.node, {&start, 1});
  staged_.sampled.emplace_back(attempt, Attempt::Stored{.started = true});
}

bool Node::commit_start(Attempt& attempt) {
  const std::string& flag = attempt.job().job.spec->options.flag;
  try {
    return engine_.write([&](store::Transaction& tx) {
      if (!holds(attempt) || staged_.orders.stops.contains(attempt.job().job.id)) return false;
      if (!flag.empty() && !store::flag_is_set(tx, flag)) return false;
      if (attempt.job().limited && !store::renew_rate(tx, attempt.job(), staged_.orders.pools)) return false;
      stage_start(tx, attempt.shared_from_this(), true);
      return true;
    });
  } catch (const Unavailable&) {
    return false;
  }
}

void Node::after(store::Transaction& tx) {
  if (staged_.node == 0 || staged_.lost) return;
  if (staged_.working) do_what_is_due(tx);
  if (tx.effects.new_orders) staged_.orders = store::read_orders(tx, staged_.node);
  if (staged_.working && !tx.effects.overdue) claim(tx);
  sample(tx);

  std::unique_lock lock{mutex_};
  const bool changed = !reported_.empty() || !staged_.claimed.empty() || !staged_.adopted.empty();
  model::Ids ids = changed ? holdings() : model::Ids{};
  staged_.left = stopping_ && !staged_.working && (closing_ || (changed ? ids.empty() : held_.empty()));
  lock.unlock();
  if (changed) store::hold_jobs(tx, staged_.node, std::move(ids));
  if (!staged_.left) return;
  store::remove_node(tx, staged_.node, std::nullopt);
  store::settle(tx);
}

void Node::follow_time(store::Transaction& tx) {
  scope_.node = staged_.node;
  if (const SteadyTime now = engine_.clock->steady(); now >= reread_triggers_at_) {
    scope_.unreadable.clear();
    reread_triggers_at_ = now + 1min;
  }
  if (!offset_ || staged_.offset < *offset_ - 5s) {
    store::follow_clock_back(tx, scope_, offset_.has_value());
    store::settle(tx);
  }
}

void Node::do_what_is_due(store::Transaction& tx) {
  store::send_for_heads(tx, staged_.heads);
  const auto [acted, next] = store::do_what_is_due(tx, scope_);
  if (acted) store::send_for_heads(tx, staged_.heads);
  if (next) staged_.due_at = later(SteadyTime{next->time_since_epoch()}, -staged_.offset);
}

void Node::claim(store::Transaction& tx) {
  const SteadyTime now = real_now();
  std::unique_lock lock{mutex_};
  loads_.apply(staged_.orders.pools);
  for (auto& [name, load] : loads_) load.leaving = load.leaving_ran = 0;
  int suspects = suspects_;
  for (std::size_t index = 0; index < reported_.size(); ++index) {
    const Attempt& attempt = *reported_[index];
    if (attempt.load == nullptr) continue;
    ++attempt.load->leaving;
    attempt.load->leaving_ran += reports_[index].attempt != 0 ? 1 : 0;
    suspects -= attempt.job().suspect ? 1 : 0;
  }
  lock.unlock();

  // A handler that is removed meanwhile still gets the jobs that were claimed for it.
  std::map<std::string, HandlerPtr, std::less<>> handlers;
  const store::Demand demand{
      .route = [&](std::string_view kind, std::string_view pool) -> std::optional<std::string> {
        HandlerPtr handler = engine_.catalog.handler(kind);
        if (!handler) return std::nullopt;
        const HandlerPtr& chosen = handlers.emplace(kind, std::move(handler)).first->second;
        return pool.empty() ? chosen->pool : std::string{pool};
      },
      .room =
          [&](const std::string& pool) {
            const std::scoped_lock inner{mutex_};
            return loads_[pool].room(loads_.slots(pool), now);
          },
      .takes_suspect = suspects == 0};
  store::Claim claim = store::claim_jobs(tx, staged_.heads, demand, staged_.orders.pools);
  staged_.again_in = claim.again_in;
  staged_.claimed.reserve(claim.jobs.size());
  for (model::Claimed& job : claim.jobs) {
    const HandlerPtr& handler = handlers.find(job.job.spec->kind)->second;
    const AttemptPtr& attempt =
        staged_.claimed.emplace_back(std::make_shared<Attempt>(engine_, std::move(job), handler));
    if (attempt->job().limited) stage_start(tx, attempt, false);
  }
}

void Node::sample(store::Transaction& tx) {
  const bool eager = staged_.eager != eager_served_;
  const SteadyTime real = real_now();
  const Instant now = tx.now();
  std::vector<model::Sample> samples;
  std::unique_lock lock{mutex_};
  if (!eager && real < sample_at_) return;
  for (const auto& [id, attempt] : held_) {
    // Most of a swarm's jobs end before anyone could look at them.
    if (!eager && real - attempt->claimed_at < 5ms) continue;
    if (auto changed = attempt->sample(now, real, eager)) {
      samples.push_back(std::move(changed->first));
      staged_.sampled.emplace_back(attempt, std::move(changed->second));
    }
  }
  // With thousands of running jobs, each is stored less often.
  sample_at_ = real + 5ms + 200us * std::ssize(samples);
  lock.unlock();
  store::record_samples(tx, staged_.node, samples);
}

model::Ids Node::holdings() const {
  model::Ids leaving;
  leaving.reserve(reports_.size());
  for (const model::Report& report : reports_) leaving.push_back(report.job.id);
  std::sort(leaving.begin(), leaving.end());
  model::Ids ids;
  auto next = leaving.begin();
  for (const auto& [id, attempt] : held_) {
    if (next != leaving.end() && *next == id) {
      ++next;
    } else {
      ids.push_back(id);
    }
  }
  for (const AttemptPtr& attempt : staged_.claimed) ids.push_back(attempt->job().job.id);
  for (const auto& [attempt, pool] : staged_.adopted) ids.push_back(attempt->job().job.id);
  return ids;
}

void Node::committed(store::Effects effects) {
  std::vector<std::string> warnings;
  if (staged_.node != 0) {
    const std::scoped_lock lock{mutex_};
    if (staged_.lost) {
      warnings.push_back("node " + std::to_string(staged_.node) +
                         " was declared dead; its jobs have gone to others");
      forfeit();
    } else {
      id_ = staged_.left ? 0 : staged_.node;
      member_ = !staged_.left;
      declared_ = staged_.declared;
      eager_served_ = staged_.eager;
      if (staged_.working) offset_ = staged_.offset;
      for (const Id node : staged_.buried) dead_.erase(node);
      for (const Duration late : effects.trigger_lateness) metrics_.trigger_lateness.add(late);
      for (auto& [attempt, stored] : staged_.sampled)
        attempt->stored = std::make_unique<Attempt::Stored>(std::move(stored));
      for (const auto& [trigger, cause] : scope_.unreadable) {
        if (!unreadable_.contains(trigger))
          warnings.push_back("this node cannot fire the trigger " + in_quotes(trigger) + ": " + cause);
      }
      unreadable_ = scope_.unreadable;
      dispatch();
      obey_orders();
    }
    progressed_.notify_all();
  }
  if (effects.hint != store::Hint::none || !staged_.claimed.empty()) ++changes_;
  engine_.notifier.committed(effects);

  if (effects.gated) engine_.keeper.recheck();
  for (const std::string& warning : warnings) engine_.runtime.log(LogLevel::warning, warning);
  if (staged_.node == 0) return;

  // The loop must hear of anything that makes its sleep too long.
  const auto sooner = [](std::atomic<SteadyTime>& time, SteadyTime value) {
    return value < time.exchange(value);
  };
  SteadyTime due = staged_.due_at.value_or(SteadyTime::max());
  SteadyTime again = SteadyTime::max();
  if (staged_.again_in) {
    again = later(real_now(), *staged_.again_in);
    due = std::min(due, later(engine_.clock->steady(), *staged_.again_in));
  }
  bool wake = sooner(due_at_, due);
  wake = sooner(again_at_, again) || wake;
  if (!staged_.claimed.empty() || !staged_.adopted.empty()) {
    wake = sooner(tick_at_, std::min(tick_at_.load(), real_now() + 10ms)) || wake;
  }
  if (wake) waker_.wake();
  staged_ = {};
  // Freeing thousands of attempts takes a while, and the workers have their next jobs by now.
  reported_.clear();
  reports_.clear();
}

void Node::release_reported() {
  const SteadyTime now = real_now();
  for (auto& [name, load] : loads_) load.leaving_ran = 0;
  for (std::size_t index = 0; index < reported_.size(); ++index) {
    const Attempt& attempt = *reported_[index];
    const model::Report& report = reports_[index];
    held_.erase(report.job.id);
    suspects_ -= attempt.job().suspect ? 1 : 0;
    if (attempt.load == nullptr) continue;
    attempt.load->remove(priority_of(attempt));
    if (report.attempt == 0) continue;
    ++attempt.load->leaving_ran;
    metrics_.queue_wait.add(report.finished_at - report.ran - report.queued_at);
    metrics_.run_time.add(report.ran);
  }
  for (auto& [name, load] : loads_) {
    if (load.leaving_ran == 0) continue;
    load.measure(load.leaving_ran, now);
    load.stuck_until = {};
  }
}

void Node::hold(const AttemptPtr& attempt) {
  attempt->node = staged_.node;
  held_.insert_or_assign(held_.end(), attempt->job().job.id, attempt);
}

void Node::dispatch() {
  release_reported();
  const SteadyTime now = real_now();
  const Middlewares middlewares = engine_.catalog.middlewares();
  {
    const std::scoped_lock lock{finished_mutex_};
    tasks_ += staged_.claimed.size();
    for (const auto& [attempt, pool] : staged_.adopted) tasks_ += pool ? 1 : 0;
  }
  const std::string* name = nullptr;
  Pool pool;
  PoolLoad* load = nullptr;
  for (const AttemptPtr& attempt : staged_.claimed) {
    const model::Claimed& job = attempt->job();
    if (name == nullptr || *name != job.pool) {
      name = &job.pool;
      pool = engine_.runtime.find_pool(job.pool).value_or(Pool{});
      load = &loads_[job.pool];
      load->job_size = 0;
    }
    hold(attempt);
    attempt->load = load;
    attempt->claimed_at = now;
    load->add(priority_of(*attempt));
    load->job_size =
        std::max(load->job_size, job.args.size() + job.event.payload.size() + job.checkpoint.size());
    suspects_ += job.suspect ? 1 : 0;
    if (stopping_) {
      attempt->withdraw();
    } else if (!attempt->submit(pool, middlewares)) {
      load->stuck_until = now + 1s;
    }
  }
  for (const auto& [attempt, own_pool] : staged_.adopted) {
    hold(attempt);
    if (own_pool) attempt->submit(own_pool, nullptr);
  }
}

void Node::obey_orders() {
  stops_ = std::move(staged_.orders.stops);
  for (const auto& [id, reason] : stops_) {
    const auto found = held_.find(id);
    if (found != held_.end() && !std::exchange(found->second->stop_delivered, true))
      post_stop(found->second, reason);
  }
  for (const model::PoolSettings& pool : staged_.orders.pools) {
    if (!pool.paused) continue;
    for (const auto& [id, attempt] : held_) {
      if (attempt->load != nullptr && model::within(attempt->job().pool, pool.name)) attempt->withdraw();
    }
  }
}

void Node::forfeit() {
  for (const auto& [id, attempt] : std::exchange(held_, {})) {
    if (attempt->load != nullptr) attempt->load->remove(priority_of(*attempt));
    post_stop(attempt, Reason::interrupted);
    if (attempt->phase() != Attempt::Phase::done) disowned_.push_back(attempt);
  }
  suspects_ = 0;
  id_ = 0;
  member_ = !stopping_;
  nudge();
}

}  // namespace taskwell::node
