#include "model/id_runs.hpp"

#include <algorithm>
#include <charconv>

namespace taskwell::model {
namespace {

std::vector<Run> runs_in_order(const Ids& ids) {
  std::vector<Run> runs;
  for (const Id id : ids) {
    if (!runs.empty() && runs.back().last + 1 == id) {
      runs.back().last = id;
    } else {
      runs.push_back({id, id});
    }
  }
  return runs;
}

std::string write_runs(const std::vector<Run>& runs) {
  std::string text;
  for (const Run& run : runs) {
    if (!text.empty()) text += ',';
    text += std::to_string(run.first);
    if (run.size() > 1) text.append("-").append(std::to_string(run.last));
  }
  return text;
}

}  // namespace

std::vector<Run> runs_of(Ids ids) {
  if (!std::is_sorted(ids.begin(), ids.end())) std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return runs_in_order(ids);
}

std::string write_ids(Ids ids) { return write_runs(runs_of(std::move(ids))); }

std::string write_id_list(const Ids& ids) { return write_runs(runs_in_order(ids)); }

Ids read_ids(std::string_view text) {
  Ids ids;
  const char* const end = text.data() + text.size();
  for (const char* place = text.data(); place < end; ++place) {
    Run run;
    place = std::from_chars(place, end, run.first).ptr;
    run.last = run.first;
    if (place < end && *place == '-') place = std::from_chars(place + 1, end, run.last).ptr;
    for (Id id = run.first; id <= run.last; ++id) ids.push_back(id);
    if (place == end) break;
  }
  return ids;
}

}  // namespace taskwell::model
