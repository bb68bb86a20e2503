#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <variant>

#include <taskwell/any_future.hpp>
#include <taskwell/detail/make_node.hpp>
#include <taskwell/detail/promise_base.hpp>

namespace taskwell {

class Pool;
template <class T>
class Future;

namespace detail {

/// Throws InvalidArgument for an empty handle.
PoolCore& core_of(const Pool& pool);

/// Looks inside containers, which claim to be copyable whatever they hold.
template <class T>
struct Copyable : std::is_copy_constructible<T> {};
template <class T>
  requires requires { typename T::allocator_type; }
struct Copyable<T>
    : std::conjunction<
          std::is_copy_constructible<T>,
          std::disjunction<std::is_same<T, typename T::value_type>, Copyable<typename T::value_type>>> {};
template <class T>
struct Copyable<std::optional<T>> : Copyable<T> {};
template <class A, class B>
struct Copyable<std::pair<A, B>> : std::conjunction<Copyable<A>, Copyable<B>> {};
template <class... T>
struct Copyable<std::tuple<T...>> : std::conjunction<Copyable<T>...> {};

/// `T`, with a stand-in for void.
template <class T>
using ValueOf = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

template <class T>
constexpr bool is_future = false;
template <class T>
constexpr bool is_future<Future<T>> = true;

template <class T>
Future<T> flatten(const Future<Future<T>>& outer);

/// The handle of a node whose body returns `R`. A returned future is flattened.
template <class R>
auto handle_for(NodeRef node) {
  if constexpr (is_future<R>) {
    return detail::flatten(Future<R>{std::move(node)});
  } else {
    return Future<R>{std::move(node)};
  }
}

}  // namespace detail

/// The handle of a task, and the way to its result.
template <class T>
class Future : public AnyFuture {
 public:
  using value_type = T;
  using AnyFuture::AnyFuture;

  /// Waits as `wait` does, then gives the value or throws the error: the body's own exception,
  /// Cancelled or Timeout. A copyable value is copied. A move-only one goes to the first taker, and a
  /// second gets Conflict.
  T get() const {
    require_success();
    if constexpr (!std::is_void_v<T>) return take();
  }

  /// Waits, then gives whatever the body returned, also when it stopped short. Empty if it threw or never
  /// ran.
  [[nodiscard]] std::optional<detail::ValueOf<T>> partial() const
    requires(!std::is_void_v<T>)
  {
    wait();
    if ((bits() & detail::bits::has_value) == 0) return std::nullopt;
    static_cast<void>(error());
    return take();
  }

  /// Runs `next` in the same pool after a success; a failure or a cancellation passes through. `next`
  /// takes the value (nothing for void), with or without a `Context&` first. If it returns a future, the
  /// result is that future's. After a Promise with no pool, it runs on the thread that set the value.
  template <class F>
  auto then(F&& next, const TaskOptions& options = {}) const {
    return continue_in(node().pool, std::forward<F>(next), options);
  }
  template <class F>
  auto then(const Pool& pool, F&& next, const TaskOptions& options = {}) const {
    return continue_in(&detail::core_of(pool), std::forward<F>(next), options);
  }

  /// Replaces a failure, but not a cancellation, with what `handler` returns: a value or a future. It
  /// takes the `std::exception_ptr`, or nothing.
  template <class F>
  Future recover(F handler) const;

  // Listeners run in the order added, on the thread that ends the work, or at once if it has ended.
  // They should be brief. Each returns this future.

  /// `listener` takes this future, or nothing.
  template <class F>
  Future on_complete(F&& listener) const {
    detail::listen(node(), [self = *this, f = std::forward<F>(listener)]() mutable {
      if constexpr (std::is_invocable_v<decltype(f)&, Future&>) {
        f(self);
      } else {
        f();
      }
    });
    return *this;
  }
  /// `listener` takes the value, or nothing for void.
  template <class F>
  Future on_success(F&& listener) const {
    return on_complete([f = std::forward<F>(listener)](const Future& self) mutable {
      if (self.state() == TaskState::succeeded) self.pass_to(f, nullptr);
    });
  }
  /// `listener` takes the `std::exception_ptr` of a failure or a cancellation.
  template <class F>
  Future on_failure(F&& listener) const {
    return on_complete([f = std::forward<F>(listener)](const Future& self) mutable {
      if (const std::exception_ptr failure = self.error()) f(failure);
    });
  }

 private:
  detail::ValueOf<T> take() const {
    if constexpr (detail::Copyable<T>::value) {
      return node().template payload<T>();
    } else {
      mark_taken();
      return std::move(node().template payload<T>());
    }
  }

  template <class F>
  auto pass_to(F& f, Context* context) const {
    if constexpr (std::is_void_v<T>) {
      return detail::call(f, context);
    } else {
      return detail::call(f, context, take());
    }
  }

  template <class F>
  auto follow_with(detail::PoolCore* pool, F body, const TaskOptions* options, std::uint32_t flags) const {
    detail::Node* const source = &node();
    return detail::handle_for<detail::ResultOf<F>>(
        detail::follow(detail::make_node(std::move(body), 1, flags), pool, options, {&source, 1}));
  }

  template <class F>
  auto continue_in(detail::PoolCore* pool, F&& next, const TaskOptions& options) const {
    if constexpr (std::is_void_v<T>) {
      return follow_with(pool, std::forward<F>(next), detail::unless_plain(options), 0);
    } else {
      auto body = [self = *this, f = std::forward<F>(next)](Context* context) mutable {
        return self.pass_to(f, context);
      };
      return follow_with(pool, detail::adapt<detail::needs_context<std::decay_t<F>, T>>(std::move(body)),
                         detail::unless_plain(options), 0);
    }
  }
};

/// A future that is ended by hand, from any thread. Copies share one future, which is cancelled when
/// the last of them is destroyed unset.
template <class T>
class Promise : public detail::PromiseBase {
 public:
  Promise() : Promise(nullptr) {}
  /// Continuations of the future run in `pool`.
  explicit Promise(const Pool& pool) : Promise(&detail::core_of(pool)) {}
  /// For the runtime.
  explicit Promise(detail::PoolCore* pool) : PromiseBase(detail::promise_ops<T>, pool) {}

  [[nodiscard]] Future<T> future() const { return Future<T>{detail::NodeRef{&node()}}; }

  /// Returns false if the future had ended, as it has once it is cancelled.
  bool set_value(detail::ValueOf<T> value) const
    requires(!std::is_void_v<T>)
  {
    return fulfil(&move_in, std::addressof(value), nullptr);
  }
  bool set_value() const
    requires std::is_void_v<T>
  {
    return fulfil(&move_in, nullptr, nullptr);
  }

  /// Waits for `source` and ends as it has, with its value, its error or its partial result.
  void set_from(const Future<T>& source) const {
    source.wait();
    try {
      if constexpr (std::is_void_v<T>) {
        if (source.state() == TaskState::succeeded) set_value();
      } else if (auto value = source.partial()) {
        fulfil(&move_in, std::addressof(*value), &source.node());
      }
      if (source.state() != TaskState::succeeded) fail_like(source.node());
    } catch (...) {
      set_exception(std::current_exception());
    }
  }

 private:
  static void move_in([[maybe_unused]] detail::Node& node, [[maybe_unused]] void* value) {
    if constexpr (!std::is_void_v<T>) ::new (node.place_for<T>()) T(std::move(*static_cast<T*>(value)));
  }
};

namespace detail {

template <class T>
Future<T> flatten(const Future<Future<T>>& outer) {
  const Promise<T> promise{outer.node().pool};
  promise.delegate_to(outer.node(), true);
  outer.on_complete([promise](const Future<Future<T>>& step) {
    if (step.state() != TaskState::succeeded) return promise.fail_like(step.node());
    try {
      const Future<T> inner = step.get();
      promise.stand_for({NodeRef{&inner.node()}});
      inner.on_complete([promise](const Future<T>& ended) { promise.set_from(ended); });
      // Only a stop request ends the promise ahead of `inner`.
      if (!inner.ready()) promise.future().on_complete([inner] { inner.cancel(); });
    } catch (...) {
      promise.set_exception(std::current_exception());
    }
  });
  return promise.future();
}

}  // namespace detail

template <class T>
template <class F>
Future<T> Future<T>::recover(F handler) const {
  auto mend = [f = std::move(handler)](const std::exception_ptr& failure) mutable {
    if constexpr (std::is_invocable_v<F&, const std::exception_ptr&>) {
      return f(failure);
    } else {
      return f();
    }
  };
  using Result = std::conditional_t<detail::is_future<decltype(mend(nullptr))>, Future, T>;
  auto body = [self = *this, mend = std::move(mend)]() mutable -> Result {
    if (const std::exception_ptr failure = self.error()) return mend(failure);
    if constexpr (detail::is_future<Result>) {
      return self;
    } else {
      return self.get();
    }
  };
  return follow_with(node().pool, std::move(body), nullptr, detail::bits::despite_failure);
}

}  // namespace taskwell
