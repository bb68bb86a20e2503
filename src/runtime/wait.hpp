#pragma once

#include <condition_variable>
#include <unordered_set>

#include <taskwell/detail/node.hpp>

namespace taskwell::detail {

struct Frame;

enum class WaitFor {
  /// The waiter lends its slot, and throws Interrupted a grace period after a stop request.
  work,
  /// The waiter keeps its slot and is never interrupted.
  nothing_else,
};

/// Blocks until `target` has ended, or until `deadline` in real time. Returns whether it has ended.
bool wait(Node& target, SteadyTime deadline = SteadyTime::max(), WaitFor what = WaitFor::work);

/// As `wait`, but goes on waiting when it is interrupted: for work that refers to the waiter's stack.
void wait_despite_interruption(Node& target) noexcept;

/// A worker's wait, as the dispatcher knows it. Guarded by the dispatcher's mutex.
struct Wait {
  Node* target = nullptr;
  const Frame* frames = nullptr;
  bool timed = false;
  bool for_work = false;
  /// The nodes that the target was found to depend on. Others read it only while the waiter is asleep.
  std::unordered_set<const Node*> seen;
  /// One of them is queued and could not be run, which any change of slots may alter.
  bool stalled = false;
  bool asleep = false;
  /// Something has changed since the waiter last looked.
  bool poked = false;
  std::condition_variable changed;
};

}  // namespace taskwell::detail
