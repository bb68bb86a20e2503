#include <taskwell/runtime.hpp>

#include <algorithm>

#include <taskwell/text.hpp>

#include "runtime/core.hpp"

namespace taskwell {

using detail::Core;
using detail::Dispatcher;
using detail::PoolTree;

namespace {

void wait_until_quiet(Core& core, Dispatcher::Quiet kind) {
  if (core.own_worker() != nullptr) throw Conflict{"a task cannot wait until its own runtime is idle"};
  core.dispatcher().wait_until_quiet(kind);
}

}  // namespace

Runtime::Runtime(RuntimeOptions options)
    : core_(std::make_shared<Core>(std::move(options))), default_(core_->open()) {}

Runtime::~Runtime() { core_->destroy(); }

Pool Runtime::pool(std::string_view name, PoolOptions options) {
  return Pool{core_->declare(name, std::move(options))};
}

Pool Runtime::pool(std::string_view name) const {
  if (auto found = find_pool(name)) return std::move(*found);
  std::vector<std::string> known;
  for (PoolStats& stats : pools()) known.push_back(std::move(stats.name));
  throw NotFound{"no pool is named " + in_quotes(name) + did_you_mean(name, known)};
}

std::optional<Pool> Runtime::find_pool(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  Pool found{core_->dispatcher().inspect(
      [&](const PoolTree& tree, const auto&) { return detail::PoolRef{tree.find(name)}; })};
  return found ? std::optional{std::move(found)} : std::nullopt;
}

std::vector<PoolStats> Runtime::pools() const {
  return core_->dispatcher().inspect([](const PoolTree& tree, const auto& workers) {
    std::vector<PoolStats> all;
    for (const auto& [name, pool] : tree.pools()) {
      if (!name.empty()) all.push_back(Core::stats(*pool, workers));
    }
    return all;
  });
}

std::vector<TaskInfo> Runtime::tasks() const {
  std::vector<TaskInfo> all;
  for (const detail::NodeRef& node : core_->named().list()) {
    if (TaskInfo task = Core::describe(*node); !task.progress.ended()) all.push_back(std::move(task));
  }
  std::sort(all.begin(), all.end(), [](const TaskInfo& a, const TaskInfo& b) { return a.id < b.id; });
  return all;
}

void Runtime::wait_idle() { wait_until_quiet(*core_, Dispatcher::Quiet::idle); }
void Runtime::wait_settled() { wait_until_quiet(*core_, Dispatcher::Quiet::settled); }
std::optional<SteadyTime> Runtime::next_due() const { return core_->timers().next_due(); }

std::vector<TaskInfo> Runtime::shutdown(Duration deadline, Closing how) {
  return core_->shutdown(deadline, how);
}

const std::shared_ptr<Clock>& Runtime::clock() const noexcept { return core_->options().clock; }
void Runtime::log(LogLevel level, std::string_view message) const noexcept { core_->log(level, message); }

}  // namespace taskwell
