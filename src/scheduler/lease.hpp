#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "base/waker.hpp"
#include "store/transaction.hpp"

namespace taskwell::detail {
class Engine;
}

namespace taskwell::node {

/// Renews this node's lease and watches the others', on a thread and a connection that no job can hold up.
/// No wall time is compared: a node is dead when its heartbeat has stood still for a whole lease of this
/// node's monotonic time, throughout which this node's own heartbeats got through.
class Lease {
 public:
  explicit Lease(detail::Engine& engine);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { close(); }

  /// Starts its thread, and has it beat at once for a node that has just joined.
  void start();
  /// Does what is due, on this thread, and returns when to do so again.
  SteadyTime tend();
  void close();

 private:
  struct Sighting {
    std::int64_t beats = 0;
    SteadyTime since;
  };

  void beat(model::Id self);

  detail::Engine& engine_;
  std::mutex mutex_;
  std::unique_ptr<store::Connection> connection_;
  std::map<model::Id, Sighting> others_;
  model::Id self_ = 0;
  SteadyTime renewed_at_;
  SteadyTime next_beat_;
  bool unbroken_ = false;

  std::once_flag started_;
  std::atomic<model::Id> self_seen_{0};
  std::atomic<bool> quit_{false};
  detail::Waker waker_;
  std::thread thread_;
};

}  // namespace taskwell::node
