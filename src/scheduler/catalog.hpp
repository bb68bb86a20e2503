#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <taskwell/detail/job_services.hpp>
#include <taskwell/jobs/scheduler_options.hpp>
#include <taskwell/schedule.hpp>

#include "store/operations.hpp"

namespace taskwell::node {

using HandlerPtr = std::shared_ptr<const detail::Handler>;
using Middlewares = std::shared_ptr<const std::vector<Middleware>>;

/// What the application has told this scheduler: handlers, middleware, schedules and declared triggers.
/// Thread-safe.
class Catalog {
 public:
  void add(detail::Handler handler);
  void remove(std::string_view kind);
  /// Null when there is none.
  [[nodiscard]] HandlerPtr handler(std::string_view kind) const;
  [[nodiscard]] std::vector<HandlerPtr> handlers() const;

  void use(Middleware middleware);
  /// Null when there are none.
  [[nodiscard]] Middlewares middlewares() const;

  Schedule add_schedule(std::string_view name, ScheduleRegistry::Function next);
  [[nodiscard]] Schedule parse(std::string_view text, std::string zone) const;
  /// For text from the store, which is remembered.
  [[nodiscard]] Schedule parse_stored(const std::string& text);

  void declare_trigger(const std::string& name, bool declared);
  /// Its pools are left to the caller.
  [[nodiscard]] store::Declarations declarations(bool with_kinds) const;

  /// Rises whenever the declarations, or the schedules that can be read, change.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  void touch() { ++version_; }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, HandlerPtr, std::less<>> handlers_;
  Middlewares middlewares_;
  ScheduleRegistry registry_;
  std::unordered_map<std::string, Schedule> parsed_;
  std::set<std::string> triggers_;
  std::atomic<std::uint64_t> version_{1};
};

}  // namespace taskwell::node
