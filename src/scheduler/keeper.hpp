#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "base/waker.hpp"
#include "model/job.hpp"
#include "model/retention.hpp"

namespace taskwell::detail {
class Engine;
}

namespace taskwell::node {

/// A started node's slow chores, on a thread of their own: asking `ready` predicates, and pruning.
class Keeper {
 public:
  explicit Keeper(detail::Engine& engine) : engine_(engine) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() { close(); }

  void start();
  /// Asks the predicates soon.
  void recheck();
  /// Does every chore to its end, on this thread.
  void catch_up();
  void close();

 private:
  void loop();
  /// Returns whether more jobs wait to be asked about.
  bool ask_predicates();
  /// Looks at one window of finished jobs, and returns how many it removed.
  std::size_t prune();
  [[nodiscard]] Instant trusted_time();

  detail::Engine& engine_;
  std::mutex mutex_;
  std::map<std::string, model::Id> gate_cursors_;
  model::Id prune_cursor_ = 0;
  model::PruneWindow window_;
  Instant trusted_;
  std::optional<SteadyTime> trusted_at_;

  std::once_flag started_;
  std::atomic<bool> recheck_{true};
  std::atomic<bool> quit_{false};
  Clock real_;
  detail::Waker waker_{real_};
  std::thread thread_;
};

}  // namespace taskwell::node
