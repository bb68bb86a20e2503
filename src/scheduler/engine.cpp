#include "scheduler/engine.hpp"

#include "model/limits.hpp"

namespace taskwell::detail {
namespace {

using namespace std::chrono_literals;

SchedulerOptions completed(SchedulerOptions options, const store::Database& database) {
  if (options.files.empty()) options.files = database.default_files();
  if (!options.files.empty()) options.files = std::filesystem::absolute(options.files);
  if (options.version.empty()) options.version = TASKWELL_VERSION;
  return options;
}

}  // namespace

Engine::Engine(Runtime& own_runtime, std::unique_ptr<store::Database> opened, const SchedulerOptions& given)
    : runtime(own_runtime),
      clock(runtime.clock()),
      database(std::move(opened)),
      options(completed(given, *database)),
      callbacks(runtime.pool("taskwell.callbacks", {.limit = 256})),
      continuations(runtime.default_pool()),
      problems([this](LogLevel level, std::string_view text) { runtime.log(level, text); },
               2 * options.store_timeout + 5s),
      read(*database, options.store_timeout),
      notifier(read, callbacks),
      write(*database, node, problems, options.store_timeout) {}

Engine::~Engine() = default;

void Engine::listen() {
  const std::scoped_lock lock{watch_mutex_};
  if (watching_) return;
  watch_ = database->watch([this](store::Hint hint) {
    if (hint == store::Hint::work) node.nudge();
    notifier.hinted();
  });
  watching_ = true;
}

std::size_t Engine::cancel(const model::Ids& ids) {
  // A job that this node has claimed and not started goes back first, to be cancelled in the same commit.
  const std::size_t count = write([&](store::Transaction& tx) {
    node.give_back(tx, ids);
    return store::stop_jobs(tx, ids, Reason::stop_requested).size();
  });
  node.deliver_stops();
  return count;
}

void Engine::require(JobId id) {
  read([id](store::Transaction& tx) {
    if (store::read_summaries(tx, {id.value()}).empty()) store::throw_missing(tx, id.value());
    return true;
  });
}

std::optional<JobInfo> Engine::find(JobId id) {
  std::optional<JobInfo> job = read([id](store::Transaction& tx) { return store::read_job(tx, id.value()); });
  if (job) {
    for (OutputFile& file : job->files) file.path = options.files / file.path;
  }
  return job;
}

void Engine::run_until_idle() {
  std::uint64_t seen = 0;
  do {
    runtime.wait_settled();
    seen = node.changes();
    lease.tend();
    keeper.catch_up();
    node.cycle(true);
    if (node.changes() != seen) continue;
    notifier.catch_up();
    runtime.wait_settled();
    node.cycle(true);
  } while (node.changes() != seen);
}

void Engine::close() {
  node.close();
  read.close();
  keeper.close();
  lease.close();
  {
    const std::scoped_lock lock{watch_mutex_};
    watching_ = true;
    watch_.reset();
  }
  notifier.close();
}

}  // namespace taskwell::detail
