#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include <taskwell/runtime.hpp>

#include "store/operations.hpp"

namespace taskwell::node {

/// The jobs that this node holds for one pool, and how fast it gets through them.
struct PoolLoad {
  int held = 0;
  /// How many of them have each priority.
  std::map<int, int> priorities;
  /// Of those, how many the transaction under way reports, and how many of these ran.
  int leaving = 0;
  int leaving_ran = 0;
  /// Jobs finished in about the last 20 ms, as of `measured_at`.
  double recent = 0;
  SteadyTime measured_at;
  /// Bytes of arguments, in the last claim.
  std::size_t job_size = 0;
  /// A job has been waiting for a slot for a while, or the pool refused one.
  SteadyTime stuck_until;

  void add(int priority);
  void remove(int priority);
  /// Counts jobs that ran.
  void measure(int finished, SteadyTime now);
  /// Free slots plus what finishes in about 20 ms, so that slow jobs are never hoarded.
  [[nodiscard]] store::Room room(int slots, SteadyTime now) const;
};

/// The runtime's pools as jobs use them. Not thread-safe.
class PoolLoads {
 public:
  explicit PoolLoads(Runtime& runtime) : runtime_(runtime) {}

  PoolLoad& operator[](const std::string& pool) { return loads_[pool]; }
  auto begin() { return loads_.begin(); }
  auto end() { return loads_.end(); }

  /// How many jobs could run in the pool at once: 0 while it is paused, closed or not declared here.
  [[nodiscard]] int slots(const std::string& pool) const;
  /// Resizes the runtime's pools as the store says, and back when it no longer does.
  void apply(std::span<const model::PoolSettings> settings);
  /// The application's pools with their own limits.
  [[nodiscard]] std::vector<PoolInfo> declared() const;

 private:
  Runtime& runtime_;
  std::map<std::string, PoolLoad> loads_;
  /// For each pool that was resized, the limit that it had.
  std::map<std::string, std::size_t> own_limits_;
};

}  // namespace taskwell::node
