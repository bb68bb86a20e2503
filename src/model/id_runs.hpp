#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/job.hpp"

namespace taskwell::model {

/// Consecutive ids, both ends included. Jobs enqueued together stay together, so a set is a few runs.
struct Run {
  Id first = 0;
  Id last = 0;
  [[nodiscard]] std::int64_t size() const { return last - first + 1; }
};

[[nodiscard]] std::vector<Run> runs_of(Ids ids);

/// A set of ids as text, such as "1-40,52", and back in ascending order.
[[nodiscard]] std::string write_ids(Ids ids);
[[nodiscard]] Ids read_ids(std::string_view text);

/// The same for a list whose order and repeats matter.
[[nodiscard]] std::string write_id_list(const Ids& ids);

}  // namespace taskwell::model
