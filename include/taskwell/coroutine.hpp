#pragma once

#include <coroutine>

#include <taskwell/error.hpp>
#include <taskwell/future.hpp>

namespace taskwell {
namespace detail {

/// Keeps a coroutine's outcome until its locals are destroyed.
template <class T>
struct CoroutineResult {
  std::optional<T> value;
  void return_value(T result) { value.emplace(std::move(result)); }
  void publish(const Promise<T>& promise) { promise.set_value(std::move(*value)); }
};

template <>
struct CoroutineResult<void> {
  void return_void() const noexcept {}
  static void publish(const Promise<void>& promise) { promise.set_value(); }
};

struct CoroutineBase {
  /// How often the coroutine has suspended.
  std::uint64_t turns = 0;
};

template <class T>
struct Coroutine : CoroutineBase, CoroutineResult<T> {
  Promise<T> promise;
  std::exception_ptr error;

  // Not an aggregate, or the compiler would fill it with the coroutine's arguments.
  Coroutine() = default;

  Future<T> get_return_object() const { return promise.future(); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { error = std::current_exception(); }
  std::suspend_never final_suspend() noexcept {
    if (error) {
      promise.set_exception(error);
    } else {
      this->publish(promise);
    }
    return {};
  }
};

/// Resumes a coroutine exactly once: as a task, or with `refused` set if that task is cancelled.
class Resumption {
 public:
  Resumption(std::coroutine_handle<> handle, bool& refused) noexcept : handle_(handle), refused_(&refused) {}
  Resumption(Resumption&& other) noexcept
      : handle_(std::exchange(other.handle_, {})), refused_(other.refused_) {}
  ~Resumption() {
    if (!handle_) return;
    *refused_ = true;
    handle_.resume();
  }

  void operator()() { std::exchange(handle_, {}).resume(); }

 private:
  std::coroutine_handle<> handle_;
  bool* refused_;
};

template <class T>
class Awaiter {
 public:
  explicit Awaiter(Future<T> future) noexcept : future_(std::move(future)) {}

  [[nodiscard]] bool await_ready() const { return future_.ready(); }

  template <class P>
  void await_suspend(std::coroutine_handle<P> handle) {
    if constexpr (std::is_base_of_v<CoroutineBase, P>) {
      const auto promise = handle.promise().promise;
      const std::uint64_t turn = ++handle.promise().turns;
      own_ = promise.future();
      promise.stand_for({resume_later(handle)}, turn);
    } else {
      resume_later(handle);
    }
  }

  T await_resume() const {
    if (refused_) throw Cancelled{"the coroutine cannot go on: its pool is closed"};
    if (own_.valid() && own_.ready()) throw Cancelled{"the coroutine was cancelled"};
    return future_.get();
  }

 private:
  /// Once the node is started, the coroutine may run and free this awaiter at any moment.
  NodeRef resume_later(std::coroutine_handle<> handle) {
    const NodeRef source{&future_.node()};
    Node* const after = source.get();
    return follow(make_node(Resumption{handle, refused_}, 1, bits::always), source->pool, nullptr,
                  {&after, 1});
  }

  Future<T> future_;
  AnyFuture own_;
  bool refused_ = false;
};

}  // namespace detail

/// Suspends until `future` has ended, then goes on in its pool, as `then` would, with the result of `get`.
template <class T>
detail::Awaiter<T> operator co_await(Future<T> future) {
  return detail::Awaiter<T>{std::move(future)};
}

}  // namespace taskwell

/// A coroutine that returns a Future starts at once, on the caller's thread. If that future is
/// cancelled, the `co_await` that is in progress throws Cancelled when it resumes.
template <class T, class... Args>
struct std::coroutine_traits<taskwell::Future<T>, Args...> {
  using promise_type = taskwell::detail::Coroutine<T>;
};
