// The Scheduler's life, its handlers, and new work.

#include <taskwell/scheduler.hpp>

#include "model/limits.hpp"
#include "model/stored_text.hpp"
#include "scheduler/engine.hpp"
#include "scheduler/typos.hpp"

namespace taskwell {
namespace {

using namespace std::chrono_literals;
using store::Transaction;

std::unique_ptr<store::Database> open_store(const Runtime& runtime, const std::string& where,
                                            const SchedulerOptions& options) {
  if (options.lease < 100ms) throw InvalidArgument{"the lease must be at least 100ms"};
  model::check_positive("store_timeout", options.store_timeout);
  model::check_text("the version", options.version);
  model::check_range("max_payload", static_cast<std::int64_t>(options.max_payload), 2, 256 << 20);
  model::check_range("max_log", static_cast<std::int64_t>(options.max_log), 16, 256 << 20);
  const Retention& keep = options.retention;
  if (std::min({keep.succeeded, keep.failed, keep.spare}) < Duration::zero() || keep.max_succeeded < 0) {
    throw InvalidArgument{"the retention must not be negative"};
  }
  return store::open_database(where, {runtime.clock(), options.store_timeout, options.create,
                                      options.share_file, options.schema, options.lease});
}

Pool pool_for(Runtime& runtime, const std::string& name) {
  if (!name.empty() && name != model::default_pool) return runtime.pool(name);
  if (const auto declared = runtime.find_pool(model::default_pool)) return *declared;
  return runtime.pool(model::default_pool, {.limit = model::default_pool_limit});
}

std::vector<JobId> as_job_ids(const model::Ids& ids) { return {ids.begin(), ids.end()}; }

void check(const Idempotency& once) {
  model::check_text("the idempotency key", once.key, 1024);
  model::check_text("the fingerprint", once.fingerprint);
}

/// An attempt for work that belongs to this process.
node::AttemptPtr tracked(detail::Engine& engine, const std::string& name, const TrackOptions& options,
                         detail::Handler handler) {
  model::check_positive("the deadline", options.deadline);
  handler.run_once = true;
  model::Claimed job{.queued_at = engine.clock->now(), .pool = handler.pool};
  job.job.spec = engine.intake.spec(
      options.type,
      {.name = name, .pool = handler.pool, .owner = options.owner, .triggered_by = options.triggered_by},
      JobRole::tracked);
  return std::make_shared<node::Attempt>(engine, std::move(job),
                                         std::make_shared<detail::Handler>(std::move(handler)));
}

void hold(detail::Engine& engine, const node::AttemptPtr& attempt, const Pool& pool) {
  engine.node.join(false);
  engine.listen();
  engine.write.write([&](Transaction& tx) { engine.node.adopt(tx, attempt, pool); }, 1);
  engine.lease.start();
}

void set_deadline(Context& context, const TrackOptions& options) {
  if (options.deadline)
    context.set_deadline(*options.deadline, options.stop_at_deadline ? OnDeadline::stop : OnDeadline::warn);
}

}  // namespace

namespace detail {

Engine& Engine::of(const Scheduler& scheduler) { return *scheduler.engine_; }

bool Engine::is_json(std::string_view text) { return Json::accept(text); }

class Tracking {
 public:
  Tracking(std::shared_ptr<Engine> engine, const std::string& name, const TrackOptions& options)
      : engine_(std::move(engine)),
        attempt(tracked(*engine_, name, options, {})),
        context(std::make_shared<Context>(engine_->runtime)) {
    attempt->begin_with(context);
  }
  Tracking(const Tracking&) = delete;
  Tracking& operator=(const Tracking&) = delete;

  ~Tracking() {
    if (end.reason == Reason::none && std::uncaught_exceptions() > exceptions_) {
      end = {.reason = Reason::error, .error = "its scope was left by an exception"};
    }
    attempt->end_with(std::move(end), std::move(result));
    try {
      if (held) engine_->node.cycle(false);
    } catch (const Unavailable&) {
      // The node keeps the outcome until the store is back.
      return;
    }
  }

 private:
  std::shared_ptr<Engine> engine_;
  int exceptions_ = std::uncaught_exceptions();

 public:
  node::AttemptPtr attempt;
  std::shared_ptr<Context> context;
  model::RunEnd end;
  std::string result;
  bool held = false;
};

}  // namespace detail

Tracker::Tracker(std::unique_ptr<detail::Tracking> tracking) : tracking_(std::move(tracking)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;
JobId Tracker::id() const { return tracking_->attempt->id(); }
Context& Tracker::context() const { return *tracking_->context; }
void Tracker::fail(std::string message) {
  tracking_->end = {.reason = Reason::error, .final = true, .error = std::move(message)};
}
void Tracker::store_result(std::string result) { tracking_->result = std::move(result); }

Scheduler::Scheduler(Runtime& runtime, const std::string& store, const SchedulerOptions& options)
    : Scheduler(std::make_shared<detail::Engine>(runtime, open_store(runtime, store, options), options)) {}

Scheduler::Scheduler(std::shared_ptr<detail::Engine> engine) : engine_(std::move(engine)) {}

Scheduler::~Scheduler() { engine_->close(); }

void Scheduler::add_handler(detail::Handler handler) {
  model::check_name("the kind", handler.kind);
  model::check_positive("the timeout", handler.timeout);
  model::check_range("max_attempts", handler.max_attempts, 1, std::numeric_limits<int>::max());
  model::check(handler.backoff);
  handler.description = model::clean_text(handler.description, model::max_error_bytes);
  handler.pool = pool_for(runtime(), handler.pool).name();
  model::check_name("the pool", handler.pool);
  engine_->catalog.add(std::move(handler));
  if (engine_->node.working()) engine_->node.nudge();
}

void Scheduler::unhandle(std::string_view kind) {
  engine_->catalog.remove(kind);
  engine_->node.nudge();
}

void Scheduler::use(Middleware middleware) { engine_->catalog.use(std::move(middleware)); }

Schedule Scheduler::add_schedule(std::string_view name,
                                 std::function<std::optional<Instant>(Instant after)> next) {
  Schedule schedule = engine_->catalog.add_schedule(name, std::move(next));
  engine_->node.nudge();
  return schedule;
}

Schedule Scheduler::parse_schedule(std::string_view text, std::string zone) const {
  return engine_->catalog.parse(text, std::move(zone));
}

void Scheduler::start() {
  pool_for(runtime(), {});
  engine_->node.join(true);
  engine_->listen();
  engine_->lease.start();
  engine_->keeper.start();
  engine_->node.cycle(false);
  engine_->lease.start();
}

StopReport Scheduler::shutdown(const StopOptions& options) { return engine_->node.stop(options); }

std::vector<JobId> Scheduler::add_jobs(std::string_view kind, std::vector<std::string> args,
                                       const JobOptions& options, const OwnTransaction* transaction) {
  const std::vector<model::NewJob> jobs =
      engine_->intake.jobs(engine_->intake.spec(kind, options), std::move(args));
  if (jobs.empty()) return {};
  if (transaction == nullptr) {
    return as_job_ids(
        engine_->write([&](Transaction& tx) { return store::add_jobs(tx, jobs).ids; }, jobs.size()));
  }
  const auto connection = engine_->database->adopt(transaction->sqlite, transaction->postgres);
  Transaction tx{*connection, store::Access::shared, engine_->options.store_timeout};
  const model::Ids ids = store::add_jobs(tx, jobs, {.borrowed = true}).ids;
  tx.commit();
  return as_job_ids(ids);
}

void Scheduler::add_job_async(std::string_view kind, std::string args, const JobOptions& options,
                              detail::EnqueueListener listener) {
  struct Pending {
    model::NewJob job;
    JobId id;
  };
  auto pending = std::make_shared<Pending>(
      Pending{engine_->intake.job(engine_->intake.spec(kind, options), std::move(args))});
  engine_->write.write_later(
      [pending](Transaction& tx) {
        pending->id = JobId{store::add_jobs(tx, {&pending->job, 1}).ids.front()};
      },
      [pending, listener = std::move(listener)](const std::exception_ptr& error) {
        listener(pending->id, error);
      });
}

std::vector<JobId> Scheduler::enqueue_all(const std::vector<JobRequest>& requests, const Idempotency& once) {
  model::check_batch(requests.size());
  check(once);
  std::vector<model::NewJob> jobs;
  jobs.reserve(requests.size());
  for (const JobRequest& request : requests) {
    const bool alike = !jobs.empty() && jobs.back().spec->kind == request.kind &&
                       jobs.back().spec->options == request.options;
    jobs.push_back(
        engine_->intake.job(alike ? jobs.back().spec : engine_->intake.spec(request.kind, request.options),
                            detail::encode(request.args)));
  }
  return as_job_ids(engine_->write(
      [&](Transaction& tx) { return store::once(tx, once, [&] { return store::add_jobs(tx, jobs).ids; }); },
      jobs.size()));
}

Job<void> Scheduler::enqueue(const Workflow& workflow, const JobOptions& options, const Idempotency& once) {
  check(once);
  if (!options.concurrency_key.empty())
    throw InvalidArgument{"a concurrency key belongs on a workflow's steps"};
  JobOptions named = options;
  if (named.name.empty()) named.name = workflow.name();
  const model::NewJob head{engine_->intake.spec("workflow", named, JobRole::workflow), "{}"};
  const std::vector<model::NewJob> steps = engine_->intake.steps(workflow.steps(), options);
  const model::Ids ids = engine_->write(
      [&](Transaction& tx) {
        return store::once(tx, once, [&] { return model::Ids{store::add_workflow(tx, head, steps)}; });
      },
      steps.size() + 1);
  return job<void>(JobId{ids.at(0)});
}

void Scheduler::validate(std::string_view kind, const Json& args) const {
  engine_->intake.check_kind(kind);
  const node::HandlerPtr handler = engine_->catalog.handler(kind);
  if (!handler) return;
  const std::string invalid = "invalid arguments for " + in_quotes(kind) + ": ";
  std::string mistake;
  try {
    mistake = node::misspelt_field(args, detail::read_json(handler->check(detail::encode(args))));
  } catch (const detail::BadPayload& bad) {
    const Json example = detail::read_json(handler->example);
    mistake = node::misspelt_field(args, example);
    if (mistake.empty()) mistake = bad.message + node::mistyped_field(args, example);
  }
  if (!mistake.empty()) throw InvalidArgument{invalid + mistake};
}

Tracker Scheduler::track(const std::string& name, const TrackOptions& options) {
  auto tracking = std::make_unique<detail::Tracking>(engine_, name, options);
  hold(*engine_, tracking->attempt, {});
  tracking->held = true;
  set_deadline(*tracking->context, options);
  return Tracker{std::move(tracking)};
}

JobId Scheduler::launch_work(const std::string& name, Work work, const TrackOptions& options) {
  const Pool pool = pool_for(runtime(), options.pool.text);
  const auto run = [work = std::move(work), options](Context& context, std::string_view /*args*/) {
    set_deadline(context, options);
    return work(context);
  };
  const node::AttemptPtr attempt = tracked(*engine_, name, options, {.run = run, .pool = pool.name()});
  hold(*engine_, attempt, pool);
  return attempt->id();
}

Runtime& Scheduler::runtime() const { return engine_->runtime; }
const SchedulerOptions& Scheduler::options() const { return engine_->options; }

}  // namespace taskwell
