#pragma once

// In-memory tasks. This header brings in all of `taskwell::runtime`.

#include <taskwell/async_task.hpp>
#include <taskwell/clock.hpp>
#include <taskwell/coroutine.hpp>
#include <taskwell/error.hpp>
#include <taskwell/log.hpp>
#include <taskwell/pool.hpp>
#include <taskwell/recurring.hpp>
#include <taskwell/task_params.hpp>

namespace taskwell {

namespace detail {
class Core;
}

struct RuntimeOptions {
  /// The default pool's limit. 0 is the number of CPUs that this process may use.
  std::size_t threads = 0;
  /// The cap on worker threads. It is passed only while every one of them waits for a future.
  std::size_t max_threads = 1024;
  /// How long an idle worker thread is kept, in real time.
  Duration idle_timeout = std::chrono::seconds{10};
  /// The time from a stop request to the interruption.
  Duration grace = std::chrono::seconds{10};
  /// Workers are named `NAME-1`, `NAME-2` and so on, cut to the 15 bytes that Linux keeps.
  std::string thread_name = "taskwell";
  /// Called on each worker thread, before its first task and after its last.
  std::function<void()> on_thread_start{};
  std::function<void()> on_thread_stop{};
  /// For unobserved exceptions. By default they are logged.
  ErrorHandler on_error{};
  /// Drives delays, timeouts, grace periods, sleeps, rates and times to live. By default the machine's.
  std::shared_ptr<Clock> clock{};
  /// By default `log_to_stderr`.
  LogSink log{};
};

struct TaskInfo {
  /// Counts from 1 in each runtime; 0 for a task with no name.
  std::uint64_t id = 0;
  std::string name{};
  std::string pool{};
  TaskState state = TaskState::waiting;
  Progress progress{};
};

/// Owns the worker threads, the pools and the timers. Thread-safe. Threads start when there is work.
class Runtime {
 public:
  explicit Runtime(RuntimeOptions options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  /// Cancels unstarted work, asks the rest to stop, and joins. Not to be run by one of its own tasks.
  ~Runtime();

  // These are the default pool's; see Pool.
  template <class F>
  void post(F&& body, const TaskOptions& options = {}) {
    default_.post(std::forward<F>(body), options);
  }
  template <class F>
  auto submit(F&& body, const TaskOptions& options = {}) {
    return default_.submit(std::forward<F>(body), options);
  }
  template <class... Futures>
  [[nodiscard]] auto after(Futures&&... prerequisites) {
    return default_.after(std::forward<Futures>(prerequisites)...);
  }
  template <class Range, class F>
  auto map(Range&& items, F f, const BatchOptions& options = {}) {
    return default_.map(std::forward<Range>(items), std::move(f), options);
  }
  template <class Range, class F>
  BatchCounts for_each(Range&& items, F f, const BatchOptions& options = {}) {
    return default_.for_each(std::forward<Range>(items), std::move(f), options);
  }

  /// Runs `body` at each instant of `schedule`, by the wall clock. Runs never overlap: instants that
  /// pass during one are skipped. Instants missed in a suspend or a clock jump give one run, and none
  /// runs twice when the clock steps back. An exception counts as unobserved, and the schedule goes on.
  /// A Schedule's `first` counts from this call, and its jitter is seeded by `options.name`.
  template <Timetable S, class F>
  Recurring every(S schedule, F body, const TaskOptions& options = {}) {
    return every(default_, std::move(schedule), std::move(body), options);
  }
  template <Timetable S, class F>
  Recurring every(const Pool& pool, S schedule, F body, TaskOptions options = {}) {
    if constexpr (requires(Instant now) { schedule = schedule.seeded(options.name).starting(now); }) {
      schedule = schedule.seeded(options.name).starting(clock()->now());
    }
    options.when_full = WhenFull::refuse;
    auto run = detail::adapt<detail::needs_context<F>>(
        [f = std::make_shared<F>(std::move(body))](Context* context) { return detail::call(*f, context); });
    return {pool, [schedule = std::move(schedule)](Instant after) { return schedule.next(after); },
            [pool, run, options]() -> AnyFuture { return pool.submit(run, options); }};
  }

  /// The pool named `default`. Named pools are beside it, not inside it.
  [[nodiscard]] const Pool& default_pool() const noexcept { return default_; }
  /// Declares a pool; `a.b` is inside `a`, whichever is declared first. Declaring it again with the same
  /// options returns it, and with others throws Conflict. A name has up to 200 bytes.
  Pool pool(std::string_view name, PoolOptions options);
  /// Throws NotFound for a pool that nobody declared.
  [[nodiscard]] Pool pool(std::string_view name) const;
  [[nodiscard]] std::optional<Pool> find_pool(std::string_view name) const;
  /// Every pool, by name.
  [[nodiscard]] std::vector<PoolStats> pools() const;
  /// The unfinished tasks that have a name, oldest first.
  [[nodiscard]] std::vector<TaskInfo> tasks() const;

  /// Blocks until nothing is running or queued. Tasks that are not yet due, in a paused pool or waiting
  /// for a promise are ignored. Throws Conflict inside one of this runtime's tasks.
  void wait_idle();
  /// Blocks until nothing can move unless the clock does: no timer is due, no task can start, and each
  /// running body is in `Context::sleep_for` or waits for a future. Throws as `wait_idle` does.
  void wait_settled();
  /// The earliest armed timer.
  [[nodiscard]] std::optional<SteadyTime> next_due() const;

  /// Takes no more work and returns within `deadline` of real time, with the tasks that are still
  /// running; their futures end when they return, and all others have ended. `drain` first lets due work
  /// finish, with what it submits, and turns to `cancel` for the last tenth of the time (a second at most).
  std::vector<TaskInfo> shutdown(Duration deadline, Closing how = Closing::drain);

  [[nodiscard]] const std::shared_ptr<Clock>& clock() const noexcept;
  void log(LogLevel level, std::string_view message) const noexcept;

 private:
  std::shared_ptr<detail::Core> core_;
  Pool default_;
};

}  // namespace taskwell
