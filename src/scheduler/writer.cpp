#include "scheduler/writer.hpp"

#include <algorithm>
#include <utility>

#include <taskwell/text.hpp>

#include "store/operations.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_writes = 2048;
constexpr std::size_t most_new_jobs = 20'000;
constexpr std::size_t most_later_writes = 100'000;
const std::string writing = "writing to the store";

}  // namespace

struct Writer::Write {
  const Change* change = nullptr;
  std::size_t new_jobs = 0;
  SteadyTime deadline;
  /// It was in a batch that failed, and may have been the cause.
  bool alone = false;
  bool queued = true;
  /// The leader has its answer; then, the caller may go.
  bool decided = false;
  bool finished = false;
  std::exception_ptr error;
  std::condition_variable turn;

  // Only when nobody waits for it.
  Change own_change;
  Done done;
};

Writer::Writer(store::Database& database, Rider& rider, Problems& problems, Duration timeout)
    : database_(database), rider_(rider), problems_(problems), timeout_(timeout) {}

Writer::~Writer() { close(); }

void Writer::write(const Change& change, std::size_t new_jobs) {
  Write write{&change, new_jobs, later(real_now(), timeout_)};
  std::unique_lock lock{mutex_};
  if (closed_) throw Unavailable{"the scheduler has been destroyed"};
  queue_.push_back(&write);
  while (!write.finished) {
    if (!leading_) {
      lead(lock);
    } else if (!write.queued) {
      write.turn.wait(lock);
    } else if (write.turn.wait_until(lock, write.deadline) == std::cv_status::timeout && write.queued) {
      std::erase(queue_, &write);
      write.error = std::make_exception_ptr(Unavailable{last_failure_});
      break;
    }
  }
  pass_the_lead();
  lock.unlock();
  if (write.error) std::rethrow_exception(write.error);
}

void Writer::write_later(Change change, Done done) {
  auto write = std::make_unique<Write>(nullptr, 1, later(real_now(), timeout_));
  write->own_change = std::move(change);
  write->change = &write->own_change;
  write->done = std::move(done);
  const std::scoped_lock lock{mutex_};
  if (closed_) throw Unavailable{"the scheduler has been destroyed"};
  if (later_writes_ >= most_later_writes) throw Refused{"100,000 jobs are already waiting to be stored"};
  if (!background_.joinable()) background_ = std::thread{[this] { serve_later_writes(); }};
  ++later_writes_;
  queue_.push_back(write.release());
  pass_the_lead();
}

void Writer::close() {
  std::unique_lock lock{mutex_};
  closed_ = true;
  background_turn_.notify_one();
  lock.unlock();
  if (background_.joinable()) background_.join();
}

void Writer::serve_later_writes() {
  std::unique_lock lock{mutex_};
  while (!closed_ || later_writes_ > 0) {
    if (!finished_later_.empty()) {
      auto finished = std::exchange(finished_later_, {});
      later_writes_ -= finished.size();
      pass_the_lead();
      lock.unlock();
      for (const auto& write : finished) write->done(write->error);
      finished.clear();
      lock.lock();
    } else if (!leading_ && !queue_.empty()) {
      lead(lock);
    } else {
      background_turn_.wait(lock);
    }
  }
}

void Writer::pass_the_lead() {
  if (leading_ || queue_.empty()) return;
  const auto caller =
      std::find_if(queue_.begin(), queue_.end(), [](const Write* write) { return !write->done; });
  if (caller != queue_.end()) {
    (*caller)->turn.notify_one();
  } else {
    background_turn_.notify_one();
  }
}

void Writer::finish(Write& write) {
  if (write.done) {
    finished_later_.emplace_back(&write);
    background_turn_.notify_one();
  } else {
    write.finished = true;
    write.turn.notify_one();
  }
}

Writer::Batch Writer::take_batch() {
  Batch batch;
  std::size_t new_jobs = 0;
  while (!queue_.empty() && batch.size() < most_writes && new_jobs < most_new_jobs) {
    Write& write = *queue_.front();
    if (!batch.empty() && (write.alone || batch.front()->alone)) break;
    queue_.pop_front();
    write.queued = false;
    new_jobs += write.new_jobs;
    batch.push_back(&write);
  }
  return batch;
}

void Writer::lead(std::unique_lock<std::mutex>& lock) {
  leading_ = true;
  Batch batch = take_batch();
  lock.unlock();
  std::optional<std::string> failure;
  try {
    commit(batch);
    pause_ = {};
    problems_.clear(writing);
  } catch (...) {
    failure = message_of(std::current_exception());
    problems_.report(writing, *failure);
    pause_ = std::clamp<Duration>(2 * pause_, 1ms, 200ms);
    std::this_thread::sleep_for(pause_);
  }
  lock.lock();
  leading_ = false;
  if (failure) {
    last_failure_ = *failure;
    // Writes that nobody waits for cannot time themselves out.
    const auto expired =
        std::stable_partition(queue_.begin(), queue_.end(), [&, now = real_now()](const Write* write) {
          return !write->done || (!closed_ && now < write->deadline);
        });
    batch.insert(batch.end(), expired, queue_.end());
    queue_.erase(expired, queue_.end());
  }
  for (Write* write : batch) {
    if (!write->decided && failure && (closed_ || real_now() >= write->deadline)) {
      write->error = std::make_exception_ptr(Unavailable{*failure});
      write->decided = true;
    }
    if (write->decided) {
      finish(*write);
    } else {
      // Trying each alone finds the one that the store chokes on; thousands would take too long.
      write->alone = batch.size() <= 64;
      write->queued = true;
      queue_.push_back(write);
      write->turn.notify_one();
    }
  }
}

void Writer::commit(Batch& batch) {
  SteadyTime deadline = SteadyTime::max();
  for (const Write* write : batch) deadline = std::min(deadline, write->deadline);
  if (!connection_) connection_ = database_.connect();
  if (doubted_) resolve_doubt(deadline);
  const auto decide = [&](const std::exception_ptr& error) {
    for (Write* write : batch) {
      if (!std::exchange(write->decided, true)) write->error = error;
    }
  };
  try {
    transact(batch, std::max<Duration>(deadline - real_now(), 100ms));
  } catch (const store::CommitInDoubt&) {
    try {
      if (!resolve_doubt(later(real_now(), timeout_)))
        throw Unavailable{"the connection was lost during a commit"};
    } catch (const Unavailable& error) {
      if (doubted_) {
        decide(std::make_exception_ptr(Unavailable{
            std::string{"the store was lost during a commit, which may or may not have happened: "} +
            error.what()}));
      }
      throw;
    }
  }
  decide(nullptr);
}

void Writer::transact(Batch& batch, Duration timeout) {
  const bool alone = !database_.concurrent_writers();
  while (true) {
    Write* current = nullptr;
    try {
      store::Transaction tx{
          *connection_, expect_exclusive_ ? store::Access::exclusive : store::Access::shared, timeout, alone};
      std::size_t new_jobs = 0;
      for (const Write* write : batch) new_jobs += write->decided ? 0 : write->new_jobs;
      connection_->order_ids(new_jobs);
      rider_.before(tx);
      tx.expect_ids(new_jobs);
      for (Write* write : batch) {
        current = write;
        if (!write->decided) (*write->change)(tx);
      }
      current = nullptr;
      store::settle(tx);
      rider_.after(tx);
      expect_exclusive_ = tx.needed_exclusive();
      try {
        tx.commit();
      } catch (const store::CommitInDoubt&) {
        doubted_ = std::move(tx.effects);
        throw;
      }
      return rider_.committed(std::move(tx.effects));
    } catch (const store::NeedsExclusive&) {
      expect_exclusive_ = true;
    } catch (const Unavailable&) {
      throw;
    } catch (...) {
      // One change was refused. The others are made again without it.
      if (current == nullptr) throw;
      current->error = std::current_exception();
      current->decided = true;
      if (std::all_of(batch.begin(), batch.end(), [](const Write* write) { return write->decided; })) return;
    }
  }
}

bool Writer::resolve_doubt(SteadyTime deadline) {
  while (true) {
    try {
      const bool happened = connection_->committed(std::max<Duration>(deadline - real_now(), 100ms));
      store::Effects effects = *std::exchange(doubted_, std::nullopt);
      if (happened) rider_.committed(std::move(effects));
      return happened;
    } catch (const Unavailable& error) {
      problems_.report(writing, error.what());
      if (real_now() >= deadline) throw;
      std::this_thread::sleep_for(20ms);
    }
  }
}

}  // namespace taskwell::node
