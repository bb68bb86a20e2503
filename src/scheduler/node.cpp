// A node's loop, and its start and stop.

#include "scheduler/node.hpp"

#include <algorithm>

#include "scheduler/engine.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;
using Phase = Attempt::Phase;

/// Backs up the hints, which may be lost, and notices a wall clock that has jumped.
constexpr Duration poll_period = 1s;
constexpr Duration tick_period = 40ms;
/// A job that has not started this long after its claim goes back, for another node to take.
constexpr Duration patience = 100ms;

}  // namespace

Node::Node(detail::Engine& engine) : engine_(engine), loads_(engine.runtime) {
  scope_.parse = [this](const std::string& text) { return engine_.catalog.parse_stored(text); };
}

Node::~Node() = default;

void Node::join(bool work) {
  const std::scoped_lock lock{mutex_};
  if (stopping_) throw Refused{"the scheduler has been shut down"};
  member_ = true;
  if (work && !std::exchange(works_, true)) engine_.catalog.touch();
  if (thread_.joinable()) return;
  clock_moves_ = engine_.clock->on_move([this] { nudge(); });
  thread_ = std::thread{[this] { loop(); }};
}

void Node::nudge() {
  nudged_ = true;
  waker_.wake();
}

void Node::cycle(bool eager) {
  if (eager) ++eager_;
  engine_.write.write([](store::Transaction&) {});
}

void Node::finished(AttemptPtr attempt) {
  const std::scoped_lock lock{finished_mutex_};
  if (attempt->is_task() && --tasks_ == 0) none_running_.notify_all();
  finished_.push_back(std::move(attempt));
  if (finished_.size() == 1) waker_.wake();
}

void Node::acquit(Attempt& attempt) {
  const std::scoped_lock lock{mutex_};
  if (attempt.node != id_ || !attempt.clear_suspicion()) return;
  --suspects_;
  nudge();
}

void Node::loop() {
  SteadyTime poll_at = real_now() + poll_period;
  while (!quit_) {
    const SteadyTime now = real_now();
    looped_at_ = now;
    bool wanted = nudged_.exchange(false) || now >= poll_at || now >= again_at_.load() ||
                  engine_.clock->steady() >= due_at_.load();
    if (now >= tick_at_.load()) wanted = tick() || wanted;
    {
      const std::scoped_lock lock{finished_mutex_};
      wanted = wanted || !finished_.empty();
    }
    if (wanted) {
      poll_at = now + poll_period;
      std::unique_lock lock{mutex_};
      if (!member_) return;
      lock.unlock();
      try {
        cycle(false);
      } catch (const Unavailable&) {
        // The writer has reported it, and has paused.
        nudged_ = true;
      }
      continue;
    }
    SteadyTime until = std::min({poll_at, again_at_.load(), tick_at_.load()});
    if (!engine_.clock->manual())
      until = std::min(until,
                       later(now, std::min<Duration>(due_at_.load() - engine_.clock->steady(), poll_period)));
    waker_.sleep_until(until);
  }
}

bool Node::tick() {
  const SteadyTime now = real_now();
  const std::scoped_lock lock{mutex_};
  tick_at_ = held_.empty() ? SteadyTime::max() : now + tick_period;
  std::erase_if(disowned_, [](const AttemptPtr& attempt) { return attempt->phase() == Phase::done; });
  struct Use {
    int started = 0;
    std::vector<Attempt*> stale;
  };
  std::map<PoolLoad*, Use> pools;
  bool progressed = false;
  for (const auto& [id, attempt] : held_) {
    progressed = progressed || (now >= sample_at_ && attempt->sample(Instant{}, now, false));
    if (attempt->load == nullptr) continue;
    if (attempt->phase() != Phase::claimed) {
      ++pools[attempt->load].started;
    } else if (now - attempt->claimed_at > patience && !attempt->job().limited) {
      pools[attempt->load].stale.push_back(attempt.get());
    }
  }
  for (auto& [load, use] : pools) {
    if (use.stale.empty()) continue;
    load->stuck_until = now + 3 * tick_period;
    load->recent = 0;
    // Where other work has the slots, the best job keeps its place in line, or jobs would never get a turn.
    const auto best =
        std::max_element(use.stale.begin(), use.stale.end(), [](const Attempt* a, const Attempt* b) {
          return a->job().job.spec->options.priority < b->job().job.spec->options.priority;
        });
    if (use.started < loads_.slots((*best)->job().pool)) use.stale.erase(best);
    for (Attempt* attempt : use.stale) attempt->withdraw();
  }
  return progressed;
}

void Node::post_stop(const AttemptPtr& attempt, Reason reason) {
  if (attempt->expect_stop(reason)) return;
  try {
    engine_.callbacks.post([attempt, reason] { attempt->request_stop(reason); });
  } catch (const Refused&) {
    // The runtime is shutting down, and asks its tasks itself.
    return;
  }
}

std::vector<AttemptPtr> Node::held() const {
  std::vector<AttemptPtr> attempts = disowned_;
  attempts.reserve(attempts.size() + held_.size());
  for (const auto& [id, attempt] : held_) attempts.push_back(attempt);
  return attempts;
}

void Node::deliver_stops() {
  std::vector<std::pair<AttemptPtr, Reason>> asked;
  std::unique_lock lock{mutex_};
  for (const auto& [id, reason] : stops_) {
    if (const auto found = held_.find(id); found != held_.end()) asked.emplace_back(found->second, reason);
  }
  lock.unlock();
  for (const auto& [attempt, reason] : asked) attempt->request_stop(reason);
}

void Node::interrupt_all() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [id, attempt] : held_) post_stop(attempt, Reason::interrupted);
}

void Node::found_dead(model::Id node, std::optional<std::int64_t> beats) {
  const std::scoped_lock lock{mutex_};
  dead_[node] = beats;
  nudge();
}

StopReport Node::stop(const StopOptions& options) {
  const SteadyTime now = real_now();
  std::unique_lock lock{mutex_};
  stopping_ = true;
  give_up_at_ = std::min(give_up_at_, later(now, options.deadline));
  stop_jobs_at_ = std::min(stop_jobs_at_, later(now, std::min(options.drain, options.deadline / 2)));
  progressed_.notify_all();
  engine_.catalog.touch();
  for (const auto& [id, attempt] : held_) {
    if (attempt->load != nullptr) attempt->withdraw();
  }
  nudge();

  const auto running = [&] {
    std::vector<AttemptPtr> attempts = held();
    std::erase_if(attempts, [](const AttemptPtr& attempt) { return attempt->phase() == Phase::done; });
    return attempts;
  };
  for (bool asked = false; member_ || !running().empty();) {
    if (!asked && real_now() >= stop_jobs_at_) {
      asked = true;
      for (const AttemptPtr& attempt : held()) post_stop(attempt, Reason::interrupted);
    }
    if (real_now() >= give_up_at_) break;
    progressed_.wait_until(
        lock, std::min({give_up_at_, asked ? give_up_at_ : stop_jobs_at_, real_now() + patience}));
  }
  StopReport report;
  for (const AttemptPtr& attempt : running()) {
    report.stragglers.push_back({attempt->id(), attempt->job().job.spec->kind, JobState::running});
  }
  report.saved = std::none_of(held_.begin(), held_.end(),
                              [](const auto& entry) { return entry.second->phase() == Phase::done; });
  return report;
}

void Node::close() {
  stop({.deadline = Duration::zero()});
  std::unique_lock lock{mutex_};
  const std::vector<AttemptPtr> attempts = held();
  lock.unlock();
  for (const AttemptPtr& attempt : attempts) attempt->request_stop(Reason::interrupted);
  {
    std::unique_lock waiting{finished_mutex_};
    none_running_.wait(waiting, [&] { return tasks_ == 0; });
  }
  lock.lock();
  // What is still held now is tracked work on other threads, which is recorded as interrupted.
  closing_ = true;
  nudge();
  const Duration patient = engine_.problems.list().empty() ? engine_.options.store_timeout : Duration{250ms};
  progressed_.wait_until(lock, later(real_now(), patient), [&] { return !member_; });
  lock.unlock();
  quit_ = true;
  engine_.write.close();
  waker_.wake();
  if (thread_.joinable()) thread_.join();
  clock_moves_.reset();
}

bool Node::working() const {
  const std::scoped_lock lock{mutex_};
  return works_ && !stopping_;
}

NodeMetrics Node::metrics() const {
  const std::scoped_lock lock{mutex_};
  return metrics_;
}

std::vector<std::string> Node::problems() const {
  const std::scoped_lock lock{mutex_};
  if (stopping_) return {"the scheduler has been shut down"};
  const Duration silence = real_now() - looped_at_.load();
  if (silence < poll_period + 5s) return {};
  return {"the scheduler's loop has been held up for " +
          format_duration(std::chrono::floor<std::chrono::seconds>(silence))};
}

std::string Node::unreadable(const std::string& trigger) const {
  const std::scoped_lock lock{mutex_};
  const auto found = unreadable_.find(trigger);
  return found == unreadable_.end() ? std::string{} : found->second;
}

std::vector<PoolInfo> Node::declared_pools() const {
  const std::scoped_lock lock{mutex_};
  return loads_.declared();
}

void Node::notice_pool(const std::string& pool) {
  const std::scoped_lock lock{mutex_};
  if (pools_noticed_.insert(pool).second) engine_.catalog.touch();
}

}  // namespace taskwell::node
