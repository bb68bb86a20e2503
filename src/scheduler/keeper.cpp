#include "scheduler/keeper.hpp"

#include <algorithm>

#include "scheduler/engine.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;
using store::Transaction;

constexpr int gated_at_once = 1000;
const std::string keeping = "housekeeping";

/// A job whose arguments cannot be read is let through, to fail for that.
bool is_ready(const detail::Handler& handler, std::string_view args, Problems& problems) {
  try {
    return !handler.ready || handler.ready(args);
  } catch (const detail::BadPayload&) {
    return true;
  } catch (...) {
    problems.report("the ready predicate of " + in_quotes(handler.kind),
                    message_of(std::current_exception()));
    return false;
  }
}

}  // namespace

void Keeper::start() {
  std::call_once(started_, [this] { thread_ = std::thread{[this] { loop(); }}; });
}

void Keeper::recheck() {
  recheck_ = true;
  waker_.wake();
}

void Keeper::close() {
  quit_ = true;
  waker_.wake();
  if (thread_.joinable()) thread_.join();
}

void Keeper::catch_up() {
  const std::scoped_lock lock{mutex_};
  if (!engine_.node.working()) return;
  gate_cursors_.clear();
  while (ask_predicates()) continue;
  prune_cursor_ = 0;
  do {
    prune();
  } while (prune_cursor_ != 0);
}

void Keeper::loop() {
  SteadyTime ask_at = real_now();
  SteadyTime prune_at = real_now();
  Duration wasted{};
  while (!quit_ && engine_.node.working()) {
    try {
      const std::scoped_lock lock{mutex_};
      if (const SteadyTime now = real_now(); recheck_.exchange(false) || now >= ask_at) {
        ask_at = now + 1s;
        if (ask_predicates()) ask_at = real_now() + 4 * (real_now() - now);
      }
      if (const SteadyTime now = real_now(); now >= prune_at) {
        prune_at = now + 1s;
        if (prune() == 0) wasted += real_now() - now;
        // Between sweeps it rests so long that looking at jobs which must stay takes half a percent of a
        // core.
        prune_at = prune_cursor_ != 0
                       ? now
                       : real_now() + std::clamp<Duration>(200 * std::exchange(wasted, {}), 1s, 1min);
      }
      engine_.problems.clear(keeping);
    } catch (const std::exception& error) {
      if (!quit_) engine_.problems.report(keeping, error.what());
    }
    waker_.sleep_until(std::min(ask_at, prune_at));
  }
}

bool Keeper::ask_predicates() {
  std::map<std::string, model::Id> cursors;
  model::Ids ready;
  for (const std::string& kind : engine_.read(store::gated_kinds)) {
    const HandlerPtr handler = engine_.catalog.handler(kind);
    // While some kind has pages left, the others have had their turn.
    if (!handler || (!gate_cursors_.empty() && !gate_cursors_.contains(kind))) continue;
    const model::Id after = gate_cursors_.empty() ? 0 : gate_cursors_.at(kind);
    const auto jobs =
        engine_.read([&](Transaction& tx) { return store::read_gated(tx, kind, after, gated_at_once); });
    for (const auto& [id, args] : jobs) {
      if (is_ready(*handler, args, engine_.problems)) ready.push_back(id);
    }
    if (jobs.size() == gated_at_once) cursors[kind] = jobs.back().first;
  }
  if (!ready.empty()) engine_.write.write([&](Transaction& tx) { store::open_gates(tx, ready); });
  gate_cursors_ = std::move(cursors);
  return !gate_cursors_.empty();
}

Instant Keeper::trusted_time() {
  const SteadyTime now = engine_.clock->steady();
  const Duration elapsed = now - trusted_at_.value_or(now);
  if (trusted_at_ && elapsed < 1min) return trusted_ + elapsed;
  trusted_ = engine_.write([&](Transaction& tx) { return store::keep_house(tx, elapsed); });
  trusted_at_ = now;
  // The application may have declared more pools.
  for (const PoolInfo& pool : engine_.node.declared_pools()) engine_.node.notice_pool(pool.name);
  return trusted_;
}

std::size_t Keeper::prune() {
  const Instant trusted = trusted_time();
  Instant now;
  model::Id cursor = 0;
  std::int64_t succeeded = 0;
  const model::Ids ids = engine_.read([&](Transaction& tx) {
    now = tx.now();
    cursor = prune_cursor_;
    succeeded = store::read_counts(tx).succeeded;
    model::PruneRule rule{engine_.options.retention, std::min(trusted, now), now, succeeded};
    return store::find_prunable(tx, rule, window_.size(), cursor);
  });
  prune_cursor_ = cursor;
  if (ids.empty()) return 0;
  model::Ids with_files;
  const std::size_t count =
      engine_.write([&](Transaction& tx) { return store::prune_jobs(tx, ids, now, with_files); });
  OutputFiles::remove(engine_.options.files, with_files);
  window_.record(succeeded, count);
  return count;
}

}  // namespace taskwell::node
