#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include <taskwell/pool.hpp>

#include "model/attempts.hpp"
#include "scheduler/catalog.hpp"
#include "scheduler/output_files.hpp"

namespace taskwell::detail {
class Engine;
}

namespace taskwell::node {

struct PoolLoad;

/// One job that this node holds, from its claim to its report. Thread-safe unless marked.
class Attempt final : public detail::JobLink,
                      public detail::JobServices,
                      public std::enable_shared_from_this<Attempt> {
 public:
  enum class Phase : char {
    claimed,
    /// It has its slot, and is making sure that it may run.
    starting,
    running,
    ending,
    done,
  };

  /// What the store has been told of it while it runs.
  struct Stored {
    bool started = false;
    Progress progress;
    std::int64_t log_size = 0;
    int reports = 0;
    SteadyTime at;
  };

  Attempt(detail::Engine& engine, model::Claimed job, HandlerPtr handler);

  /// Queues it as a task. Gives the job back, and returns false, when the pool refuses it.
  bool submit(const Pool& pool, const Middlewares& middlewares);
  /// For work on the caller's own thread: between these two, `context` serves the job.
  void begin_with(std::shared_ptr<Context> context);
  void end_with(model::RunEnd end, std::string result);

  /// Gives the job back if it has not started.
  bool withdraw();
  /// Notes why it will be asked to stop, and withdraws it if it can.
  bool expect_stop(Reason reason);
  /// May run the handler's stop callbacks, on this thread.
  void request_stop(Reason reason);

  [[nodiscard]] bool is_task() const { return own_context_ == nullptr; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] const model::Claimed& job() const { return job_; }
  /// Under the node's lock. Gives whether it was a suspect.
  bool clear_suspicion() { return std::exchange(job_.suspect, false); }
  /// The start alone, as a cluster limit needs it or, with `real`, as a crash does.
  [[nodiscard]] model::Sample start_sample(Instant now, bool real) const;

  // For whoever leads the writer.
  /// What has changed and is worth storing, with what `stored` then becomes. `eager` ignores pacing.
  [[nodiscard]] std::optional<std::pair<model::Sample, Stored>> sample(Instant now, SteadyTime real,
                                                                       bool eager) const;
  /// Once it is done.
  [[nodiscard]] model::Report take_report() { return std::move(report_); }
  [[nodiscard]] SteadyTime ended_at() const { return ended_at_; }
  [[nodiscard]] bool started() const { return stored && stored->started; }
  std::unique_ptr<Stored> stored;
  /// The node as which it was claimed, and the rest of that node's books.
  model::Id node = 0;
  PoolLoad* load = nullptr;
  SteadyTime claimed_at;
  bool stop_delivered = false;

  // JobLink and JobServices
  void log(std::string_view text) override;
  JobServices& services() override { return *this; }
  [[nodiscard]] JobId id() const override { return JobId{job_.job.id}; }
  [[nodiscard]] int number() const override { return job_.history.used + 1; }
  [[nodiscard]] const JobOrigin& origin() const override;
  [[nodiscard]] std::vector<std::string> results_of(std::string_view kind) override;
  [[nodiscard]] std::string last_checkpoint() override;
  void checkpoint(std::string value) override;
  void report(std::string value) override;
  void add_child(std::string_view kind, std::string args, const ChildOptions& options) override;
  void expand(std::vector<detail::Step> steps) override;
  void emit(std::string_view event, std::string payload) override;
  [[nodiscard]] std::filesystem::path output_file(std::string_view name) override;

  /// Gives it the id that its row got. Only before it is held.
  void become(model::Ref job) { job_.job = std::move(job); }

 private:
  /// What the handler has left beside its result. Most leave nothing.
  struct Output {
    model::Details details;
    int reports = 0;
    bool expanded = false;
    bool checkpointed = false;
    std::optional<OutputFiles> files;
    std::optional<JobOrigin> origin;
  };

  void run(Context& context, const Middlewares& middlewares);
  [[nodiscard]] model::Verdict clear_to_start(Context& context);
  [[nodiscard]] model::RunEnd call_handler(Context& context, const Middlewares& middlewares,
                                           std::string& result);
  void account_for_stop(const Context& context, bool thrown_out, model::RunEnd& end) const;
  void conclude(Context& context, model::RunEnd end, std::string result);
  void give_back(model::Verdict verdict);
  void finish();
  [[nodiscard]] model::RetryPolicy retry_policy() const;
  [[nodiscard]] model::OnCrash on_crash() const;
  /// Waits out an outage of the store, unless it is asked to stop.
  template <class Call>
  auto patiently(const Call& call);
  /// With `mutex_` held.
  Output& output() const;

  detail::Engine& engine_;
  model::Claimed job_;
  HandlerPtr handler_;
  std::atomic<Phase> phase_{Phase::claimed};
  std::atomic<Reason> stop_reason_{Reason::none};
  /// Of a run-once job; known before it starts.
  bool retries_after_crash_ = false;
  SteadyTime started_at_;
  SteadyTime ended_at_;
  model::Report report_;

  mutable std::mutex mutex_;
  AnyFuture task_;
  std::shared_ptr<Context> own_context_;
  mutable std::unique_ptr<Output> output_;
};

}  // namespace taskwell::node
