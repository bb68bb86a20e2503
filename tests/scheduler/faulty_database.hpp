#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace taskwell::store {
class Database;
}

namespace taskwell::test {

/// Switches that make a real store misbehave. It must outlive the node that it is given to.
struct Faults {
  using Database = std::unique_ptr<store::Database>;

  /// For `Node` and `SchedulerTest::reopen`.
  [[nodiscard]] std::function<Database(Database)> wrap();

  /// Every call fails.
  std::atomic<bool> down{false};
  /// When above 0, it falls with each call, and the call that takes it to 0 fails.
  std::atomic<std::int64_t> fail_call{0};
  /// The same for commits of changes. That commit ends in doubt, having happened if `doubted_commit_happens`.
  std::atomic<std::int64_t> doubt_commit{0};
  std::atomic<bool> doubted_commit_happens{true};
  /// No word of other processes' commits arrives.
  std::atomic<bool> drop_hints{false};
  /// Only leases show which nodes live, as between machines. Set it before the node is made.
  bool remote = false;

  /// Commits of changes, other than heartbeats.
  std::atomic<std::int64_t> commits{0};
};

}  // namespace taskwell::test
