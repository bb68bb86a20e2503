#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <taskwell/jobs/failure.hpp>
#include <taskwell/jobs/job.hpp>
#include <taskwell/jobs/job_context.hpp>
#include <taskwell/jobs/kind.hpp>
#include <taskwell/jobs/scheduler_options.hpp>
#include <taskwell/jobs/tracker.hpp>
#include <taskwell/jobs/workflow.hpp>
#include <taskwell/records/overview.hpp>
#include <taskwell/records/trigger.hpp>
#include <taskwell/runtime.hpp>
#include <taskwell/subscription.hpp>

namespace taskwell {

/// A job whose kind is known only at run time.
struct JobRequest {
  std::string kind{};
  Json args = Json::object();
  JobOptions options{};
};

/// Stores jobs, and once started runs those whose kinds it handles. Thread-safe.
///
/// A call that changes the store has been committed and synced when it returns. Any call may throw
/// Unavailable. One that names a missing job throws NotFound, or Gone when the job was removed.
class Scheduler {
 public:
  /// Opens or makes a store: a SQLite path, ":memory:", or a postgres:// URL. Throws InvalidArgument for
  /// something that is not a Taskwell store or is from a newer version. The runtime must outlive this.
  Scheduler(Runtime& runtime, const std::string& store, const SchedulerOptions& options = {});
  /// For tests that stand in for the database.
  explicit Scheduler(std::shared_ptr<detail::Engine> engine);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Asks running jobs to stop, waits for them, and puts back what has not finished.
  ~Scheduler();

  // Handlers

  /// Runs jobs of `kind` with `handler(Context&, Args)`. Replaces an earlier handler, also after `start`.
  template <class Args, class Result, class F>
  void handle(const Kind<Args, Result>& kind, F handler,
              KindOptions<std::type_identity_t<Args>> options = {});
  /// Turns each job of `kind` into the workflow that `plan(Args)` returns.
  template <class Args, class F>
  void handle_workflow(const Kind<Args, void>& kind, F plan,
                       KindOptions<std::type_identity_t<Args>> options = {});
  /// Takes no more jobs of this kind. Those that are running go on.
  void unhandle(std::string_view kind);
  /// Wraps every later attempt; the first one added is the outermost.
  void use(Middleware middleware);
  /// Makes a schedule from a function, so that stored triggers and schedule text can name it.
  Schedule add_schedule(std::string_view name, std::function<std::optional<Instant>(Instant after)> next);
  /// Reads schedule text, which may name the schedules added here.
  [[nodiscard]] Schedule parse_schedule(std::string_view text, std::string zone = {}) const;

  /// Starts running jobs, firing triggers and pruning. A process that only enqueues need not call it.
  void start();
  /// Stops claiming, lets jobs drain, asks the rest to stop and puts them back. Final. A second call, from
  /// any thread, can bring the times forward.
  StopReport shutdown(const StopOptions& options = {});

  // New jobs

  template <class Args, class Result>
  Job<Result> enqueue(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args = {},
                      const JobOptions& options = {});
  /// The job exists if the application's transaction commits, and not if it rolls back.
  template <class Args, class Result>
  Job<Result> enqueue(OwnTransaction transaction, const Kind<Args, Result>& kind,
                      const std::type_identity_t<Args>& args = {}, const JobOptions& options = {});
  /// All or none, up to a million.
  template <class Args, class Result>
  std::vector<Job<Result>> enqueue_many(const Kind<Args, Result>& kind,
                                        const std::vector<std::type_identity_t<Args>>& args,
                                        const JobOptions& options = {});
  /// Never blocks. Refused while 100,000 such calls are waiting for the store.
  template <class Args, class Result>
  Future<Job<Result>> enqueue_async(const Kind<Args, Result>& kind,
                                    const std::type_identity_t<Args>& args = {},
                                    const JobOptions& options = {});
  /// All or none, of any kinds.
  std::vector<JobId> enqueue_all(const std::vector<JobRequest>& requests, const Idempotency& once = {});
  /// Gives the job that stands for the whole workflow. Throws InvalidArgument with the path of a cycle.
  /// The conditions in `options` hold back its first steps, and its owner is every step's.
  Job<void> enqueue(const Workflow& workflow, const JobOptions& options = {}, const Idempotency& once = {});
  /// Throws InvalidArgument when no node has declared the kind, or this node's handler cannot read `args`,
  /// or would ignore a field that looks like a misspelling of another.
  void validate(std::string_view kind, const Json& args) const;

  // Work that is not a job

  /// Lists the caller's own work among the jobs.
  [[nodiscard]] Tracker track(const std::string& name, const TrackOptions& options = {});
  /// Runs `work(Context&)` or `work()` in a pool of this process, listed among the jobs.
  template <class F>
  auto launch(const std::string& name, F work, const TrackOptions& options = {});
  /// The same for an AsyncTask, whose latest progress is the job's `progress_value`.
  template <class Task, class Params>
  auto launch(const std::string& name, std::shared_ptr<Task> task, Params params,
              const TrackOptions& options = {});

  // One job

  [[nodiscard]] std::optional<JobInfo> find(JobId id) const;
  /// Like `find`, but throws NotFound or Gone.
  [[nodiscard]] JobInfo get(JobId id) const;
  /// The newest job with this unique key.
  [[nodiscard]] std::optional<JobInfo> find_by_key(std::string_view unique_key,
                                                   std::string_view owner = {}) const;
  /// A handle to a job that this or another process enqueued.
  template <class Result = Json>
  [[nodiscard]] Job<Result> job(JobId id) const {
    return {engine_, id};
  }
  /// Throws NotFound for a job that is not a workflow.
  [[nodiscard]] WorkflowInfo workflow(JobId id) const;
  /// The logs of its attempts, in order.
  [[nodiscard]] std::string log(JobId id) const;
  /// What was logged since `cursor`, which it moves to the end.
  [[nodiscard]] std::string log(JobId id, LogCursor& cursor) const;

  /// Asks the job to stop. One that has not started is cancelled; a running one sees `should_stop()`, on
  /// whichever node it runs. For a workflow, does so with each step. False if it had already ended.
  bool cancel(JobId id);
  /// Gives a failed or cancelled job its attempts again, and brings back the dependants that it cancelled.
  /// For a workflow, does so with its failed and cancelled steps. False in any other state.
  bool retry(JobId id);
  /// Lets a waiting job go ahead of its planned time. Its other conditions stay. False if it is not waiting.
  bool run_now(JobId id);
  /// Deletes a job, or a workflow with its steps. Throws Conflict while it runs or an unfinished job
  /// needs it. False if there is no such job.
  bool remove(JobId id);

  // Many jobs

  [[nodiscard]] JobPage list(const JobFilter& filter = {}) const;
  /// Those of `ids` that exist, newest first.
  [[nodiscard]] std::vector<JobSummary> summaries(const std::vector<JobId>& ids) const;
  /// These act on every job that matches, a page at a time, pass over those for which the single call
  /// would give false or throw Conflict, and return how many they changed.
  std::int64_t cancel_all(const JobFilter& filter);
  std::int64_t retry_all(const JobFilter& filter);
  std::int64_t remove_all(const JobFilter& filter);

  // Triggers, events and flags

  /// Defines a trigger. Defining it again keeps its paused state, and unless its schedule changed, its
  /// position.
  template <class Args, class Result>
  void trigger(const std::string& name, const Kind<Args, Result>& kind,
               const std::type_identity_t<Args>& args, const TriggerOptions& options) {
    define_trigger(name, kind.name(), detail::encode(args), options);
  }
  /// These throw NotFound for an unknown trigger.
  void pause_trigger(std::string_view name);
  void resume_trigger(std::string_view name);
  /// Creates the trigger's job now, even when it is paused or its last job is unfinished.
  JobId run_trigger(std::string_view name);
  /// Its jobs stay. False if there is no such trigger.
  bool remove_trigger(std::string_view name);
  /// This node no longer declares a `while_declared` trigger. It is removed unless another live node does.
  void withdraw_trigger(std::string_view name);
  [[nodiscard]] std::optional<TriggerInfo> find_trigger(std::string_view name) const;
  [[nodiscard]] std::vector<TriggerInfo> triggers(const TriggerFilter& filter = {}) const;

  /// Reaches the jobs and triggers that wait for `event` now, and returns how many. Throws Refused while
  /// one of those triggers has too many unfinished jobs.
  std::int64_t emit(std::string_view event, const Json& payload = nullptr);
  void set_flag(std::string_view flag, bool set);
  [[nodiscard]] std::vector<FlagInfo> flags() const;
  /// Asks the kinds' `ready` predicates again now.
  void recheck();

  // Pools. These settings are stored, and apply to jobs on every node. An unknown pool throws NotFound.

  void pause_pool(std::string_view pool);
  void resume_pool(std::string_view pool);
  /// Sets the limit on each node; nothing gives each node its own again.
  void resize_pool(std::string_view pool, std::optional<int> limit);
  void limit_pool(std::string_view pool, const ClusterLimits& limits);

  // The whole store

  /// Committed counts. Their cost does not grow with the number of jobs.
  [[nodiscard]] Counts counts() const;
  [[nodiscard]] std::vector<KindInfo> kinds() const;
  [[nodiscard]] std::vector<PoolInfo> pools() const;
  [[nodiscard]] std::vector<NodeInfo> nodes() const;
  /// These two never wait for the store.
  [[nodiscard]] NodeMetrics metrics() const;
  [[nodiscard]] Health health() const;
  [[nodiscard]] Runtime& runtime() const;
  [[nodiscard]] const SchedulerOptions& options() const;

  // Observers. Each is called in a task of its own, one call at a time. One that is slow or throws harms
  // nothing else. Ending the subscription waits for a call in progress on another thread.

  /// Sees one job now and whenever it has changed, on any node. Quick changes may be seen as one; the last
  /// is always seen.
  Subscription observe(JobId id, std::function<void(const JobSummary&)> observer);
  /// Sees each change that this scheduler commits. The oldest are dropped once it is 100,000 behind.
  Subscription observe(std::function<void(const JobChange&)> observer);
  /// Is called soon after anything in the store may have changed, on any node, and at least once a second.
  Subscription on_change(std::function<void()> observer);

 private:
  friend class detail::Engine;
  using Work = std::function<std::string(Context&)>;

  void add_handler(detail::Handler handler);
  std::vector<JobId> add_jobs(std::string_view kind, std::vector<std::string> args, const JobOptions& options,
                              const OwnTransaction* transaction = nullptr);
  void add_job_async(std::string_view kind, std::string args, const JobOptions& options,
                     detail::EnqueueListener listener);
  JobId launch_work(const std::string& name, Work work, const TrackOptions& options);
  void define_trigger(const std::string& name, std::string_view kind, std::string args,
                      const TriggerOptions& options);

  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace taskwell

#include <taskwell/detail/scheduler_templates.hpp>
