#include <taskwell/detail/async_task_base.hpp>

#include <deque>
#include <mutex>

#include "runtime/core.hpp"
#include "runtime/wait.hpp"

namespace taskwell::detail {

/// Gives hooks to an executor one at a time, so that even one with many threads keeps their order.
class HookQueue : public std::enable_shared_from_this<HookQueue> {
 public:
  explicit HookQueue(HookExecutor executor) : executor_(std::move(executor)) {}

  /// Sets the pool whose runtime runs the hooks when there is no executor. Call it before `push`.
  void fall_back_on(PoolCore& pool) { pool_ = PoolRef{&pool}; }

  /// Returns how many hooks were waiting, and the future of this one.
  std::pair<std::size_t, Future<void>> push(std::function<void()> hook) {
    std::unique_lock lock{mutex_};
    const std::size_t waiting = undelivered_++;
    Future<void> future = hooks_.emplace_back(std::move(hook), Promise<void>{pool_.get()}).second.future();
    const bool first = !std::exchange(draining_, true);
    lock.unlock();
    if (first) launch();
    return {waiting, std::move(future)};
  }

 private:
  /// One turn on the executor. If that destroys it without calling it, the waiting hooks are cancelled.
  class Turn {
   public:
    explicit Turn(std::shared_ptr<HookQueue> queue) : queue_(std::move(queue)) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (queue_) queue_->drain(false);
    }
    void take() {
      if (const auto queue = std::move(queue_)) queue->drain(true);
    }

   private:
    std::shared_ptr<HookQueue> queue_;
  };

  void launch() {
    const auto turn = [shared = std::make_shared<Turn>(shared_from_this())] { shared->take(); };
    try {
      if (executor_) return executor_(turn);
      follow(make_node(turn), &pool_->core->service(), nullptr, {});
    } catch (...) {
      report_unobserved(pool_.get(), std::current_exception(), "hook executor");
    }
  }

  /// Runs or drops the hooks that are waiting now, and leaves later ones to another turn.
  void drain(bool run) {
    std::unique_lock lock{mutex_};
    auto waiting = std::exchange(hooks_, {});
    lock.unlock();
    for (; !waiting.empty(); waiting.pop_front()) {
      auto& [hook, promise] = waiting.front();
      try {
        if (!run) throw Cancelled{"the executor dropped a hook of the task"};
        std::exchange(hook, nullptr)();
        promise.set_value();
      } catch (...) {
        promise.set_exception(std::current_exception());
      }
      --undelivered_;
    }
    lock.lock();
    draining_ = !hooks_.empty();
    if (!draining_) return;
    lock.unlock();
    launch();
  }

  const HookExecutor executor_;
  PoolRef pool_;
  std::mutex mutex_;
  std::deque<std::pair<std::function<void()>, Promise<void>>> hooks_;
  std::atomic<std::size_t> undelivered_{0};
  bool draining_ = false;
};

namespace {

constexpr std::size_t most_waiting_hooks = 4096;

}  // namespace

AsyncTaskBase::AsyncTaskBase(Pool pool, HookExecutor executor)
    : pool_(std::move(pool)), hooks_(std::make_shared<HookQueue>(std::move(executor))) {}

AsyncTaskBase::~AsyncTaskBase() = default;

Context& AsyncTaskBase::context() const {
  Context* const running = context_;
  if (running == nullptr) throw Conflict{"this call is only for do_in_background, while it runs"};
  return *running;
}

void AsyncTaskBase::cancel_task(bool run_post_execute) {
  context().request_stop(StopCause::cancel);
  post_despite_cancel_ = run_post_execute;
  throw LeaveBody{};
}

void AsyncTaskBase::begin(Context* context) {
  if (begun_.exchange(true)) throw Conflict{"an AsyncTask runs only once; make a new one"};
  hooks_->fall_back_on(context != nullptr ? context->meter().root().service() : core_of(pool_));
}

std::shared_ptr<AsyncTaskBase> AsyncTaskBase::owner() {
  auto self = weak_from_this().lock();
  if (!self) throw InvalidArgument{"execute needs a task that a std::shared_ptr owns; use std::make_shared"};
  if (!pool_) throw InvalidArgument{"execute needs a task that was constructed with a pool"};
  return self;
}

Future<void> AsyncTaskBase::call_hook(std::function<void()> hook) {
  return hooks_->push(std::move(hook)).second;
}

void AsyncTaskBase::call_progress_hook(std::function<void()> hook) {
  const auto [waiting, future] = hooks_->push(std::move(hook));
  if (waiting >= most_waiting_hooks) future.wait();
}

void AsyncTaskBase::run_body(Context& context, const std::function<void()>& body) {
  context_ = &context;
  const Subscription leave{[this] { context_ = nullptr; }};
  try {
    body();
  } catch (const LeaveBody&) {
    context.meter().root().mark_seen();
    throw Cancelled{"the task cancelled itself"};
  }
}

void AsyncTaskBase::end_badly(bool cancelled, const std::exception_ptr& error,
                              const std::function<bool()>& post_default) {
  if (!cancelled) return on_error(error);
  if (!post_despite_cancel_ || !post_default()) on_cancelled();
}

void AsyncTaskBase::finish_run(Context& context, const std::exception_ptr& error,
                               const std::function<void()>& post, const std::function<bool()>& post_default) {
  std::optional<StopCause> cause = error ? std::nullopt : context.stopped_short();
  try {
    if (error) std::rethrow_exception(error);
  } catch (const Cancelled&) {
    cause = context.stop_cause();
  } catch (const Interrupted&) {
    cause = context.stop_cause();
  } catch (...) {
    cause = std::nullopt;
  }
  const Future<void> hook = call_hook([&] {
    if (!error && !cause) return post();
    end_badly(cause && cause != StopCause::deadline, cause ? context.meter().error_for(*cause) : error,
              post_default);
  });
  wait_despite_interruption(hook.node());
  if (error) std::rethrow_exception(error);
  hook.get();
}

}  // namespace taskwell::detail
