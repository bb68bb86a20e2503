#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <variant>

#include <taskwell/detail/job_services.hpp>
#include <taskwell/subscription.hpp>

#include "base/waker.hpp"
#include "scheduler/mailbox.hpp"
#include "scheduler/reader.hpp"
#include "store/queries.hpp"

namespace taskwell::node {

/// Tells result futures and observers what has been committed, here or elsewhere. What it tells always
/// comes from the store. Its thread starts with the first of them. Thread-safe.
class Notifier {
 public:
  Notifier(Reader& read, Pool pool) : read_(read), pool_(std::move(pool)) {}
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier() { close(); }

  void on_result(model::Id id, detail::ResultListener listener);
  Subscription observe(model::Id id, std::function<void(const JobSummary&)> observer);
  Subscription observe(std::function<void(const JobChange&)> observer);
  Subscription on_change(std::function<void()> observer);

  [[nodiscard]] bool wants_changes() const { return wants_changes_; }
  /// This process has committed.
  void committed(const store::Effects& effects);
  /// Another may have.
  void hinted();
  /// Looks at everything now, on this thread.
  void catch_up() { round(true); }
  /// Ends every observer, and fails the futures that still wait.
  void close();

 private:
  struct Watcher {
    model::Id id;
    std::shared_ptr<Mailbox<JobSummary>> mailbox;
    JobSummary last;
  };
  /// Subscriptions share this, so that they may outlive the notifier.
  struct Audience {
    std::mutex mutex;
    std::list<Watcher> watchers;
    std::list<std::shared_ptr<Mailbox<JobChange>>> followers;
    std::list<std::shared_ptr<Mailbox<std::monostate>>> listeners;
  };

  template <class Entry, class T>
  Subscription subscribe(std::list<Entry>& list, Entry entry, std::shared_ptr<Mailbox<T>> mailbox);
  void start();
  void loop();
  void round(bool everything);
  void resolve(const model::Ids& ids);
  void update_watchers();

  Reader& read_;
  Pool pool_;
  std::shared_ptr<Audience> audience_ = std::make_shared<Audience>();
  std::atomic<bool> wants_changes_{false};

  std::mutex mutex_;
  std::unordered_multimap<model::Id, detail::ResultListener> waiters_;
  model::Ids settled_;
  bool changed_ = false;
  bool hinted_ = false;
  bool closed_ = false;
  std::thread thread_;

  std::mutex round_mutex_;
  Clock real_;
  detail::Waker waker_{real_};
};

}  // namespace taskwell::node
