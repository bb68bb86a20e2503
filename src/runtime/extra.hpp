#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include <taskwell/detail/node.hpp>

#include "runtime/meter.hpp"
#include "runtime/thread_cache.hpp"

namespace taskwell::detail {

/// What only some nodes need. It is attached before the node is shared.
struct Extra : Cached {
  int priority = 0;
  /// For a promise: whether a stop request that nothing else takes cancels it.
  bool abortable = true;
  Duration delay{};
  std::optional<Duration> timeout;
  /// Set for a task with a Context, a name or a timeout, and for a batch.
  MeterRef meter;
  /// The error of a body that stopped short, whose value fills the payload.
  std::exception_ptr error;
  /// The task that answers stop requests and progress queries for this promise.
  NodeRef delegate;
  /// What this promise waits for, and since which turn. Guarded by the node's lock.
  std::vector<NodeRef> parts;
  std::uint64_t turn = 0;

  std::uint64_t id = 0;
  std::size_t place_among_named = 0;
  std::size_t place_among_guests = 0;
  bool named = false;
  bool guest = false;
};

/// A thread-safe set of nodes that have not ended. Each remembers its place in the member `Place`.
template <std::size_t Extra::* Place>
class Roster {
 public:
  void add(Node& node) {
    const std::scoped_lock lock{mutex_};
    nodes_.push_back(&node);
    node.extra->*Place = nodes_.size() - 1;
  }

  void remove(const Node& node) noexcept {
    const std::scoped_lock lock{mutex_};
    const std::size_t place = node.extra->*Place;
    nodes_[place] = nodes_.back();
    nodes_[place]->extra->*Place = place;
    nodes_.pop_back();
  }

  [[nodiscard]] bool empty() const noexcept {
    const std::scoped_lock lock{mutex_};
    return nodes_.empty();
  }

  [[nodiscard]] std::vector<NodeRef> list() const {
    const std::scoped_lock lock{mutex_};
    return std::vector<NodeRef>(nodes_.begin(), nodes_.end());
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Node*> nodes_;
};

}  // namespace taskwell::detail
