#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include <taskwell/error.hpp>
#include <taskwell/pool.hpp>

namespace taskwell::node {

/// Hands values to one observer, in order, from tasks of a pool. When it is full the oldest is dropped.
template <class T>
class Mailbox : public std::enable_shared_from_this<Mailbox<T>> {
 public:
  Mailbox(Pool pool, std::size_t capacity, std::function<void(const T&)> observer)
      : pool_(std::move(pool)), capacity_(capacity), observer_(std::move(observer)) {}

  void send(T value) {
    const std::scoped_lock lock{mutex_};
    if (closed_) return;
    if (values_.size() == capacity_) values_.pop_front();
    values_.push_back(std::move(value));
    if (!scheduled_) schedule();
  }

  /// Waits for a call in progress, unless this is it.
  void close() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    idle_.wait(lock, [&] { return caller_ == std::thread::id{} || caller_ == std::this_thread::get_id(); });
  }

 private:
  void schedule() {
    try {
      pool_.post([self = this->shared_from_this()] { self->deliver(); });
      scheduled_ = true;
    } catch (const Refused&) {
      closed_ = true;
    }
  }

  void deliver() {
    std::unique_lock lock{mutex_};
    std::exception_ptr thrown;
    while (!closed_ && !values_.empty() && !thrown) {
      const T value = std::move(values_.front());
      values_.pop_front();
      caller_ = std::this_thread::get_id();
      lock.unlock();
      try {
        observer_(value);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      caller_ = {};
      idle_.notify_all();
    }
    scheduled_ = false;
    if (!closed_ && !values_.empty()) schedule();
    // The runtime reports it as an exception that nobody observed.
    if (thrown) std::rethrow_exception(thrown);
  }

  Pool pool_;
  std::size_t capacity_;
  std::function<void(const T&)> observer_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<T> values_;
  std::thread::id caller_;
  bool scheduled_ = false;
  bool closed_ = false;
};

}  // namespace taskwell::node
