#include <algorithm>
#include <charconv>

#include <taskwell/error.hpp>
#include <taskwell/records/overview.hpp>
#include <taskwell/records/trigger.hpp>
#include <taskwell/text.hpp>

namespace taskwell {
namespace {

constexpr std::array state_names{"waiting", "queued", "running", "succeeded", "failed", "cancelled"};
constexpr std::array reason_names{
    "none",     "error",       "timeout", "deadline",          "stop_requested", "prerequisite", "not_needed",
    "replaced", "interrupted", "parked",  "invalid_arguments", "invalid_result", "step_failed",  "snoozed"};
constexpr std::array needs_names{"success", "failure", "any_end"};
constexpr std::array role_names{"job", "workflow", "tracked"};
constexpr std::array missed_names{"run_once", "skip", "catch_up"};
constexpr std::array overlap_names{"skip", "allow", "queue_one", "cancel_previous"};
constexpr std::array firing_names{"ran", "missed", "overlapped", "paused"};

constexpr std::array count_members{&Counts::waiting,   &Counts::queued, &Counts::running,
                                   &Counts::succeeded, &Counts::failed, &Counts::cancelled};

template <class Enum, class Table>
auto entry(const Table& table, Enum value) {
  return table.at(static_cast<std::size_t>(value));
}

template <class Enum, class Names>
Enum parse_name(std::string_view text, const Names& names, const std::string& what) {
  std::string wanted = lower(trim(text));
  std::replace_if(
      wanted.begin(), wanted.end(), [](char letter) { return letter == '-' || letter == ' '; }, '_');
  std::string choices;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (wanted == names[index]) return static_cast<Enum>(index);
    choices += index == 0 ? "" : index + 1 == names.size() ? " or " : ", ";
    choices += names[index];
  }
  throw InvalidArgument{"unknown " + what + " " + in_quotes(text) + " (use " + choices + ")" +
                        did_you_mean(wanted, {names.begin(), names.end()})};
}

}  // namespace

std::optional<JobId> JobId::parse(std::string_view text) {
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || stop != text.end() || value <= 0 || text.front() == '0') return std::nullopt;
  return JobId{value};
}

std::string_view to_string(JobState state) { return entry(state_names, state); }
std::string_view to_string(Reason reason) { return entry(reason_names, reason); }
std::string_view to_string(Needs needs) { return entry(needs_names, needs); }
std::string_view to_string(JobRole role) { return entry(role_names, role); }
std::string_view to_string(Missed missed) { return entry(missed_names, missed); }
std::string_view to_string(Overlap overlap) { return entry(overlap_names, overlap); }
std::string_view to_string(FiringOutcome outcome) { return entry(firing_names, outcome); }

JobState parse_job_state(std::string_view text) { return parse_name<JobState>(text, state_names, "state"); }
Needs parse_needs(std::string_view text) { return parse_name<Needs>(text, needs_names, "condition"); }
Missed parse_missed(std::string_view text) {
  return parse_name<Missed>(text, missed_names, "missed-run policy");
}
Overlap parse_overlap(std::string_view text) {
  return parse_name<Overlap>(text, overlap_names, "overlap policy");
}

std::int64_t& Counts::operator[](JobState state) { return this->*entry(count_members, state); }
std::int64_t Counts::operator[](JobState state) const { return this->*entry(count_members, state); }

void Histogram::add(Duration value) {
  const double seconds = std::max(0.0, std::chrono::duration<double>{value}.count());
  ++counts.at(
      static_cast<std::size_t>(std::lower_bound(bounds.begin(), bounds.end(), seconds) - bounds.begin()));
  sum += seconds;
}

}  // namespace taskwell
