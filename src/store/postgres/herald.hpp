#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "store/postgres/wire.hpp"

namespace taskwell::store::postgres {

/// Sends this process's hints and hears those of others, on a thread and a connection of its own, which
/// start on first use. While someone listens it also sweeps. Thread-safe.
///
/// Hints go out after their commit, not inside it: transactions that notify take turns at a lock of the
/// whole server, and would hold it while they wait for the disk.
class Herald {
 public:
  explicit Herald(const Site& site);
  Herald(const Herald&) = delete;
  Herald& operator=(const Herald&) = delete;
  /// Sends what is still to be sent.
  ~Herald();

  /// The first hint after a pause goes at once; those that follow closely go as one.
  void announce(Hint hint);
  /// See `Database::watch`.
  Subscription watch(std::function<void(Hint)> listener);

 private:
  void wake();
  void run();
  /// Does what is due, and returns when something next is.
  SteadyTime work();
  void hear();
  void tell(Hint hint);

  const Site& site_;
  std::array<int, 2> bell_{};
  std::atomic<Hint> unsent_{Hint::none};
  std::atomic<bool> watched_{false};
  std::atomic<bool> ending_{false};
  std::mutex listener_mutex_;
  std::function<void(Hint)> listener_;
  std::once_flag started_;
  std::thread thread_;

  // Only the thread uses these.
  Dialer dialer_;
  std::optional<Wire> wire_;
  bool listening_ = false;
  SteadyTime sent_at_;
  SteadyTime sweep_at_;
};

}  // namespace taskwell::store::postgres
