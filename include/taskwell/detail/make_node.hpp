#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>

#include <taskwell/detail/node.hpp>

namespace taskwell::detail {

/// Whether `F` must be given a Context before `Args`.
template <class F, class... Args>
constexpr bool needs_context = !std::is_invocable_v<F&, Args...>;

/// Calls `f(args...)`, or `f(*context, args...)` when that is what it takes.
template <class F, class... Args>
auto call(F& f, [[maybe_unused]] Context* context, Args&&... args) {
  if constexpr (needs_context<F, Args...>) {
    static_assert(std::is_invocable_v<F&, Context&, Args...>,
                  "the function must take its arguments, with or without a taskwell::Context& before them");
    return std::invoke(f, *context, std::forward<Args>(args)...);
  } else {
    return std::invoke(f, std::forward<Args>(args)...);
  }
}

template <class F, class... Args>
using ResultOf = decltype(detail::call(std::declval<F&>(), nullptr, std::declval<Args>()...));

/// Turns `body(Context*)` into a closure that asks for a Context only when `Tracked`.
template <bool Tracked, class Body>
struct Adapted {
  Body body;

  auto operator()()
    requires(!Tracked)
  {
    return body(nullptr);
  }
  auto operator()(Context& context)
    requires Tracked
  {
    return body(&context);
  }
};

template <bool Tracked, class Body>
Adapted<Tracked, Body> adapt(Body body) {
  return {std::move(body)};
}

template <class T>
constexpr std::size_t room_for() {
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else {
    return sizeof(T) + (alignof(T) > alignof(Node) ? alignof(T) : 0);
  }
}

template <class... Payloads>
constexpr std::uint32_t node_size =
    (sizeof(Node) + std::max({room_for<std::exception_ptr>(), room_for<Payloads>()...}) + 7) / 8 * 8;

template <class T>
constexpr auto dropper() -> void (*)(Node&) noexcept {
  if constexpr (std::is_void_v<T> || std::is_trivially_destructible_v<T>) {
    return nullptr;
  } else {
    return [](Node& node) noexcept { node.payload<T>().~T(); };
  }
}

template <class F>
ResultOf<F> call_once(F& f, Context* context) {
  struct Drop {
    F& f;
    ~Drop() { f.~F(); }
  } const drop{f};
  return detail::call(f, context);
}

template <class F>
void run_body(Node& node, Context* context) {
  using R = ResultOf<F>;
  if constexpr (std::is_void_v<R>) {
    detail::call_once(node.payload<F>(), context);
  } else {
    R value = detail::call_once(node.payload<F>(), context);
    ::new (node.place_for<R>()) R(std::move(value));
  }
}

template <class F>
inline constexpr NodeOps body_ops{&run_body<F>, dropper<F>(), dropper<ResultOf<F>>(),
                                  node_size<F, ResultOf<F>>, needs_context<F>};

template <class T>
inline constexpr NodeOps promise_ops{nullptr, nullptr, dropper<T>(), node_size<T>, false};

/// A node that holds `f` and has room for `edges` prerequisites. It has two references: one for its
/// handle, and one that travels with it through edges, timers and queues.
template <class F>
Node& make_node(F&& f, std::size_t edges = 0, std::uint32_t flags = 0) {
  using Closure = std::decay_t<F>;
  struct Block {
    std::size_t bytes;
    void* memory = allocate(bytes);
    ~Block() {
      if (memory != nullptr) deallocate(memory, bytes);
    }
  } block{body_ops<Closure>.size + edges * sizeof(Edge)};
  auto* node = ::new (block.memory)
      Node{&body_ops<Closure>, {flags}, {2}, nullptr, nullptr, nullptr, static_cast<std::uint32_t>(edges), 0};
  ::new (node->template place_for<Closure>()) Closure(std::forward<F>(f));
  block.memory = nullptr;
  return *node;
}

/// Calls `f` on the thread that ends `source`, in whatever way, or now if it has ended.
template <class F>
NodeRef listen(Node& source, F&& f) {
  Node* const after = &source;
  return follow(make_node(std::forward<F>(f), 1, bits::immediate | bits::always), source.pool, nullptr,
                {&after, 1});
}

}  // namespace taskwell::detail
