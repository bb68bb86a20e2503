#include "scheduler/notifier.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include <taskwell/jobs/failure.hpp>

#include "scheduler/problems.hpp"

namespace taskwell::node {
namespace {

using namespace std::chrono_literals;
using model::Id;

constexpr std::size_t most_changes_kept = 100'000;
constexpr std::size_t outcomes_at_once = 1000;

auto visible(const JobSummary& job) {
  const Progress& progress = job.progress;
  return std::tie(job.state, job.attempt, job.stopping, job.waiting_for, job.finished_at, progress.done,
                  progress.total, progress.percent, progress.last_item, progress.heartbeat, progress.stalled,
                  progress.unresponsive);
}

std::exception_ptr error_of(const store::Outcome& outcome) {
  if (outcome.state == JobState::succeeded) return nullptr;
  if (outcome.state == JobState::failed) {
    return std::make_exception_ptr(JobFailed{JobId{outcome.id}, outcome.reason, outcome.error});
  }
  return std::make_exception_ptr(
      Cancelled{fmt::format("job {} was cancelled: {}", outcome.id,
                            outcome.error.empty() ? to_string(outcome.reason) : outcome.error)});
}

}  // namespace

void Notifier::start() {
  if (closed_) throw Unavailable{"the scheduler has been destroyed"};
  if (!thread_.joinable()) thread_ = std::thread{[this] { loop(); }};
}

void Notifier::on_result(Id id, detail::ResultListener listener) {
  {
    const std::scoped_lock lock{mutex_};
    start();
    waiters_.emplace(id, std::move(listener));
  }
  try {
    resolve({id});
  } catch (const Unavailable&) {
    hinted();
  }
}

template <class Entry, class T>
Subscription Notifier::subscribe(std::list<Entry>& list, Entry entry, std::shared_ptr<Mailbox<T>> mailbox) {
  {
    const std::scoped_lock lock{mutex_};
    start();
  }
  const std::scoped_lock lock{audience_->mutex};
  const auto place = list.insert(list.end(), std::move(entry));
  wants_changes_ = !audience_->followers.empty();
  return Subscription{[audience = audience_, &list, place, mailbox = std::move(mailbox)] {
    mailbox->close();
    const std::scoped_lock inner{audience->mutex};
    list.erase(place);
  }};
}

Subscription Notifier::observe(Id id, std::function<void(const JobSummary&)> observer) {
  const JobSummary first = read_([id](store::Transaction& tx) {
    const std::vector<JobSummary> found = store::read_summaries(tx, {id});
    if (found.empty()) store::throw_missing(tx, id);
    return found.front();
  });
  const auto mailbox = std::make_shared<Mailbox<JobSummary>>(pool_, 16, std::move(observer));
  mailbox->send(first);
  Subscription subscription = subscribe(audience_->watchers, Watcher{id, mailbox, first}, mailbox);
  // It may have changed between the first reading and the subscription.
  committed({.hint = store::Hint::changed});
  return subscription;
}

Subscription Notifier::observe(std::function<void(const JobChange&)> observer) {
  const auto mailbox = std::make_shared<Mailbox<JobChange>>(pool_, most_changes_kept, std::move(observer));
  return subscribe(audience_->followers, mailbox, mailbox);
}

Subscription Notifier::on_change(std::function<void()> observer) {
  const auto mailbox = std::make_shared<Mailbox<std::monostate>>(
      pool_, 1, [call = std::move(observer)](std::monostate /*nothing*/) { call(); });
  return subscribe(audience_->listeners, mailbox, mailbox);
}

void Notifier::committed(const store::Effects& effects) {
  if (!effects.changes.empty()) {
    const std::scoped_lock lock{audience_->mutex};
    wants_changes_ = !audience_->followers.empty();
    for (const auto& follower : audience_->followers) {
      for (const JobChange& change : effects.changes) follower->send(change);
    }
  }
  if (effects.hint == store::Hint::none) return;
  const std::scoped_lock lock{mutex_};
  if (!thread_.joinable()) return;
  if (!waiters_.empty()) {
    std::copy_if(effects.settled.begin(), effects.settled.end(), std::back_inserter(settled_),
                 [&](Id id) { return waiters_.contains(id); });
  }
  if (!std::exchange(changed_, true) || !settled_.empty()) waker_.wake();
}

void Notifier::hinted() {
  const std::scoped_lock lock{mutex_};
  changed_ = true;
  if (!std::exchange(hinted_, true)) waker_.wake();
}

void Notifier::loop() {
  // Looking at every waiter or watcher is paced, so that a crowd of them takes a bounded share of a core.
  SteadyTime rested_at = real_now();
  SteadyTime poll_at = rested_at + 1s;
  while (true) {
    std::unique_lock lock{mutex_};
    if (closed_) return;
    const model::Ids settled = std::exchange(settled_, {});
    const SteadyTime now = real_now();
    const bool everything = now >= poll_at || hinted_;
    const bool pending = everything || changed_;
    const bool look = pending && now >= rested_at;
    if (look) changed_ = hinted_ = false;
    lock.unlock();
    try {
      resolve(settled);
      if (look) round(everything);
    } catch (const Unavailable&) {
      hinted();
    }
    if (look) {
      rested_at = real_now() + std::max<Duration>(10ms, 5 * std::min<Duration>(real_now() - now, 200ms));
      if (everything) poll_at = rested_at + 1s;
    }
    waker_.sleep_until(pending && !look ? rested_at : poll_at);
  }
}

void Notifier::round(bool everything) {
  if (everything) {
    model::Ids ids;
    std::unique_lock lock{mutex_};
    ids.reserve(waiters_.size());
    for (const auto& [id, listener] : waiters_) ids.push_back(id);
    lock.unlock();
    store::sort_and_dedupe(ids);
    resolve(ids);
  }
  update_watchers();
}

void Notifier::resolve(const model::Ids& ids) {
  for (std::size_t first = 0; first < ids.size(); first += outcomes_at_once) {
    const auto some = std::span{ids}.subspan(first, std::min(outcomes_at_once, ids.size() - first));
    for (const store::Outcome& outcome : read_(
             [&](store::Transaction& tx) { return store::read_outcomes(tx, {some.begin(), some.end()}); })) {
      std::exception_ptr error = error_of(outcome);
      if (!outcome.exists) {
        error = read_([&](store::Transaction& tx) -> std::exception_ptr {
          try {
            store::throw_missing(tx, outcome.id);
          } catch (const NotFound&) {
            return std::current_exception();
          }
        });
      }
      while (true) {
        std::unique_lock lock{mutex_};
        const auto waiter = waiters_.extract(outcome.id);
        lock.unlock();
        if (!waiter) break;
        waiter.mapped()(outcome.result, error);
      }
    }
  }
}

void Notifier::update_watchers() {
  // One reading at a time, so that an older one is never told after a newer.
  const std::scoped_lock one_at_a_time{round_mutex_};
  std::unique_lock lock{audience_->mutex};
  for (const auto& listener : audience_->listeners) listener->send({});
  std::unordered_map<const Mailbox<JobSummary>*, std::shared_ptr<Mailbox<JobSummary>>> asked;
  model::Ids ids;
  for (const Watcher& watcher : audience_->watchers) {
    asked.emplace(watcher.mailbox.get(), watcher.mailbox);
    ids.push_back(watcher.id);
  }
  lock.unlock();
  if (ids.empty()) return;
  store::sort_and_dedupe(ids);
  const auto jobs = read_([&](store::Transaction& tx) { return store::read_summaries(tx, ids); });
  lock.lock();
  for (Watcher& watcher : audience_->watchers) {
    const auto job = std::partition_point(jobs.begin(), jobs.end(),
                                          [&](const JobSummary& one) { return one.id.value() > watcher.id; });
    if (job == jobs.end() || job->id.value() != watcher.id || !asked.contains(watcher.mailbox.get()))
      continue;
    if (visible(*job) != visible(watcher.last)) watcher.mailbox->send(watcher.last = *job);
  }
}

void Notifier::close() {
  std::unique_lock lock{mutex_};
  if (std::exchange(closed_, true)) return;
  lock.unlock();
  waker_.wake();
  if (!thread_.joinable()) return;
  thread_.join();
  std::exception_ptr error =
      std::make_exception_ptr(Unavailable{"the scheduler was destroyed before the job ended"});
  try {
    resolve(settled_);
  } catch (const Unavailable&) {
    error = std::current_exception();
  }
  lock.lock();
  const auto waiters = std::exchange(waiters_, {});
  lock.unlock();
  for (const auto& [id, listener] : waiters) listener({}, error);

  std::unique_lock audience_lock{audience_->mutex};
  const auto watchers = audience_->watchers;
  const auto followers = audience_->followers;
  const auto listeners = audience_->listeners;
  audience_lock.unlock();
  for (const Watcher& watcher : watchers) watcher.mailbox->close();
  for (const auto& follower : followers) follower->close();
  for (const auto& listener : listeners) listener->close();
}

}  // namespace taskwell::node
