#pragma once

#include <filesystem>

#include <taskwell/taskwell.hpp>

namespace tw = taskwell;

/// `prime-calculator` and `prime-checker`: progress, and a job that reads another's result.
void handle_primes(tw::Scheduler& jobs, const tw::Pool& pool);

/// `count-files`: work of unknown size, with a deadline. It sees nothing outside `root`.
void handle_count_files(tw::Scheduler& jobs, const tw::Pool& pool, const std::filesystem::path& root);

/// Small kinds that show one feature each.
void handle_tour(tw::Scheduler& jobs);

/// Triggers and a few jobs of those kinds, so that every view of the dashboard has something in it.
void start_tour(tw::Scheduler& jobs);
