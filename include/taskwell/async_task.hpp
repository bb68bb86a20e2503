#pragma once

#include <taskwell/detail/async_task_base.hpp>
#include <taskwell/error.hpp>

namespace taskwell {
namespace detail {

template <class Result>
class PostExecute {
 protected:
  ~PostExecute() = default;
  /// The final hook after a success.
  virtual void on_post_execute(const Result& /*result*/) {}
  void post_execute(const Result& result) { on_post_execute(result); }
};

template <>
class PostExecute<void> {
 protected:
  ~PostExecute() = default;
  virtual void on_post_execute() {}
  void post_execute(std::monostate /*result*/) { on_post_execute(); }
};

}  // namespace detail

/// A task as a class. Only `do_in_background` runs in the task. The hooks run outside it, one at a time:
/// `on_pre_execute` before the body starts, `on_progress_update` for each `update_progress` in order, and
/// last exactly one of `on_post_execute`, `on_error` and `on_cancelled`. An object runs once.
template <class Params, class Update, class Result>
class AsyncTask : public detail::AsyncTaskBase, protected detail::PostExecute<Result> {
 public:
  using params_type = Params;
  using progress_type = Update;
  using result_type = Result;

  /// The body runs in `pool`. Hooks go to `executor`, or without one to a thread of the runtime's.
  explicit AsyncTask(Pool pool, HookExecutor executor = {})
      : AsyncTaskBase(std::move(pool), std::move(executor)) {}
  /// For a task that is only ever given to `run`.
  explicit AsyncTask(HookExecutor executor = {}) : AsyncTask(Pool{}, std::move(executor)) {}

  /// Starts the task and returns at once. The future ends after the final hook, and fails if that
  /// throws. The object must be owned by a `std::shared_ptr`, a copy of which keeps it alive meanwhile.
  Future<Result> execute(Params params, const TaskOptions& options = {}) {
    auto self = owner();
    begin(nullptr);
    const Promise<void> prepared{task_pool()};
    const Future<Value> body{detail::submit(
        detail::make_node([this, self, params = std::move(params)](
                              Context& context) mutable { return call_body(context, params); },
                          1),
        detail::core_of(task_pool()), detail::unless_plain(options), std::array{&prepared.future().node()})};
    call_hook([this, self] { on_pre_execute(); }).on_complete([prepared](const Future<void>& hook) {
      prepared.set_from(hook);
    });

    const Promise<Result> promise{task_pool()};
    promise.delegate_to(body.node(), false);
    body.on_complete([this, self, promise](const Future<Value>& ended) {
      call_hook([this, self, ended] {
        call_final_hook(ended);
      }).on_complete([ended, promise](const Future<void>& hook) { publish(hook, ended, promise); });
    });
    return promise.future();
  }

  /// Runs the body on the calling thread under `context`, with the same hooks, and returns after the
  /// final one. Throws the body's exception, or Cancelled after `cancel_task`. A body that stopped
  /// short returns what it has; `context.stopped_short()` tells. `on_update` is called on the body's
  /// thread at each `update_progress`.
  Result run(Context& context, Params params, std::function<void(const Update&)> on_update = {}) {
    begin(&context);
    on_update_ = std::move(on_update);
    std::optional<Value> value;
    std::exception_ptr error;
    try {
      call_hook([this] { on_pre_execute(); }).get();
      value.emplace(call_body(context, params));
    } catch (...) {
      error = std::current_exception();
    }
    finish_run(context, error, [&] { this->post_execute(*value); }, [this] { return post_default(); });
    if constexpr (!std::is_void_v<Result>) return std::move(*value);
  }

 protected:
  virtual Result do_in_background(const Params& params) = 0;
  virtual void on_progress_update(const Update& /*update*/) {}

  /// For the body: has `on_progress_update` called with `update`.
  void update_progress(Update update) {
    context().heartbeat();
    if (on_update_) on_update_(update);
    call_progress_hook(
        [this, kept = std::make_shared<Update>(std::move(update))] { on_progress_update(*kept); });
  }

 private:
  using Value = detail::ValueOf<Result>;

  Value call_body(Context& context, const Params& params) {
    std::optional<Value> value;
    run_body(context, [&] {
      if constexpr (std::is_void_v<Result>) {
        do_in_background(params);
        value.emplace();
      } else {
        value.emplace(do_in_background(params));
      }
    });
    return std::move(*value);
  }

  bool post_default() {
    if constexpr (std::is_default_constructible_v<Value>) this->post_execute(Value{});
    return std::is_default_constructible_v<Value>;
  }

  void call_final_hook(const Future<Value>& body) {
    if (body.state() == TaskState::succeeded)
      return this->post_execute(body.node().template payload<Value>());
    end_badly(body.state() == TaskState::cancelled, body.error(), [this] { return post_default(); });
  }

  static void publish(const Future<void>& hook, const Future<Value>& body, const Promise<Result>& promise) {
    const bool succeeded = body.state() == TaskState::succeeded;
    if (succeeded && hook.state() != TaskState::succeeded) return promise.fail_like(hook.node());
    if constexpr (std::is_void_v<Result>) {
      if (!succeeded) return promise.fail_like(body.node());
      promise.set_value();
    } else {
      promise.set_from(body);
    }
  }

  std::function<void(const Update&)> on_update_;
};

}  // namespace taskwell
