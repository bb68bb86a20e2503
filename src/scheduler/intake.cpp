#include "scheduler/intake.hpp"

#include "model/graph.hpp"
#include "model/limits.hpp"
#include "scheduler/engine.hpp"

namespace taskwell::node {

void Intake::check(const model::Spec& spec) {
  model::check_name("the kind", spec.kind);
  model::check(spec.options);
  if (!spec.options.pool.text.empty()) check_pool(spec.options.pool.text);
}

int Intake::priority_of(const model::Spec& spec) {
  if (spec.options.priority != 0 || spec.role != JobRole::job) return spec.options.priority;
  if (const HandlerPtr handler = engine_.catalog.handler(spec.kind)) return handler->priority;
  const std::scoped_lock lock{mutex_};
  const auto declared = kinds_.find(spec.kind);
  return declared == kinds_.end() ? 0 : declared->second;
}

bool Intake::gated(const model::Spec& spec) const {
  const HandlerPtr handler = engine_.catalog.handler(spec.kind);
  return handler && handler->ready && spec.role == JobRole::job;
}

model::SpecPtr Intake::spec(std::string_view kind, const JobOptions& options, JobRole role) {
  auto spec = std::make_shared<model::Spec>(model::Spec{std::string{kind}, role, options});
  check(*spec);
  spec->options.priority = priority_of(*spec);
  return spec;
}

model::NewJob Intake::job(model::SpecPtr spec, std::string args) const {
  model::check_size("the arguments", args.size(), engine_.options.max_payload);
  const bool waits = gated(*spec);
  return {std::move(spec), std::move(args), {}, waits};
}

std::vector<model::NewJob> Intake::jobs(const model::SpecPtr& spec, std::vector<std::string> args) const {
  model::check_batch(args.size());
  const bool waits = gated(*spec);
  std::vector<model::NewJob> jobs;
  jobs.reserve(args.size());
  for (std::string& text : args) {
    model::check_size("the arguments", text.size(), engine_.options.max_payload);
    jobs.push_back({spec, std::move(text), {}, waits});
  }
  return jobs;
}

std::vector<model::NewJob> Intake::steps(const std::vector<detail::Step>& steps, const JobOptions& workflow) {
  std::vector<model::NewJob> jobs = model::plan_workflow(steps);
  for (model::NewJob& job : jobs) {
    check(*job.spec);
    model::check_size("the arguments", job.args.size(), engine_.options.max_payload);
    job.gated = gated(*job.spec);
    if (workflow.priority == 0 && priority_of(*job.spec) != job.spec->options.priority)
      job.spec = spec(job.spec->kind, job.spec->options);
  }
  return jobs;
}

model::Event Intake::event(std::string_view name, std::string payload) const {
  model::check_name("the event", name);
  model::check_size("the event's payload", payload.size(), engine_.options.max_payload);
  return {std::string{name}, std::move(payload)};
}

void Intake::check_kind(std::string_view kind) {
  if (engine_.catalog.handler(kind)) return;
  model::check_name("the kind", kind);
  std::unique_lock lock{mutex_};
  if (kinds_.contains(kind) && real_now() - kinds_read_at_ < std::chrono::seconds{1}) return;
  lock.unlock();
  auto declared = engine_.read(store::declared_kinds);
  lock.lock();
  kinds_ = std::move(declared);
  kinds_read_at_ = real_now();
  if (kinds_.contains(kind)) return;
  std::vector<std::string> known;
  known.reserve(kinds_.size());
  for (const auto& [name, priority] : kinds_) known.push_back(name);
  for (const HandlerPtr& handler : engine_.catalog.handlers()) known.push_back(handler->kind);
  throw InvalidArgument{"unknown kind " + in_quotes(kind) + did_you_mean(kind, known)};
}

void Intake::check_pool(const std::string& pool) {
  std::unique_lock lock{mutex_};
  if (pools_.contains(pool)) return;
  lock.unlock();
  if (engine_.runtime.find_pool(pool)) return engine_.node.notice_pool(pool);
  std::vector<std::string> known = engine_.read(store::declared_pools);
  lock.lock();
  pools_.insert(known.begin(), known.end());
  if (pools_.contains(pool)) return;
  for (const PoolStats& local : engine_.runtime.pools()) known.push_back(local.name);
  throw InvalidArgument{"no pool " + in_quotes(pool) + " has been declared" + did_you_mean(pool, known)};
}

}  // namespace taskwell::node
