#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <span>
#include <utility>

#include <taskwell/task_options.hpp>

namespace taskwell {
class Context;
}

namespace taskwell::detail {

struct Extra;
struct Node;
struct PoolCore;

/// The bits of `Node::state`.
namespace bits {
// The phase. `running` is held by whichever thread has won the right to end the node.
constexpr std::uint32_t waiting = 0, delayed = 1, queued = 2, running = 3;
constexpr std::uint32_t succeeded = 4, failed = 5, cancelled = 6;
constexpr std::uint32_t phase = 7, ended = 4;

constexpr std::uint32_t locked = 1U << 3;
constexpr std::uint32_t has_value = 1U << 4;
constexpr std::uint32_t has_error = 1U << 5;
constexpr std::uint32_t taken = 1U << 6;     ///< The value was moved out.
constexpr std::uint32_t observed = 1U << 7;  ///< Someone has seen the error.
constexpr std::uint32_t detached = 1U << 8;  ///< Posted: only the queue knows the node.
constexpr std::uint32_t counted = 1U << 9;   ///< Takes a place of the pool's capacity.
constexpr std::uint32_t awaited = 1U << 10;  ///< A waiter wants to know when it comes to wait for more.
constexpr std::uint32_t wanted = 1U << 11;   ///< A waiter wants to know when it is queued.

// Chosen when the node is made.
constexpr std::uint32_t immediate = 1U << 12;  ///< Runs on the thread that makes it ready.
constexpr std::uint32_t external = 1U << 13;   ///< Has no body; a Promise ends it.
constexpr std::uint32_t despite_failure = 1U << 14;
constexpr std::uint32_t despite_cancel = 1U << 15;
constexpr std::uint32_t after_any = 1U << 16;  ///< Needs only one of its prerequisites.
constexpr std::uint32_t always = despite_failure | despite_cancel;
}  // namespace bits

/// What depends on the types of a node's closure and value. The two `drop`s are null when trivial.
struct NodeOps {
  /// Calls the closure, destroys it also when it throws, and puts the value in its place.
  void (*run)(Node&, Context*);
  void (*drop_body)(Node&) noexcept;
  void (*drop_value)(Node&) noexcept;
  /// The bytes of header and payload, after which the edges lie.
  std::uint32_t size;
  bool takes_context;
};

/// One prerequisite of `owner`. It is on the successor list of `source` until that ends.
struct Edge {
  Edge* next;
  Node* owner;
  Node* source;
};

/// The one task node. A payload follows it in memory: first the closure, then the value or the error.
struct alignas(16) Node {
  const NodeOps* ops;
  std::atomic<std::uint32_t> state;
  std::atomic<std::uint32_t> refs;
  Edge* successors;
  PoolCore* pool;
  Extra* extra;
  std::uint32_t edge_count;
  /// Edges that have not fired; for an external node, the copies of its Promise.
  std::uint32_t pending;

  template <class T>
  [[nodiscard]] void* place_for() noexcept {
    auto* place = reinterpret_cast<std::byte*>(this + 1);
    if constexpr (alignof(T) > alignof(Node)) place += -reinterpret_cast<std::uintptr_t>(place) % alignof(T);
    return place;
  }
  template <class T>
  [[nodiscard]] T& payload() noexcept {
    return *std::launder(static_cast<T*>(place_for<T>()));
  }
};

/// Memory aligned as a Node is, from a cache of the calling thread.
[[nodiscard]] void* allocate(std::size_t bytes);
void deallocate(void* block, std::size_t bytes) noexcept;

/// Frees a node whose last reference has gone, and reports a failure that nobody observed.
void destroy(Node& node) noexcept;

inline void retain(Node& node) noexcept { node.refs.fetch_add(1, std::memory_order_relaxed); }

inline void release(Node& node) noexcept {
  if (node.refs.load(std::memory_order_acquire) == 1 ||
      node.refs.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    destroy(node);
  }
}

void retain(PoolCore& pool) noexcept;
void release(PoolCore& pool) noexcept;

/// A counted reference to anything that has `retain` and `release`.
template <class T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* target) noexcept : target_(target) {
    if (target_ != nullptr) retain(*target_);
  }
  Ref(const Ref& other) noexcept : Ref(other.target_) {}
  Ref(Ref&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~Ref() {
    if (target_ != nullptr) release(*target_);
  }

  /// Takes over a reference that is already counted.
  [[nodiscard]] static Ref adopt(T* target) noexcept {
    Ref ref;
    ref.target_ = target;
    return ref;
  }

  [[nodiscard]] T* get() const noexcept { return target_; }
  T& operator*() const noexcept { return *target_; }
  T* operator->() const noexcept { return target_; }
  explicit operator bool() const noexcept { return target_ != nullptr; }

 private:
  T* target_ = nullptr;
};

using NodeRef = Ref<Node>;
using PoolRef = Ref<PoolCore>;

// Each of these takes a node fresh from `make_node`, and frees it if it throws.

/// Queues a node that has no handle.
void post(Node& node, PoolCore& pool);
/// Starts a node as new work, which a closed or full pool may refuse.
NodeRef submit(Node& node, PoolCore& pool, const TaskOptions* options, std::span<Node* const> after = {});
/// Starts a node that continues earlier work. With no pool it runs on the thread that makes it ready.
NodeRef follow(Node& node, PoolCore* pool, const TaskOptions* options, std::span<Node* const> after);

}  // namespace taskwell::detail
