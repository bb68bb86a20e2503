#include "runtime/core.hpp"

#include <algorithm>

#include <taskwell/text.hpp>

#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

using RealClock = std::chrono::steady_clock;
using Quiet = Dispatcher::Quiet;

constexpr std::size_t longest_name = 200;

RuntimeOptions checked(RuntimeOptions options) {
  if (options.max_threads == 0) throw InvalidArgument{"max_threads must be at least 1"};
  if (options.threads == 0) options.threads = cpu_count();
  if (!options.clock) options.clock = std::make_shared<Clock>();
  return options;
}

void check_pool(std::string_view name, const PoolOptions& options) {
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) throw InvalidArgument{"pool " + in_quotes(name) + ": " + rule};
  };
  require(name.size() <= longest_name, "a name has at most 200 bytes");
  require(('.' + std::string{name} + '.').find("..") == std::string::npos, "no part of a name may be empty");
  require(!name.starts_with("default."), "the default pool has no pools inside it");
  require(options.limit >= 1, "the limit must be at least 1");
  require(options.capacity.value_or(1) >= 1, "the capacity must be at least 1");
  require(!options.rate || (options.rate->count >= 1 && options.rate->period > Duration::zero()),
          "a rate needs a count of at least 1 and a period above 0");
  require(!options.ttl || *options.ttl > Duration::zero(), "the time to live must be above 0");
}

bool same(const PoolOptions& a, const PoolOptions& b) {
  return a.limit == b.limit && a.capacity == b.capacity && a.rate == b.rate && a.ttl == b.ttl;
}

void add_with_descendants(PoolCore& pool, std::vector<PoolRef>& pools) {
  for (PoolCore* child : pool.children) add_with_descendants(*child, pools);
  pools.emplace_back(&pool);
}

std::string describe_error(const PoolCore* pool, const std::exception_ptr& error, std::string_view task) {
  std::string text = "unobserved exception";
  if (!task.empty()) text += " from task " + in_quotes(task);
  if (pool != nullptr && !pool->name.empty()) text += " in pool " + in_quotes(pool->name);
  return text + ": " + message_of(error);
}

}  // namespace

Core::Core(RuntimeOptions options) : options_(checked(std::move(options))) {
  if (options_.log) sink_ = std::make_shared<const LogSink>(std::exchange(options_.log, nullptr));
  if (options_.on_error)
    on_error_ = std::make_shared<const ErrorHandler>(std::exchange(options_.on_error, nullptr));
}

PoolRef Core::open() {
  const PoolRef service{new PoolCore{shared_from_this(), "", {.limit = SIZE_MAX / 2}, pools_made_++}};
  service_ = service.get();
  dispatcher_.change([&](PoolTree& tree) { tree.add(service); });
  PoolRef pool = declare("default", {.limit = options_.threads});
  pool->shares_slots = true;
  return pool;
}

PoolRef Core::declare(std::string_view name, PoolOptions options) {
  check_pool(name, options);
  // Their timers are armed under the mutex, where a failure could not be reported.
  if (options.rate || options.ttl) timers_.start();
  return dispatcher_.change([&](PoolTree& tree) {
    if (shut_down_)
      throw Refused{"cannot declare pool " + in_quotes(name) + ": the runtime has been shut down"};
    PoolCore* const known = tree.find(name);
    if (const PoolCore* const above = known != nullptr ? known : tree.parent_for(name);
        above != nullptr && above->is_closing()) {
      throw Conflict{"cannot declare pool " + in_quotes(name) + ": " + in_quotes(above->name) +
                     " is still closing"};
    }
    if (known != nullptr) {
      if (same(known->options, options)) return PoolRef{known};
      throw Conflict{"pool " + in_quotes(name) +
                     " was declared with other options; use resize() to change its limit"};
    }
    PoolRef pool{new PoolCore{shared_from_this(), std::string{name}, std::move(options), pools_made_++}};
    pool->service = PoolRef{service_};
    tree.add(pool);
    if (const auto ttl = pool->options.ttl) {
      pool->expiry = call_later(*service_, *ttl, [this, pool] { close(*pool, Closing::drain); });
    }
    return pool;
  });
}

Future<void> Core::close(PoolCore& pool, Closing how) {
  if (pool.shares_slots) throw Conflict{"the default pool cannot be closed; shut the runtime down instead"};
  const Promise<void> gone;
  std::vector<PoolRef> pools;
  dispatcher_.change([&](PoolTree& tree) {
    if (pool.retired) return;
    pool.when_retired.push_back(gone);
    add_with_descendants(pool, pools);
    for (const PoolRef& each : pools) {
      each->gate |= PoolCore::closing;
      if (how == Closing::drain) each->paused = false;
      tree.refresh(*each);
    }
  });
  if (pools.empty()) gone.set_value();
  if (how == Closing::cancel) cancel_work(pools, StopCause::cancel);
  for (const PoolRef& each : pools) {
    each->turn_away_waiters();
    retire_if_drained(*each);
  }
  return gone.future();
}

void Core::cancel_work(const std::vector<PoolRef>& pools, StopCause cause) {
  // All are sealed first, so that nothing that is cancelled makes room for another task to start.
  std::vector<std::vector<Node*>> entries;
  for (const PoolRef& pool : pools) {
    pool->closed_by = cause;
    entries.push_back(pool->queue.seal());
  }
  for (const NodeRef& node : running_tracked()) {
    if (node->pool->queue.sealed()) request_stop(*node, node->pool->closed_by);
  }
  for (const auto& nodes : entries) {
    for (Node* node : nodes) discard_entry(*node);
  }
  for (const PoolRef& pool : pools) {
    pool->turn_away_waiters();
    for (const NodeRef& node : timers_.list(*pool)) abort(*node);
    for (const NodeRef& node : pool->guests.list()) abort(*node);
  }
}

void Core::retire_if_drained(PoolCore& pool) noexcept {
  struct Remains {
    PoolRef pool;
    NodeRef expiry;
    std::vector<Promise<void>> promises;
  };
  std::vector<Remains> remains;
  dispatcher_.change([&](PoolTree& tree) {
    for (PoolCore* level = &pool; level != nullptr && level->is_closing() && !level->retired;) {
      if (level->running != 0 || !level->children.empty() || level->delayed != 0 || !level->guests.empty() ||
          !level->queue.seal_if_empty()) {
        return;
      }
      PoolCore& drained = *std::exchange(level, level->up());
      remains.push_back({tree.remove(drained), std::move(drained.expiry), std::move(drained.when_retired)});
    }
  });
  for (const Remains& each : remains) {
    if (each.expiry) abort(*each.expiry);
    for (const Promise<void>& promise : each.promises) promise.set_value();
  }
}

std::vector<PoolRef> Core::public_pools() {
  return dispatcher_.inspect([&](const PoolTree& tree, const auto&) {
    std::vector<PoolRef> pools;
    for (const auto& [name, pool] : tree.pools()) {
      if (pool.get() != service_) pools.push_back(pool);
    }
    return pools;
  });
}

std::vector<NodeRef> Core::running_tracked() {
  return dispatcher_.inspect([](const PoolTree&, std::list<Worker>& workers) {
    std::vector<NodeRef> nodes;
    for (Worker& worker : workers) {
      for (NodeRef& node : worker.tracked()) nodes.push_back(std::move(node));
    }
    return nodes;
  });
}

std::vector<TaskInfo> Core::stragglers() {
  std::vector<TaskInfo> tasks;
  std::vector<NodeRef> tracked;
  dispatcher_.inspect([&](const PoolTree&, std::list<Worker>& workers) {
    for (Worker& worker : workers) {
      std::vector<NodeRef> own = worker.tracked();
      if (own.empty() && worker.executing) {
        // Only a waiter of the default pool runs without a seat.
        tasks.push_back(
            {.pool = worker.seat != nullptr ? worker.seat->name : "default", .state = TaskState::running});
      }
      std::move(own.begin(), own.end(), std::back_inserter(tracked));
    }
  });
  for (const NodeRef& node : tracked) tasks.push_back(describe(*node));
  return tasks;
}

std::vector<TaskInfo> Core::shutdown(Duration deadline, Closing how) {
  deadline = std::max(deadline, Duration::zero());
  const SteadyTime end = later(RealClock::now(), deadline);
  dispatcher_.stop_polling();
  dispatcher_.change([&](PoolTree&) { shut_down_ = true; });
  const std::vector<PoolRef> pools = public_pools();
  for (const PoolRef& pool : pools) pool->gate |= PoolCore::shutting_down;
  for (const PoolRef& pool : pools) pool->turn_away_waiters();
  if (how == Closing::drain) {
    dispatcher_.wait_until_quiet(Quiet::idle,
                                 end - std::min<Duration>(deadline / 10, std::chrono::seconds{1}));
  }
  cancel_work(pools, StopCause::shutdown);
  return dispatcher_.wait_until_quiet(Quiet::idle, end) ? std::vector<TaskInfo>{} : stragglers();
}

void Core::destroy() noexcept {
  if (own_worker() != nullptr) {
    log(LogLevel::error, "a Runtime was destroyed by one of its own tasks");
    std::terminate();
  }
  // The grace period is in real time here, since nobody is left to move a manual clock.
  shutdown(options_.grace, Closing::cancel);
  dispatcher_.interrupt();
  for (const NodeRef& node : running_tracked()) node->extra->meter->interrupt();
  dispatcher_.wait_until_quiet(Quiet::idle);
  const PoolRef service{service_};
  service->gate |= PoolCore::shutting_down;
  cancel_work({service}, StopCause::shutdown);
  dispatcher_.stop();
  timers_.stop();

  std::vector<PoolRef> pools = public_pools();
  pools.push_back(service);
  for (const PoolRef& pool : pools) pool->gate |= PoolCore::closing;
  for (const PoolRef& pool : pools) retire_if_drained(*pool);

  // The user's handlers go now, not when the last future does.
  std::vector<std::shared_ptr<const void>> handlers;
  dispatcher_.change([&](PoolTree&) {
    handlers = {std::move(sink_), std::move(on_error_)};
    for (const PoolRef& pool : pools) handlers.push_back(std::move(pool->on_error));
    destroyed_ = true;
  });
  options_.on_thread_start = options_.on_thread_stop = nullptr;
}

PoolStats Core::stats(PoolCore& pool, const std::list<Worker>& workers) {
  PoolStats stats{.name = pool.name,
                  .limit = pool.limit,
                  .running = pool.running,
                  .queued = pool.queue.live_size(),
                  .paused = pool.paused,
                  .closed = (pool.gate & (PoolCore::closing | PoolCore::shutting_down)) != 0,
                  .delayed = static_cast<std::size_t>(pool.delayed),
                  .succeeded = pool.succeeded,
                  .failed = pool.failed,
                  .cancelled = pool.cancelled};
  if (stats.running == 0) return stats;
  for (const Worker& worker : workers) {
    if (worker.seat == &pool) stats.succeeded += worker.successes - worker.successes_before_seat;
    if (worker.seat != nullptr && !worker.executing && worker.seat->within(pool)) --stats.running;
  }
  return stats;
}

void Core::add_named(Node& node) {
  node.extra->id = ++last_id_;
  named_.add(node);
}

TaskInfo Core::describe(Node& node) {
  Progress progress = progress_of(node);
  const TaskState state = progress.state;
  return {node.extra->id, node.extra->meter->name(), node.pool->name, state, std::move(progress)};
}

void Core::log(LogLevel level, std::string_view message) noexcept {
  const auto sink = dispatcher_.inspect([&](const auto&, const auto&) { return sink_; });
  try {
    if (sink) return (*sink)(level, message);
  } catch (...) {
    log_to_stderr(LogLevel::error, "the log sink threw: " + message_of(std::current_exception()));
  }
  log_to_stderr(level, message);
}

void Core::report(const PoolCore& pool, const std::exception_ptr& error, std::string_view task) noexcept {
  const auto handler = dispatcher_.inspect([&](const auto&, const auto&) {
    for (const PoolCore* level = &pool; level != nullptr && !destroyed_; level = level->up()) {
      if (level->on_error) return level->on_error;
    }
    return on_error_;
  });
  try {
    if (handler) return (*handler)(error);
  } catch (...) {
    log(LogLevel::error,
        "the handler for unobserved exceptions threw: " + message_of(std::current_exception()));
  }
  log(LogLevel::error, describe_error(&pool, error, task));
}

void report_unobserved(const PoolCore* pool, const std::exception_ptr& error,
                       std::string_view task) noexcept {
  if (pool != nullptr) return pool->core->report(*pool, error, task);
  log_to_stderr(LogLevel::error, describe_error(nullptr, error, task));
}

}  // namespace taskwell::detail
