#pragma once

#include <taskwell/scheduler.hpp>

// The typed members of Scheduler, each a thin layer over one that takes JSON text.

namespace taskwell {
namespace detail {

/// Calls `step`, and marks what it throws as a fault of the payload.
template <class Step>
auto blame(Reason reason, const Step& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    throw BadPayload{reason, error.what()};
  }
}

/// Calls `body` and gives its result as JSON text.
template <class Result, class Body>
std::string encoded_result(const Body& body) {
  if constexpr (std::is_void_v<Result>) {
    body();
    return {};
  } else {
    const Result result = body();
    return blame(Reason::invalid_result, [&] { return encode(result); });
  }
}

}  // namespace detail

template <class Args, class Result, class F>
void Scheduler::handle(const Kind<Args, Result>& kind, F handler,
                       KindOptions<std::type_identity_t<Args>> options) {
  static_assert(std::is_invocable_r_v<Result, F&, Context&, Args>,
                "a handler takes (taskwell::Context&, Args) and returns the kind's Result");
  const auto read = [check = std::move(options.check)](std::string_view text) {
    return detail::blame(Reason::invalid_arguments, [&] {
      Args args = detail::decode<Args>(text);
      if (check) check(args);
      return args;
    });
  };
  detail::Handler erased{.kind = std::string{kind.name()},
                         .check = [read](std::string_view text) -> std::string {
                           [[maybe_unused]] const Args args = read(text);
                           if constexpr (std::is_constructible_v<Json, const Args&>) return Json(args).dump();
                           return {};
                         },
                         .retry = std::move(options.retry),
                         .pool = std::move(options.pool.text),
                         .priority = options.priority,
                         .timeout = options.timeout,
                         .max_attempts = options.max_attempts,
                         .backoff = options.backoff,
                         .run_once = options.run_once,
                         .description = std::move(options.description)};
  erased.run = [read, body = std::make_shared<F>(std::move(handler))](Context& ctx, std::string_view text) {
    return detail::encoded_result<Result>([&] { return std::invoke(*body, ctx, read(text)); });
  };
  if (options.ready) {
    erased.ready = [read, ready = std::move(options.ready)](std::string_view text) {
      return ready(read(text));
    };
  }
  if constexpr (std::is_constructible_v<Json, const Args&> && std::is_default_constructible_v<Args>) {
    erased.example = Json(options.example ? *options.example : Args{}).dump();
  }
  add_handler(std::move(erased));
}

template <class Args, class F>
void Scheduler::handle_workflow(const Kind<Args, void>& kind, F plan,
                                KindOptions<std::type_identity_t<Args>> options) {
  handle(
      kind,
      [plan = std::move(plan)](Context& ctx, Args&& args) mutable {
        const Workflow workflow = plan(std::move(args));
        ctx.job_link()->services().expand(workflow.steps());
      },
      std::move(options));
}

template <class Args, class Result>
Job<Result> Scheduler::enqueue(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args,
                               const JobOptions& options) {
  return job<Result>(add_jobs(kind.name(), {detail::encode(args)}, options).front());
}

template <class Args, class Result>
Job<Result> Scheduler::enqueue(OwnTransaction transaction, const Kind<Args, Result>& kind,
                               const std::type_identity_t<Args>& args, const JobOptions& options) {
  return job<Result>(add_jobs(kind.name(), {detail::encode(args)}, options, &transaction).front());
}

template <class Args, class Result>
std::vector<Job<Result>> Scheduler::enqueue_many(const Kind<Args, Result>& kind,
                                                 const std::vector<std::type_identity_t<Args>>& args,
                                                 const JobOptions& options) {
  std::vector<std::string> texts;
  texts.reserve(args.size());
  for (const Args& one : args) texts.push_back(detail::encode(one));
  std::vector<Job<Result>> jobs;
  jobs.reserve(args.size());
  for (const JobId id : add_jobs(kind.name(), std::move(texts), options)) jobs.push_back(job<Result>(id));
  return jobs;
}

template <class Args, class Result>
Future<Job<Result>> Scheduler::enqueue_async(const Kind<Args, Result>& kind,
                                             const std::type_identity_t<Args>& args,
                                             const JobOptions& options) {
  auto promise = std::make_shared<Promise<Job<Result>>>(runtime().default_pool());
  Future<Job<Result>> future = promise->future();
  add_job_async(kind.name(), detail::encode(args), options,
                [promise, engine = std::weak_ptr{engine_}](JobId id, const std::exception_ptr& error) {
                  if (error) {
                    promise->set_exception(error);
                  } else {
                    promise->set_value(Job<Result>{engine, id});
                  }
                });
  return future;
}

template <class F>
auto Scheduler::launch(const std::string& name, F work, const TrackOptions& options) {
  const auto call = [body = std::make_shared<F>(std::move(work))](Context& ctx) {
    if constexpr (std::is_invocable_v<F&, Context&>) {
      return (*body)(ctx);
    } else {
      return (*body)();
    }
  };
  using Result = std::invoke_result_t<decltype(call), Context&>;
  return job<Result>(launch_work(
      name, [call](Context& ctx) { return detail::encoded_result<Result>([&] { return call(ctx); }); },
      options));
}

template <class Task, class Params>
auto Scheduler::launch(const std::string& name, std::shared_ptr<Task> task, Params params,
                       const TrackOptions& options) {
  return launch(
      name,
      [task = std::move(task), params = std::move(params)](Context& ctx) mutable {
        return task->run(ctx, std::move(params), [&ctx](const auto& progress) { ctx.report(progress); });
      },
      options);
}

}  // namespace taskwell
