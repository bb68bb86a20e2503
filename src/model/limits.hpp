#pragma once

#include <cstddef>
#include <string_view>

#include <taskwell/records/trigger.hpp>

// The stated limits. Each check throws InvalidArgument, or LimitExceeded, with the cause.

namespace taskwell::model {

inline constexpr std::size_t max_name_bytes = 255;
inline constexpr std::size_t max_error_bytes = 8192;
inline constexpr std::size_t max_item_bytes = 1024;
inline constexpr std::size_t max_report_bytes = 65536;
inline constexpr std::size_t max_batch = 1'000'000;
/// A call on a workflow is one transaction, which must end well within other callers' patience.
inline constexpr std::size_t max_steps = 120'000;
/// Of one job, the last runs whose records and logs are kept.
inline constexpr int max_runs_kept = 100;
inline constexpr int max_nesting = 100;
inline constexpr int max_page = 1000;

/// `what` names the thing checked, such as "the kind".
void check_text(std::string_view what, std::string_view text, std::size_t bytes = max_name_bytes);
/// Like `check_text`, and not empty.
void check_name(std::string_view what, std::string_view name);
void check_size(std::string_view what, std::size_t bytes, std::size_t limit);
void check_batch(std::size_t jobs);
void check_range(std::string_view what, std::int64_t value, std::int64_t least, std::int64_t most);
void check_positive(std::string_view what, std::optional<Duration> span);

void check(const Backoff& backoff);
void check(const JobOptions& options);
void check(const TriggerOptions& options);

}  // namespace taskwell::model
