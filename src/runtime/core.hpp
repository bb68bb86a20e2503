#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include <taskwell/runtime.hpp>

#include "runtime/dispatcher.hpp"
#include "runtime/timers.hpp"

namespace taskwell::detail {

/// The state behind a Runtime. Pools keep it alive, so a handle that outlives the Runtime finds a core
/// that has no threads and refuses work.
class Core : public std::enable_shared_from_this<Core> {
 public:
  explicit Core(RuntimeOptions options);

  /// Makes the built-in pools, and returns the default one.
  [[nodiscard]] PoolRef open();
  /// See `~Runtime`.
  void destroy() noexcept;
  std::vector<TaskInfo> shutdown(Duration deadline, Closing how);

  [[nodiscard]] PoolRef declare(std::string_view name, PoolOptions options);
  Future<void> close(PoolCore& pool, Closing how);
  /// Removes a closing pool, and then its ancestors, if they have nothing left to do.
  void retire_if_drained(PoolCore& pool) noexcept;
  [[nodiscard]] static PoolStats stats(PoolCore& pool, const std::list<Worker>& workers);

  void add_named(Node& node);
  [[nodiscard]] static TaskInfo describe(Node& node);

  void log(LogLevel level, std::string_view message) noexcept;
  void report(const PoolCore& pool, const std::exception_ptr& error, std::string_view task) noexcept;

  /// The calling thread, if it is one of this runtime's workers.
  [[nodiscard]] Worker* own_worker() const noexcept {
    Worker* const worker = thread_cache.worker;
    return worker != nullptr && &worker->dispatcher == &dispatcher_ ? worker : nullptr;
  }

  [[nodiscard]] const RuntimeOptions& options() const noexcept { return options_; }
  [[nodiscard]] Clock& clock() const noexcept { return *options_.clock; }
  [[nodiscard]] Dispatcher& dispatcher() noexcept { return dispatcher_; }
  [[nodiscard]] Timers& timers() noexcept { return timers_; }
  [[nodiscard]] Roster<&Extra::place_among_named>& named() noexcept { return named_; }
  /// The unlisted pool without a limit, for observers, hooks and the runtime's own timers.
  [[nodiscard]] PoolCore& service() const noexcept { return *service_; }

 private:
  [[nodiscard]] std::vector<PoolRef> public_pools();
  void cancel_work(const std::vector<PoolRef>& pools, StopCause cause);
  [[nodiscard]] std::vector<NodeRef> running_tracked();
  [[nodiscard]] std::vector<TaskInfo> stragglers();

  RuntimeOptions options_;
  /// Taken out of the options, and dropped with the Runtime. Guarded by the dispatcher's mutex.
  std::shared_ptr<const LogSink> sink_;
  std::shared_ptr<const ErrorHandler> on_error_;
  bool shut_down_ = false;
  bool destroyed_ = false;
  unsigned pools_made_ = 0;

  Dispatcher dispatcher_{*this};
  Timers timers_{*this};
  Roster<&Extra::place_among_named> named_;
  std::atomic<std::uint64_t> last_id_{0};
  /// Every other pool holds a reference to it.
  PoolCore* service_ = nullptr;
};

/// Gives an exception that nobody will see to the handler of `pool`, or with no pool to standard error.
void report_unobserved(const PoolCore* pool, const std::exception_ptr& error, std::string_view task) noexcept;

}  // namespace taskwell::detail
