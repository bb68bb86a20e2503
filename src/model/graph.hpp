#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <taskwell/records/request.hpp>

#include "model/job.hpp"

// Dependencies, waiting and workflows.

namespace taskwell::model {

/// In order of how badly it holds a dependant back, so the worst edge decides. Stored.
enum class EdgeStatus { met, open, not_needed, broken };

/// The status of an edge whose prerequisite has ended.
[[nodiscard]] EdgeStatus edge_status(Needs needs, JobState state, Reason reason);

/// One need for a prerequisite that was named twice. Throws when no outcome meets both.
[[nodiscard]] Needs both_needs(Needs a, Needs b);

/// Sorts prerequisites and keeps each once. Throws when no outcome meets all that is asked of one.
template <class Key>
void merge_needs(std::vector<std::pair<Key, Needs>>& edges) {
  std::sort(edges.begin(), edges.end());
  std::size_t kept = 0;
  for (const auto& edge : edges) {
    if (kept > 0 && edges[kept - 1].first == edge.first) {
      edges[kept - 1].second = both_needs(edges[kept - 1].second, edge.second);
    } else {
      edges[kept++] = edge;
    }
  }
  edges.resize(kept);
}

/// The conditions of a waiting job, as they stand.
struct Conditions {
  EdgeStatus edges = EdgeStatus::met;
  std::optional<Instant> due;
  bool awaits_event = false;
  bool flag_unset = false;
  bool gated = false;
};

enum class WaitStep { stay, go, cancel };

[[nodiscard]] WaitStep review(const Conditions& conditions, Instant now);

/// How a workflow ends, from how many of its steps ended in each way.
using StepEnds = std::map<std::pair<JobState, Reason>, std::int64_t>;
[[nodiscard]] std::pair<JobState, Reason> workflow_end(const StepEnds& steps, bool overdue = false);

/// The jobs for a workflow's steps. Throws InvalidArgument for a repeated or unknown name, and for a
/// cycle, with its path.
[[nodiscard]] std::vector<NewJob> plan_workflow(const std::vector<detail::Step>& steps);

}  // namespace taskwell::model
