#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include <taskwell/subscription.hpp>

#include "http/change_mark.hpp"
#include "http/channel.hpp"
#include "http/history.hpp"

namespace taskwell {
class Scheduler;
}

namespace taskwell::http {

/// The source of every event stream, and of the overview's history. One thread reads the store when it may
/// have changed, so the cost follows time and the number of topics, never the number of changes.
/// Thread-safe.
class Feed {
 public:
  Feed(Scheduler& jobs, std::size_t max_streams);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// May read the store. Throws Problem past a limit, and once closed.
  [[nodiscard]] std::shared_ptr<EventStream> subscribe(const Topic& topic);
  [[nodiscard]] History history() const;
  /// Operators will hear that something has changed.
  void note_change() { mark_.move(); }
  /// Ends the streams.
  void close();

 private:
  struct Entry {
    Channel channel;
    std::size_t clients = 0;
    /// The count of changes at its last reading.
    std::uint64_t version = 0;
    SteadyTime read_at{};
    SteadyTime sent_at{};
    SteadyTime rests_until{};
  };

  void run();
  void check_room(const Topic& topic);

  // These release the lock while they read.
  /// False when no channel was due.
  bool serve_channels(std::unique_lock<std::mutex>& lock);
  void record_history(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool tasks_changed(std::unique_lock<std::mutex>& lock);

  Scheduler& jobs_;
  const std::size_t max_streams_;
  ChangeMark mark_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  /// Only the thread erases, so it may keep pointers while unlocked.
  std::map<Topic, Entry> entries_;
  std::uint64_t version_ = 1;
  bool closed_ = false;
  /// The thread will not read yet, whatever changes.
  bool resting_ = false;
  History history_;

  // The thread's own.
  Stats stats_;
  std::uint64_t stats_version_ = 0;
  std::size_t tasks_hash_ = 0;

  Subscription changes_;
  std::thread thread_;
};

}  // namespace taskwell::http
