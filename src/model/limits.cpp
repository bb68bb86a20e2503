#include "model/limits.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "model/graph.hpp"
#include "model/stored_text.hpp"

namespace taskwell::model {
namespace {
constexpr std::int64_t most_int = std::numeric_limits<int>::max();
}

void check_text(std::string_view what, std::string_view text, std::size_t bytes) {
  if (text.empty()) return;
  check_size(what, text.size(), bytes);
  if (std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; })) {
    throw InvalidArgument{
        fmt::format("{} {} has a control character", what, in_quotes(clean_text(text, bytes)))};
  }
  if (clean_text(text, bytes) != text) {
    throw InvalidArgument{fmt::format("{} {} is not valid UTF-8", what, in_quotes(clean_text(text, bytes)))};
  }
}

void check_name(std::string_view what, std::string_view name) {
  if (name.empty()) throw InvalidArgument{fmt::format("{} is empty", what)};
  check_text(what, name);
}

void check_size(std::string_view what, std::size_t bytes, std::size_t limit) {
  if (bytes > limit)
    throw LimitExceeded{fmt::format("{}: {} bytes is over the limit of {}", what, bytes, limit)};
}

void check_batch(std::size_t jobs) {
  if (jobs > max_batch) {
    throw LimitExceeded{fmt::format("a batch of {} jobs is over the limit of {}", jobs, max_batch)};
  }
}

void check_range(std::string_view what, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least)
    throw InvalidArgument{fmt::format("{} is {}, and must be at least {}", what, value, least)};
  if (value > most) throw InvalidArgument{fmt::format("{} is {}, and must be at most {}", what, value, most)};
}

void check_positive(std::string_view what, std::optional<Duration> span) {
  if (span && *span <= Duration::zero()) {
    throw InvalidArgument{fmt::format("{} is {}, and must be longer than 0s", what, format_duration(*span))};
  }
}

void check(const Backoff& backoff) {
  if (backoff.first < Duration::zero() || backoff.cap < Duration::zero()) {
    throw InvalidArgument{"the backoff's pauses must not be negative"};
  }
  if (!(backoff.factor >= 1 && backoff.factor <= 1000)) {
    throw InvalidArgument{"the backoff's factor must be from 1 to 1000"};
  }
  if (!(backoff.jitter >= 0 && backoff.jitter <= 1)) {
    throw InvalidArgument{"the backoff's jitter must be from 0 to 1"};
  }
}

void check(const JobOptions& options) {
  check_text("the name", options.name);
  check_text("the pool", options.pool.text);
  check_text("the event", options.event);
  check_text("the flag", options.flag);
  check_text("fire_on", options.fire_on);
  check_text("the unique key", options.unique_key);
  check_text("the concurrency key", options.concurrency_key);
  check_text("the owner", options.owner);
  check_text("triggered_by", options.triggered_by);
  check_batch(options.after.size());
  std::vector<std::pair<JobId, Needs>> edges;
  edges.reserve(options.after.size());
  for (const Prerequisite& before : options.after) edges.emplace_back(before.job, before.needs);
  merge_needs(edges);
  check_positive("the timeout", options.timeout);
  check_range("max_attempts", options.max_attempts.value_or(1), 1, most_int);
  check_range("the concurrency limit", options.concurrency_limit, 1, most_int);
  if (options.backoff) check(*options.backoff);
  if (!options.fire_on.empty() && !options.at && options.delay <= Duration::zero()) {
    throw InvalidArgument{
        R"("fire_on" starts a job ahead of its time, so it needs "at" or "delay"; to wait for an event, use "event")"};
  }
}

void check(const TriggerOptions& options) {
  check(options.job);
  for (const std::string& event : options.on_event) check_name("the event", event);
  for (const auto* kinds : {&options.on_success, &options.on_failure, &options.on_end}) {
    for (const std::string& kind : *kinds) check_name("the kind", kind);
  }
  check_positive("the pause after the previous run", options.after_previous);
  check_positive("max_lateness", options.max_lateness);
  check_range("catch_up", options.catch_up, 1, 1000);
  check_range("max_unfinished", options.max_unfinished, 1, static_cast<std::int64_t>(max_batch));
}

}  // namespace taskwell::model
