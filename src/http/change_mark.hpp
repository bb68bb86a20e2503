#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include <taskwell/records/overview.hpp>

namespace taskwell {
class Scheduler;
}

namespace taskwell::http {

/// A number that stays the same only while the dashboard has nothing new to show. The scheduler's hints
/// also come when nothing has changed, and would keep an idle page loading.
class ChangeMark {
 public:
  /// For a change that is known without looking. Thread-safe.
  void move() { ++moves_; }
  /// Reads the store only when the kinds' figures say nothing. For one thread.
  [[nodiscard]] std::uint64_t read(const Scheduler& jobs, const std::vector<KindInfo>& kinds);

 private:
  std::atomic<std::uint64_t> moves_ = 0;
  std::string figures_;
  std::size_t settings_hash_ = 0;
};

}  // namespace taskwell::http
