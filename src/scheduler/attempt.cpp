// The life of an attempt: start, handler, conclusion.

#include "scheduler/attempt.hpp"

#include <random>

#include <taskwell/jobs/failure.hpp>

#include "model/limits.hpp"
#include "model/log_text.hpp"
#include "model/stored_text.hpp"
#include "scheduler/engine.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;
using model::RunEnd;
using model::Verdict;

/// Gives the job back when its task is destroyed without having run.
class TaskBody {
 public:
  explicit TaskBody(std::shared_ptr<Attempt> attempt) : attempt_(std::move(attempt)) {}
  TaskBody(TaskBody&&) noexcept = default;
  TaskBody& operator=(TaskBody&&) = delete;
  ~TaskBody() {
    if (attempt_) attempt_->withdraw();
  }
  Attempt* operator->() const { return attempt_.get(); }

 private:
  std::shared_ptr<Attempt> attempt_;
};

double chance() {
  thread_local std::minstd_rand random{std::random_device{}()};
  return std::uniform_real_distribution{}(random);
}

void run_through(std::span<const Middleware> chain, Context& context, const AttemptView& view,
                 const std::function<void()>& handler) {
  if (chain.empty()) return handler();
  chain.front()(context, view, [&] { run_through(chain.subspan(1), context, view, handler); });
}

Progress for_storing(Progress progress) {
  progress.last_item = model::clean_text(progress.last_item, model::max_item_bytes);
  return progress;
}

}  // namespace

Attempt::Attempt(detail::Engine& engine, model::Claimed job, HandlerPtr handler)
    : engine_(engine), job_(std::move(job)), handler_(std::move(handler)) {}

bool Attempt::submit(const Pool& pool, const Middlewares& middlewares) {
  const JobOptions& options = job_.job.spec->options;
  try {
    AnyFuture task = pool.submit([self = TaskBody{shared_from_this()},
                                  middlewares](Context& context) { self->run(context, middlewares); },
                                 {.priority = options.priority,
                                  .timeout = options.timeout ? options.timeout : handler_->timeout,
                                  .when_full = WhenFull::refuse});
    const std::scoped_lock lock{mutex_};
    task_ = std::move(task);
    return true;
  } catch (const Error&) {
    withdraw();
    return false;
  }
}

void Attempt::run(Context& context, const Middlewares& middlewares) {
  Phase expected = Phase::claimed;
  if (!phase_.compare_exchange_strong(expected, Phase::starting)) return;
  if (const Verdict verdict = clear_to_start(context); verdict != Verdict::ended) {
    give_back(verdict);
  } else {
    context.set_job_link(this);
    started_at_ = real_now();
    phase_.store(Phase::running, std::memory_order_release);
    std::string result;
    RunEnd end = call_handler(context, middlewares, result);
    conclude(context, std::move(end), std::move(result));
  }
  // The job has its own outcome; the task that carried it has none to report.
  context.complete();
}

Verdict Attempt::clear_to_start(Context& context) {
  try {
    if (handler_->ready && !handler_->ready(job_.args)) return Verdict::not_ready;
  } catch (const detail::BadPayload&) {
    // The handler fails the job for it.
    return Verdict::ended;
  } catch (...) {
    engine_.problems.report("the ready predicate of " + in_quotes(handler_->kind),
                            message_of(std::current_exception()));
    return Verdict::not_ready;
  }
  if (handler_->run_once) {
    retries_after_crash_ =
        model::after_failure(retry_policy(), job_.history.failures + 1, "its node died while it ran", 0)
            .has_value();
  }
  // Other work had its slot meanwhile, or no real time can tell.
  const bool late = job_.limited && (engine_.clock->manual() || real_now() - claimed_at > 50ms);
  const bool guarded =
      late || on_crash() != model::OnCrash::run_again || !job_.job.spec->options.flag.empty();
  const bool cleared = !context.stop_cause() && (!guarded || engine_.node.commit_start(*this));
  return cleared ? Verdict::ended : Verdict::unstarted;
}

RunEnd Attempt::call_handler(Context& context, const Middlewares& middlewares, std::string& result) {
  RunEnd end;
  bool thrown_out = false;
  try {
    if (middlewares) {
      run_through(*middlewares, context, {id(), job_.job.spec->kind, job_.args, number()},
                  [&] { result = handler_->run(context, job_.args); });
    } else {
      result = handler_->run(context, job_.args);
    }
  } catch (const detail::BadPayload& bad) {
    end = {.reason = bad.reason,
           .error = (bad.reason == Reason::invalid_arguments ? "invalid arguments: " : "invalid result: ") +
                    bad.message};
  } catch (const Snooze& snooze) {
    end = job_.job.spec->role == JobRole::tracked
              ? RunEnd{.reason = Reason::error,
                       .error = "launched work cannot snooze, as nothing can run it again"}
              : RunEnd{.reason = Reason::snoozed, .snooze = snooze.pause()};
  } catch (const PermanentFailure& failure) {
    end = {.reason = Reason::error, .final = true, .error = failure.what()};
  } catch (const FailureWithResult& failure) {
    end = {.reason = Reason::error, .error = failure.what()};
    if (engine_.is_json(failure.result())) result = failure.result();
  } catch (const Interrupted& interruption) {
    end = {.reason = Reason::error, .error = interruption.what()};
    thrown_out = true;
  } catch (...) {
    end = {.reason = Reason::error, .error = message_of(std::current_exception())};
  }
  account_for_stop(context, thrown_out, end);
  return end;
}

void Attempt::account_for_stop(const Context& context, bool thrown_out, RunEnd& end) const {
  const std::optional<StopCause> cause = thrown_out ? context.stop_cause() : context.stopped_short();
  if (!cause || (end.final && cause != StopCause::cancel)) return;
  const Reason asked = stop_reason_;
  std::string why;
  if (cause == StopCause::cancel) {
    end.reason = asked == Reason::replaced ? asked : Reason::stop_requested;
  } else if (cause == StopCause::shutdown) {
    end.reason = Reason::interrupted;
    why = "its node stopped while it ran";
  } else if (asked == Reason::deadline || job_.job.spec->role == JobRole::tracked) {
    end.reason = Reason::deadline;
    why = "its deadline passed";
  } else {
    const auto timeout = job_.job.spec->options.timeout ? job_.job.spec->options.timeout : handler_->timeout;
    end.reason = Reason::timeout;
    why = timeout ? "it timed out after " + format_duration(*timeout) : "it timed out";
  }
  end.error = why.empty() || end.error.empty() ? why + end.error : why + ": " + end.error;
}

void Attempt::conclude(Context& context, RunEnd end, std::string result) {
  const Progress progress = context.progress();
  std::unique_lock lock{mutex_};
  // A straggling thread of the handler's gets a new one, which nobody reads.
  const std::unique_ptr<Output> output = std::move(output_);
  phase_.store(Phase::ending, std::memory_order_relaxed);
  lock.unlock();

  std::unique_ptr<model::Details> details;
  const auto detailed = [&]() -> model::Details& {
    if (!details)
      details = std::make_unique<model::Details>(output ? std::move(output->details) : model::Details{});
    return *details;
  };
  try {
    model::check_size("the result", result.size(), engine_.options.max_payload);
    if (output && output->files && end.reason == Reason::none) detailed().files = output->files->publish();
  } catch (const std::exception& error) {
    result.clear();
    if (end.reason == Reason::none) end = {.reason = Reason::invalid_result, .error = error.what()};
  }
  if (output && output->files && end.reason != Reason::none) output->files->discard();
  if (output && detailed().log)
    detailed().log = model::trimmed(std::move(*detailed().log), engine_.options.max_log);
  if (progress.done != 0 || progress.percent || !progress.last_item.empty())
    detailed().progress = for_storing(progress);
  if (!end.error.empty()) detailed().error = end.error = model::clean_text(end.error, model::max_error_bytes);

  model::History history = job_.history;
  if (output && output->checkpointed) history.crashes = history.strikes = 0;
  const bool failed = end.reason != Reason::none;
  const model::NextStep next = model::after_run(end, history, failed ? retry_policy() : model::RetryPolicy{},
                                                handler_->run_once, failed ? chance() : 0);
  ended_at_ = real_now();
  report_ = {.job = job_.job,
             .verdict = !failed && output && output->expanded ? Verdict::expanded : next.verdict,
             .state = next.state,
             .reason = end.reason,
             .history = next.history,
             .attempt = number(),
             .queued_at = job_.queued_at,
             .ran = ended_at_ - started_at_,
             .pause = next.pause,
             .result = std::move(result),
             .details = std::move(details)};
  finish();
}

void Attempt::begin_with(std::shared_ptr<Context> context) {
  context->set_job_link(this);
  const std::scoped_lock lock{mutex_};
  own_context_ = std::move(context);
  started_at_ = real_now();
  phase_ = Phase::running;
}

void Attempt::end_with(RunEnd end, std::string result) {
  account_for_stop(*own_context_, false, end);
  conclude(*own_context_, std::move(end), std::move(result));
}

bool Attempt::withdraw() {
  Phase expected = Phase::claimed;
  if (phase_.load(std::memory_order_relaxed) != expected ||
      !phase_.compare_exchange_strong(expected, Phase::ending))
    return false;
  std::unique_lock lock{mutex_};
  const AnyFuture task = task_;
  lock.unlock();
  const std::shared_ptr<Attempt> self = shared_from_this();
  if (task.valid()) task.cancel();
  give_back(Verdict::unstarted);
  return true;
}

void Attempt::give_back(Verdict verdict) {
  ended_at_ = real_now();
  report_ = {.job = job_.job, .verdict = verdict, .history = job_.history, .queued_at = job_.queued_at};
  if (job_.job.spec->role == JobRole::tracked) {
    // No other node can run it.
    const Reason asked = stop_reason_;
    report_.verdict = Verdict::ended;
    report_.reason = asked == Reason::none ? Reason::interrupted : asked;
    report_.state = report_.reason == Reason::stop_requested ? JobState::cancelled : JobState::failed;
  }
  finish();
}

void Attempt::finish() {
  phase_.store(Phase::done, std::memory_order_release);
  engine_.node.finished(shared_from_this());
}

bool Attempt::expect_stop(Reason reason) {
  Reason none = Reason::none;
  stop_reason_.compare_exchange_strong(none, reason);
  return withdraw();
}

void Attempt::request_stop(Reason reason) {
  if (expect_stop(reason)) return;
  const StopCause cause = reason == Reason::deadline      ? StopCause::deadline
                          : reason == Reason::interrupted ? StopCause::shutdown
                                                          : StopCause::cancel;
  std::unique_lock lock{mutex_};
  const AnyFuture task = task_;
  const std::shared_ptr<Context> context = own_context_;
  lock.unlock();
  if (context) context->request_stop(cause);
  if (task.valid()) task.request_stop(cause);
}

model::RetryPolicy Attempt::retry_policy() const {
  const JobOptions& options = job_.job.spec->options;
  model::RetryPolicy policy{options.max_attempts.value_or(handler_->max_attempts),
                            options.backoff.value_or(handler_->backoff)};
  if (!handler_->retry || options.max_attempts || options.backoff) return policy;
  policy.rule = [this](int failures, std::string_view error) -> std::optional<Duration> {
    try {
      return handler_->retry(failures, error);
    } catch (...) {
      engine_.runtime.log(LogLevel::error, "the retry rule of " + in_quotes(handler_->kind) +
                                               " threw: " + message_of(std::current_exception()));
      return std::nullopt;
    }
  };
  return policy;
}

model::OnCrash Attempt::on_crash() const {
  using model::OnCrash;
  // Tracked work never runs again, whatever is stored here.
  if (!handler_->run_once || job_.job.spec->role == JobRole::tracked) {
    return job_.suspect ? OnCrash::run_again_as_suspect : OnCrash::run_again;
  }
  return retries_after_crash_ ? OnCrash::use_attempt : OnCrash::fail;
}

model::Sample Attempt::start_sample(Instant now, bool real) const {
  return {.job = job_.job,
          .first = !started(),
          .history = job_.history,
          .pool = job_.pool,
          .on_crash = real ? on_crash() : model::OnCrash::run_again,
          .started_at = now};
}

std::optional<std::pair<model::Sample, Attempt::Stored>> Attempt::sample(Instant now, SteadyTime real,
                                                                         bool eager) const {
  if (phase_.load(std::memory_order_acquire) != Phase::running) return std::nullopt;
  static const Stored nothing;
  const Stored& last = stored ? *stored : nothing;
  if (!eager && last.started && real - last.at < 75ms) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  if (phase_ != Phase::running || (!own_context_ && !task_.valid())) return std::nullopt;
  Stored next{true, own_context_ ? own_context_->progress() : task_.progress(),
              output_ && output_->details.log ? output_->details.log->size : 0,
              output_ ? output_->reports : 0, real};
  const auto counted = [](const Stored& one) {
    const Progress& at = one.progress;
    return std::tie(one.started, one.log_size, one.reports, at.done, at.total, at.percent, at.last_item,
                    at.stalled, at.unresponsive);
  };
  const bool beat = next.progress.heartbeat != last.progress.heartbeat && (eager || real - last.at >= 1s);
  if (counted(next) == counted(last) && !beat) return std::nullopt;

  model::Sample sample =
      start_sample(std::min(now, std::max(job_.queued_at, now - (real - started_at_))), true);
  sample.progress = for_storing(next.progress);
  if (output_) sample.value = output_->details.value;
  if (next.log_size != last.log_size)
    sample.log = model::trimmed(*output_->details.log, engine_.options.max_log);
  return std::pair{std::move(sample), std::move(next)};
}

}  // namespace taskwell::node
