#pragma once

#include <string>
#include <vector>

#include <taskwell/records/overview.hpp>

namespace taskwell::http {

struct Measurements {
  std::vector<KindInfo> kinds{};
  std::vector<PoolInfo> pools{};
  std::vector<NodeInfo> nodes{};
  NodeMetrics node{};
  bool healthy = true;
};

/// Prometheus's text format.
[[nodiscard]] std::string to_prometheus(const Measurements& measured);

}  // namespace taskwell::http
