#pragma once

#include <memory>
#include <mutex>

#include <taskwell/runtime.hpp>

#include "scheduler/catalog.hpp"
#include "scheduler/intake.hpp"
#include "scheduler/keeper.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/node.hpp"
#include "scheduler/notifier.hpp"
#include "scheduler/reader.hpp"
#include "scheduler/writer.hpp"

namespace taskwell {
class Scheduler;
}

namespace taskwell::detail {

/// The parts behind one Scheduler. Handles may keep it in memory after `close`, which is the last time that
/// it touches the runtime.
class Engine {
 public:
  Engine(Runtime& runtime, std::unique_ptr<store::Database> database, const SchedulerOptions& options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] static Engine& of(const Scheduler& scheduler);
  [[nodiscard]] static bool is_json(std::string_view text);

  /// Starts listening for other processes' commits.
  void listen();
  /// Asks jobs to stop, and returns how many had not ended.
  std::size_t cancel(const model::Ids& ids);
  /// Throws NotFound or Gone for a job that is not there.
  void require(JobId id);
  [[nodiscard]] std::optional<JobInfo> find(JobId id);
  /// Returns when nothing can move unless the clock does.
  void run_until_idle();
  void close();

  Runtime& runtime;
  const std::shared_ptr<Clock> clock;
  const std::unique_ptr<store::Database> database;
  const SchedulerOptions options;
  /// Runs observers and stop callbacks, so that neither can hold up the scheduler.
  const Pool callbacks;
  /// Runs what follows a job's result.
  const Pool continuations;
  node::Problems problems;
  node::Catalog catalog;
  node::Intake intake{*this};
  node::Reader read;
  node::Notifier notifier;
  node::Node node{*this};
  node::Writer write;
  node::Lease lease{*this};
  node::Keeper keeper{*this};

 private:
  std::mutex watch_mutex_;
  bool watching_ = false;
  Subscription watch_;
};

}  // namespace taskwell::detail
