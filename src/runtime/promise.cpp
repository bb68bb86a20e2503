#include <taskwell/detail/promise_base.hpp>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

/// Returns the number of copies of the promise after the change.
std::uint32_t count_copies(Node& node, int change) noexcept {
  const std::uint32_t state = lock(node);
  const std::uint32_t copies = node.pending += static_cast<std::uint32_t>(change);
  unlock(node, state);
  return copies;
}

bool is_cancellation(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

PromiseBase::PromiseBase(const NodeOps& ops, PoolCore* pool) {
  auto extra = std::make_unique<Extra>();
  void* const memory = allocate(ops.size);
  node_ =
      NodeRef::adopt(::new (memory) Node{&ops, {bits::external}, {1}, nullptr, pool, extra.release(), 0, 1});
  if (pool != nullptr) retain(*pool);
}

PromiseBase::PromiseBase(const PromiseBase& other) noexcept : node_(other.node_) {
  if (node_) count_copies(*node_, 1);
}

PromiseBase::~PromiseBase() {
  if (!node_ || has_ended(state_of(*node_)) || count_copies(*node_, -1) != 0) return;
  abort(*node_, bits::cancelled,
        std::make_exception_ptr(Cancelled{"the promise was destroyed without a value"}));
}

Node& PromiseBase::node() const {
  if (!node_) throw InvalidArgument{"the promise was moved from"};
  return *node_;
}

bool PromiseBase::fulfil(void (*construct)(Node&, void*), void* value, Node* like) const {
  const NodeRef target{&node()};  // A waiter may destroy this promise as soon as it has the value.
  const std::uint32_t before = update(*target, [](std::uint32_t state) {
    return phase_of(state) == bits::waiting ? with_phase(state, bits::running) : state;
  });
  if (phase_of(before) != bits::waiting) return false;
  std::uint32_t outcome = bits::succeeded | bits::has_value;
  try {
    construct(*target, value);
    if (like != nullptr) {
      outcome = phase_of(state_of(*like)) | bits::has_value;
      target->extra->error = observe_error(*like);
    }
  } catch (...) {
    outcome = store_error(*target, bits::failed, std::current_exception());
  }
  settle(*target, outcome);
  return true;
}

bool PromiseBase::set_exception(const std::exception_ptr& error) const {
  if (!error) throw InvalidArgument{"set_exception needs an exception"};
  const NodeRef target{&node()};
  return abort(*target, is_cancellation(error) ? bits::cancelled : bits::failed, error);
}

void PromiseBase::fail_like(Node& source) const {
  // An error that can no longer be passed on stays unobserved.
  if (has_ended(state_of(node()))) return;
  const NodeRef target = node_;
  abort(*target, phase_of(state_of(source)), observe_error(source));
}

void PromiseBase::stand_for(std::vector<NodeRef> parts, std::uint64_t turn) const {
  Node& promise = node();
  // Only a waiter of the runtime that runs a part can have a slot to lend to it.
  const PoolRef pool{promise.pool != nullptr || parts.empty() ? promise.pool : parts.front()->pool};
  const std::uint32_t state = lock(promise);
  if (!has_ended(state) && turn >= promise.extra->turn) {
    promise.extra->parts.swap(parts);
    promise.extra->turn = turn;
  }
  unlock(promise, state);
  if ((state & bits::awaited) != 0 && pool) pool->core->dispatcher().poke_waiters_of(&promise);
}

void PromiseBase::delegate_to(Node& body, bool abortable) const {
  node().extra->delegate = NodeRef{&body};
  node().extra->abortable = abortable;
}

}  // namespace taskwell::detail
