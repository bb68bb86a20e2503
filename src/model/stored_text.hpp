#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <taskwell/records/trigger.hpp>

#include "model/job.hpp"

// The JSON forms in which records are stored. They are part of the store's format: a member may be added,
// but none may change its meaning. Times and durations are nanoseconds.

namespace taskwell::model {

/// `text` as valid UTF-8 without NUL, cut to about `bytes`. Bad bytes become U+FFFD.
[[nodiscard]] std::string clean_text(std::string_view text, std::size_t bytes);

/// The members of a spec that have no column of their own. Empty when all have their defaults.
[[nodiscard]] std::string write_spec(const Spec& spec);
void read_spec(std::string_view text, Spec& spec);

[[nodiscard]] std::string write_progress(const Progress& progress);
[[nodiscard]] Progress read_progress(std::string_view text);

[[nodiscard]] std::string write_files(const std::vector<OutputFile>& files);
[[nodiscard]] std::vector<OutputFile> read_files(std::string_view text);

/// Everything but the schedule.
[[nodiscard]] std::string write_trigger_options(const TriggerOptions& options);
[[nodiscard]] TriggerOptions read_trigger_options(std::string_view text);

}  // namespace taskwell::model
