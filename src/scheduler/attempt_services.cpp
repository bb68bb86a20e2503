// What a handler can ask of its attempt.

#include "model/graph.hpp"
#include "model/limits.hpp"
#include "model/log_text.hpp"
#include "scheduler/attempt.hpp"
#include "scheduler/engine.hpp"

namespace taskwell {

detail::JobServices& JobAccess::services() const {
  if (link_ == nullptr) throw Error{"this Context does not belong to a job"};
  return link_->services();
}

JobId JobAccess::job_id() const { return services().id(); }
int JobAccess::attempt() const { return services().number(); }
const JobOrigin& JobAccess::origin() const { return services().origin(); }
void JobAccess::emit(std::string_view event) { services().emit(event, {}); }
std::filesystem::path JobAccess::output_file(std::string_view name) { return services().output_file(name); }

namespace node {

Attempt::Output& Attempt::output() const {
  if (!output_) output_ = std::make_unique<Output>();
  return *output_;
}

template <class Call>
auto Attempt::patiently(const Call& call) {
  while (true) {
    try {
      return call();
    } catch (const Unavailable&) {
      std::unique_lock lock{mutex_};
      const bool tracked = own_context_ != nullptr;
      const bool overdue = task_.valid() && task_.progress().overdue;
      lock.unlock();
      if (tracked || overdue) throw;
      if (stop_reason_ != Reason::none) throw Interrupted{"asked to stop while the store was down"};
    }
  }
}

void Attempt::log(std::string_view text) {
  const std::scoped_lock lock{mutex_};
  std::optional<model::LogText>& log = output().details.log;
  model::append_line(log ? *log : log.emplace(), text, engine_.options.max_log);
}

const JobOrigin& Attempt::origin() const {
  const std::scoped_lock lock{mutex_};
  std::optional<JobOrigin>& origin = output().origin;
  if (!origin) {
    origin = job_.job.spec->origin;
    if (origin->triggered_by.empty()) origin->triggered_by = job_.job.spec->options.triggered_by;
    if (!job_.event.name.empty()) origin->event = job_.event.name;
    origin->payload = job_.event.payload;
  }
  return *origin;
}

std::vector<std::string> Attempt::results_of(std::string_view kind) {
  return patiently([&] {
    return engine_.read([&](store::Transaction& tx) { return store::read_results(tx, job_.job.id, kind); });
  });
}

std::string Attempt::last_checkpoint() {
  const std::scoped_lock lock{mutex_};
  return job_.checkpoint;
}

void Attempt::checkpoint(std::string value) {
  model::check_size("the checkpoint", value.size(), engine_.options.max_payload);
  patiently([&] {
    engine_.write.write([&](store::Transaction& tx) {
      if (!engine_.node.holds(*this)) throw Interrupted{"this node has lost the job to another"};
      store::save_checkpoint(tx, job_.job.id, value);
    });
  });
  engine_.node.acquit(*this);
  const std::scoped_lock lock{mutex_};
  job_.checkpoint = std::move(value);
  output().checkpointed = true;
}

void Attempt::report(std::string value) {
  model::check_size("the progress value", value.size(), model::max_report_bytes);
  const std::scoped_lock lock{mutex_};
  output().details.value = std::move(value);
  ++output().reports;
}

void Attempt::add_child(std::string_view kind, std::string args, const ChildOptions& options) {
  const JobOptions full{.name = options.name,
                        .pool = options.pool,
                        .priority = options.priority,
                        .delay = options.delay,
                        .timeout = options.timeout,
                        .max_attempts = options.max_attempts};
  model::NewJob child = engine_.intake.job(engine_.intake.spec(kind, full), std::move(args));
  const std::scoped_lock lock{mutex_};
  model::check_batch(output().details.children.size() + 1);
  output().details.children.push_back(std::move(child));
}

void Attempt::expand(std::vector<detail::Step> steps) {
  std::vector<model::NewJob> jobs = engine_.intake.steps(steps, job_.job.spec->options);
  const std::scoped_lock lock{mutex_};
  output().details.children = std::move(jobs);
  output().expanded = true;
}

void Attempt::emit(std::string_view event, std::string payload) {
  model::Event checked = engine_.intake.event(event, std::move(payload));
  const std::scoped_lock lock{mutex_};
  if (output().details.events.size() == 10'000)
    throw LimitExceeded{"one attempt may emit at most 10,000 events"};
  output().details.events.push_back(std::move(checked));
}

std::filesystem::path Attempt::output_file(std::string_view name) {
  const std::scoped_lock lock{mutex_};
  std::optional<OutputFiles>& files = output().files;
  if (!files) {
    files.emplace(engine_.options.files, job_.job.id,
                  std::to_string(node) + '-' + std::to_string(job_.history.runs + 1));
  }
  return files->path_for(name);
}

}  // namespace node
}  // namespace taskwell
