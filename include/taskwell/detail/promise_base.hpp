#pragma once

#include <vector>

#include <taskwell/detail/node.hpp>

namespace taskwell::detail {

/// The part of `Promise` that does not depend on the value's type.
class PromiseBase {
 public:
  PromiseBase(const PromiseBase& other) noexcept;
  PromiseBase(PromiseBase&& other) noexcept = default;
  PromiseBase& operator=(PromiseBase other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~PromiseBase();

  /// Fails the future, or cancels it when `error` is a Cancelled. Returns false if it had ended.
  bool set_exception(const std::exception_ptr& error) const;

  // For the layers that are built on promises.

  /// Ends as `source` did, which has failed or was cancelled.
  void fail_like(Node& source) const;
  /// Names the work that this promise waits for, so that a waiter can lend its slot to it. A call with a
  /// lower `turn` than an earlier one comes too late, and is ignored.
  void stand_for(std::vector<NodeRef> parts, std::uint64_t turn = 0) const;
  /// Passes stop requests and progress queries on to `body`. Once that has ended, a stop request
  /// cancels this promise if it is `abortable`. Call it before the future is handed out.
  void delegate_to(Node& body, bool abortable) const;

 protected:
  PromiseBase(const NodeOps& ops, PoolCore* pool);

  [[nodiscard]] Node& node() const;
  /// Has `construct(node, value)` put the value in place, unless the future has ended. It succeeds, or
  /// ends as `like` did.
  bool fulfil(void (*construct)(Node&, void*), void* value, Node* like) const;

 private:
  NodeRef node_;
};

}  // namespace taskwell::detail
