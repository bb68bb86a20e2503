#include "http/waits.hpp"

#include <algorithm>

#include <taskwell/scheduler.hpp>

namespace taskwell::http {
namespace {

std::chrono::seconds preferred_wait(const Request& request) {
  const auto seconds = parse_count(parameter(request.header("Prefer"), ',', "wait"));
  return std::chrono::seconds{std::min<std::int64_t>(seconds.value_or(0), 30)};
}

}  // namespace

Answer Waits::answer(Call& call, JobId id, const Describe& describe) {
  Sample first = describe(call);
  const std::chrono::seconds wait = preferred_wait(call.request);
  if (first.ended || wait.count() == 0) return std::move(first.response);

  std::unique_lock lock{mutex_};
  const std::uint64_t key = ++last_key_;
  lock.unlock();
  // The observer may fire before its entry exists; it then finds this flag instead.
  const auto ended = std::make_shared<std::atomic<bool>>(false);
  Subscription observer = call.jobs.observe(id, [this, key, ended](const JobSummary& job) {
    if (has_ended(job.state) && !ended->exchange(true)) pool_.post([this, key] { release(key); });
  });

  lock.lock();
  if (closed_) {
    lock.unlock();
    return std::move(first.response);
  }
  held_.emplace(key,
                Held{call.shared_from_this(), describe, std::move(first.response), std::move(observer),
                     pool_.submit([this, key] { release(key); }, {.delay = *ended ? Duration{} : wait})});
  return std::nullopt;
}

void Waits::release(std::uint64_t key) {
  std::unique_lock lock{mutex_};
  const auto entry = held_.extract(key);
  lock.unlock();
  if (!entry) return;
  Held& held = entry.mapped();
  held.timer.cancel();
  try {
    held.first = held.describe(*held.call).response;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first answer was true, and serves.
  }
  held.call->reply(std::move(held.first));
}

void Waits::close() {
  std::unique_lock lock{mutex_};
  closed_ = true;
  std::map<std::uint64_t, Held> all = std::exchange(held_, {});
  lock.unlock();
  for (auto& [key, held] : all) {
    held.timer.cancel();
    held.call->reply(std::move(held.first));
  }
}

}  // namespace taskwell::http
