// The dispatcher's threads: workers that come and go, and the monitor that notices slow ones.

#include <algorithm>

#include <taskwell/text.hpp>

#include "runtime/core.hpp"
#include "runtime/dispatcher.hpp"

namespace taskwell::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration monitor_tick = 1ms;
/// A worker that finishes fewer tasks than this in a tick is slow.
constexpr std::uint64_t tasks_per_tick = 10;
constexpr Duration nap_time = 100us;

void call_hook(Core& core, const std::function<void()>& hook) noexcept {
  try {
    if (hook) hook();
  } catch (...) {
    core.log(LogLevel::error, "a thread hook threw: " + message_of(std::current_exception()));
  }
}

}  // namespace

bool Dispatcher::may_add_thread() const noexcept {
  // If every thread waits for work, only a new one can do it.
  return workers_.size() < core_.options().max_threads || asleep_for_work_ == workers_.size();
}

void Dispatcher::call_worker() noexcept {
  if (!idle_.empty()) {
    Worker& worker = *idle_.back();
    idle_.pop_back();
    worker.status = Worker::Status::called;
    ++called_;
    worker.call.notify_one();
    return;
  }
  if (!may_add_thread()) return;
  try {
    std::list<Worker> fresh;
    Worker& worker = fresh.emplace_back(*this);
    worker.place = fresh.begin();
    idle_.reserve(workers_.size() + 1);
    worker.thread = std::thread{[this, &worker, number = ++threads_started_] { run_worker(worker, number); }};
    workers_.splice(workers_.end(), fresh);
    ++called_;
  } catch (const std::exception& error) {
    start_failure_ = error.what();
    alert_monitor();
  }
}

void Dispatcher::run_worker(Worker& worker, std::size_t number) noexcept {
  name_this_thread(core_.options().thread_name + '-' + std::to_string(number));
  call_hook(core_, core_.options().on_thread_start);
  thread_cache.worker = &worker;

  Lock lock{mutex_};
  for (bool stays = true, napped = false; stays;) {
    --called_;
    ++busy_;
    worker.status = Worker::Status::busy;
    const bool served = serve_offers(worker, lock);
    mark_slow(worker, false);
    worker.sampled.reset();
    --busy_;
    napped = (served || !napped) && busy_ > slow_ && called_ == 0 && may_poll();
    stays = rest(worker, lock, napped);
  }

  std::list<Worker> earlier;
  if (!stopping_) {
    earlier.swap(retired_);
    retired_.splice(retired_.end(), workers_, worker.place);
  }
  lock.unlock();
  thread_cache.worker = nullptr;
  call_hook(core_, core_.options().on_thread_stop);
  for (Worker& other : earlier) other.thread.join();
}

// While others are active, a worker that has run dry first naps as if it had been called already. So
// a stream of tasks that one worker can handle does not wake a second one for every batch.
bool Dispatcher::rest(Worker& worker, Lock& lock, bool nap) {
  if (nap) {
    worker.status = Worker::Status::called;
    ++called_;
    napper_ = &worker;
    slots_changed();
    worker.call.wait_for(lock, nap_time, [&] { return napper_ != &worker; });
    if (napper_ == &worker) napper_ = nullptr;
    return true;
  }
  if (napper_ != nullptr && busy_ == slow_) std::exchange(napper_, nullptr)->call.notify_one();
  worker.status = Worker::Status::idle;
  idle_.push_back(&worker);
  slots_changed();
  const auto is_called = [&] { return worker.status == Worker::Status::called; };
  worker.call.wait_until(lock, later(std::chrono::steady_clock::now(), core_.options().idle_timeout),
                         [&] { return is_called() || stopping_; });
  if (!is_called()) std::erase(idle_, &worker);
  return is_called();
}

void Dispatcher::alert_monitor() noexcept {
  if (monitoring_) return;
  try {
    if (!monitor_.joinable()) monitor_ = std::thread{[this] { run_monitor(); }};
    monitoring_ = true;
    monitor_call_.notify_one();
  } catch (const std::exception& error) {
    start_failure_ = error.what();
  }
}

// It ticks only while a pool has work and a free slot and gets no worker.
void Dispatcher::run_monitor() noexcept {
  name_this_thread(core_.options().thread_name + "-watch");
  Lock lock{mutex_};
  bool complained = false;
  while (true) {
    monitor_call_.wait(lock, [&] { return monitoring_ || stopping_; });
    for (Worker& worker : workers_) {
      if (worker.status == Worker::Status::busy) worker.sampled = worker.successes;
    }
    if (monitor_call_.wait_for(lock, monitor_tick, [&] { return stopping_; })) return;

    std::size_t found = 0;
    for (Worker& worker : workers_) {
      if (worker.slow || !worker.sampled || worker.successes - *worker.sampled >= tasks_per_tick) continue;
      mark_slow(worker, true);
      ++found;
    }
    // Doubling lets a pool of sleeping tasks reach its limit in a few ticks.
    allowed_ = std::max(cpus_, 2 * found);
    monitoring_ = allowed_ > cpus_;
    const std::string failure = std::exchange(start_failure_, {});
    dispatch();
    if (!failure.empty() && !std::exchange(complained, true)) {
      lock.unlock();
      core_.log(LogLevel::warning, "cannot start another worker thread: " + failure);
      lock.lock();
    }
  }
}

void Dispatcher::stop() noexcept {
  Lock lock{mutex_};
  stopping_ = true;
  napper_ = nullptr;
  for (Worker& worker : workers_) worker.call.notify_one();
  monitor_call_.notify_one();
  lock.unlock();
  if (monitor_.joinable()) monitor_.join();
  for (Worker& worker : workers_) worker.thread.join();
  for (Worker& worker : retired_) worker.thread.join();
  lock.lock();
  workers_.clear();
  retired_.clear();
}

}  // namespace taskwell::detail
