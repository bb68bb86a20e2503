#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include <taskwell/pool.hpp>

namespace taskwell {

/// Runs a function somewhere, now or later, such as on a GUI or an Asio loop.
using HookExecutor = std::function<void(std::function<void()>)>;

namespace detail {

class HookQueue;

/// Leaves a body from `cancel_task`. It is no `std::exception`, so that the body's own handlers miss it.
struct LeaveBody {};

/// The part of `AsyncTask` that does not depend on its types.
class AsyncTaskBase : public std::enable_shared_from_this<AsyncTaskBase> {
 public:
  AsyncTaskBase(const AsyncTaskBase&) = delete;
  AsyncTaskBase& operator=(const AsyncTaskBase&) = delete;
  virtual ~AsyncTaskBase();

 protected:
  AsyncTaskBase(Pool pool, HookExecutor executor);

  virtual void on_pre_execute() {}
  /// The final hook after a failure, a timeout included. By default the error goes to the future alone.
  virtual void on_error(const std::exception_ptr& /*error*/) {}
  /// The final hook after a cancellation, also one that came before the body started.
  virtual void on_cancelled() {}

  /// The running body's Context. Throws Conflict at other times.
  [[nodiscard]] Context& context() const;

  /// Leaves the body at once, and ends the task as cancelled. With `run_post_execute` the final hook is
  /// `on_post_execute`, given a default-constructed result, in place of `on_cancelled`.
  [[noreturn]] void cancel_task(bool run_post_execute = false);

  // The rest is for AsyncTask.

  /// Marks the task as started, under `context` or in its pool. Throws Conflict the second time.
  void begin(Context* context);
  /// Throws InvalidArgument unless a shared_ptr owns this task and it has a pool.
  [[nodiscard]] std::shared_ptr<AsyncTaskBase> owner();
  /// Queues a hook. The future fails if the hook throws, and is cancelled if the executor drops it.
  Future<void> call_hook(std::function<void()> hook);
  /// Queues a hook whose exception counts as unobserved. Blocks while 4,096 are waiting.
  void call_progress_hook(std::function<void()> hook);
  /// Calls `body` with `context()` set. Turns `cancel_task` into a Cancelled exception.
  void run_body(Context& context, const std::function<void()>& body);
  /// Calls the final hook for a task that did not succeed. `post_default` returns false if there is no
  /// default result.
  void end_badly(bool cancelled, const std::exception_ptr& error, const std::function<bool()>& post_default);
  /// Has the right final hook of a `run` called, waits for it whatever happens, and throws `error` if set.
  void finish_run(Context& context, const std::exception_ptr& error, const std::function<void()>& post,
                  const std::function<bool()>& post_default);

  [[nodiscard]] const Pool& task_pool() const noexcept { return pool_; }

 private:
  Pool pool_;
  std::shared_ptr<HookQueue> hooks_;
  std::atomic<Context*> context_{nullptr};
  std::atomic<bool> begun_{false};
  bool post_despite_cancel_ = false;
};

}  // namespace detail
}  // namespace taskwell
