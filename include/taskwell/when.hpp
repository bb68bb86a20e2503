#pragma once

#include <array>
#include <concepts>
#include <tuple>
#include <vector>

#include <taskwell/future.hpp>

namespace taskwell {
namespace detail {

template <class Futures>
std::vector<Node*> nodes_of(const Futures& futures) {
  std::vector<Node*> nodes;
  nodes.reserve(futures.size());
  for (const AnyFuture& future : futures) nodes.push_back(&future.node());
  return nodes;
}

/// Runs `body` on the thread that ends the last of `sources`. Its continuations use the first one's pool.
template <class F>
Future<ResultOf<F>> join(std::span<Node* const> sources, F body, std::uint32_t flags = 0) {
  PoolCore* const pool = sources.empty() ? nullptr : sources.front()->pool;
  return Future<ResultOf<F>>{
      follow(make_node(std::move(body), sources.size(), flags | bits::immediate), pool, nullptr, sources)};
}

template <class T>
ValueOf<T> value_of(const Future<T>& future) {
  if constexpr (std::is_void_v<T>) {
    future.get();
    return {};
  } else {
    return future.get();
  }
}

/// The values of ended futures, or void. Throws the first error.
template <class T>
auto values_of(const std::vector<Future<T>>& futures) {
  if constexpr (std::is_void_v<T>) {
    for (const Future<T>& future : futures) future.get();
  } else {
    std::vector<T> values;
    values.reserve(futures.size());
    for (const Future<T>& future : futures) values.push_back(future.get());
    return values;
  }
}

Future<std::size_t> first_of(const std::vector<AnyFuture>& futures);

}  // namespace detail

/// A future of all the values in order (of void for void). It ends as soon as one input fails or is
/// cancelled, and leaves the others running; `wait_all` can stop them.
template <class T>
auto when_all(const std::vector<Future<T>>& futures) {
  return detail::join(detail::nodes_of(futures), [futures] { return detail::values_of(futures); });
}

/// A future of a tuple, in which `std::monostate` stands for void.
template <class... T>
Future<std::tuple<detail::ValueOf<T>...>> when_all(const Future<T>&... futures) {
  const std::array<detail::Node*, sizeof...(T)> sources{&futures.node()...};
  return detail::join(
      sources, [futures...] { return std::tuple<detail::ValueOf<T>...>{detail::value_of(futures)...}; });
}

/// A future of the index of the first input to end, in any way. With no input it fails at once.
template <std::derived_from<AnyFuture> F>
Future<std::size_t> when_any(const std::vector<F>& futures) {
  return detail::first_of({futures.begin(), futures.end()});
}

template <std::derived_from<AnyFuture>... F>
Future<std::size_t> when_any(const F&... futures) {
  return detail::first_of(std::vector<AnyFuture>{futures...});
}

}  // namespace taskwell
