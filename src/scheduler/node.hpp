#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "base/waker.hpp"
#include "scheduler/attempt.hpp"
#include "scheduler/pool_loads.hpp"
#include "scheduler/writer.hpp"

namespace taskwell::node {

using AttemptPtr = std::shared_ptr<Attempt>;

/// This process as a worker on the store. Once it has joined, every write transaction carries its cycle:
/// report what has finished, do what is due, claim more. So an idle node claims a job in the commit that
/// enqueues it, and a busy one pays one sync for a batch. Thread-safe unless marked.
class Node final : public Rider {
 public:
  explicit Node(detail::Engine& engine);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// Joins the store with the next transaction. With `work` it also claims jobs and fires triggers.
  void join(bool work);
  /// Runs a cycle soon.
  void nudge();
  /// Runs one now, storing all progress with `eager`. Throws Unavailable.
  void cycle(bool eager);
  /// Stops claiming, and leaves the store once it holds nothing.
  StopReport stop(const StopOptions& options);
  /// Stops, waits for every handler however long it takes, and ends the loop.
  void close();

  [[nodiscard]] model::Id id() const { return id_; }
  [[nodiscard]] bool working() const;
  /// Counts commits that changed something.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  /// By the runtime's clock.
  [[nodiscard]] SteadyTime next_due() const { return due_at_; }
  [[nodiscard]] NodeMetrics metrics() const;
  [[nodiscard]] std::vector<std::string> problems() const;
  /// Why this node cannot follow a trigger's schedule, or empty.
  [[nodiscard]] std::string unreadable(const std::string& trigger) const;
  [[nodiscard]] std::vector<PoolInfo> declared_pools() const;
  void notice_pool(const std::string& pool);

  // For the lease.
  void found_dead(model::Id node, std::optional<std::int64_t> beats);
  /// Asks every job to stop, as others may soon take them.
  void interrupt_all();

  /// Puts back, in this transaction, those of `ids` that this node holds and has not started.
  void give_back(store::Transaction& tx, const model::Ids& ids);
  /// Passes on the stop requests that have been committed, on this thread.
  void deliver_stops();

  // For attempts.
  void finished(AttemptPtr attempt);
  /// It has reached a checkpoint, so the next suspect may run.
  void acquit(Attempt& attempt);
  /// Whether the attempt may run, with its start on disk.
  [[nodiscard]] bool commit_start(Attempt& attempt);

  // Only inside a change given to the writer.
  [[nodiscard]] bool holds(const Attempt& attempt) const;
  [[nodiscard]] model::Id id_in_transaction() const { return staged_.node; }
  /// Adds tracked work as a job that this node holds, and with `pool`, runs.
  void adopt(store::Transaction& tx, const AttemptPtr& attempt, const Pool& pool);

  // Rider
  void before(store::Transaction& tx) override;
  void after(store::Transaction& tx) override;
  void committed(store::Effects effects) override;

 private:
  /// What the transaction under way has done. It is thrown away unless that commits.
  struct Staged {
    model::Id node = 0;
    bool working = false;
    bool lost = false;
    bool left = false;
    std::uint64_t declared = 0;
    std::uint64_t eager = 0;
    std::vector<model::Id> buried;
    /// The store's time less the clock's monotonic time.
    Duration offset{};
    store::Orders orders;
    std::vector<store::LaneHead> heads;
    std::vector<std::pair<AttemptPtr, Pool>> adopted;
    std::vector<std::pair<AttemptPtr, Attempt::Stored>> sampled;
    std::vector<AttemptPtr> claimed;
    std::optional<SteadyTime> due_at;
    std::optional<Duration> again_in;
  };

  // The cycle, in node_cycle.cpp. User code, such as a schedule, never runs with `mutex_` held.
  void enter(store::Transaction& tx);
  /// The first `applied` reports are in this transaction already.
  void report(store::Transaction& tx, std::size_t applied);
  void follow_time(store::Transaction& tx);
  void do_what_is_due(store::Transaction& tx);
  void claim(store::Transaction& tx);
  void sample(store::Transaction& tx);
  void stage_start(store::Transaction& tx, const AttemptPtr& attempt, bool real);
  [[nodiscard]] model::Ids holdings() const;
  void release_reported();
  void hold(const AttemptPtr& attempt);
  void dispatch();
  void obey_orders();
  void forfeit();

  void loop();
  /// Gives back jobs that have waited too long, and says whether progress is worth a cycle.
  bool tick();
  void post_stop(const AttemptPtr& attempt, Reason reason);
  [[nodiscard]] std::vector<AttemptPtr> held() const;

  detail::Engine& engine_;

  mutable std::mutex mutex_;
  std::condition_variable progressed_;
  bool member_ = false;
  bool works_ = false;
  bool stopping_ = false;
  bool closing_ = false;
  SteadyTime stop_jobs_at_ = SteadyTime::max();
  SteadyTime give_up_at_ = SteadyTime::max();
  std::map<model::Id, AttemptPtr> held_;
  /// Still running, for a lease that was lost.
  std::vector<AttemptPtr> disowned_;
  PoolLoads loads_;
  std::map<model::Id, std::optional<std::int64_t>> dead_;
  std::map<model::Id, Reason> stops_;
  std::set<std::string, std::less<>> pools_noticed_;
  std::map<std::string, std::string> unreadable_;
  NodeMetrics metrics_;
  int suspects_ = 0;
  SteadyTime sample_at_;

  /// Workers take only this one.
  mutable std::mutex finished_mutex_;
  std::condition_variable none_running_;
  std::vector<AttemptPtr> finished_;
  /// Tasks that may still touch this object.
  std::size_t tasks_ = 0;

  // The writer's leader's.
  Staged staged_;
  /// Kept until they are committed.
  std::vector<AttemptPtr> reported_;
  std::vector<model::Report> reports_;
  std::uint64_t declared_ = 0;
  std::uint64_t eager_served_ = 0;
  std::optional<Duration> offset_;
  store::TriggerScope scope_;
  SteadyTime reread_triggers_at_;

  std::atomic<model::Id> id_{0};
  std::atomic<std::uint64_t> changes_{0};
  std::atomic<std::uint64_t> eager_{0};
  std::atomic<SteadyTime> due_at_{SteadyTime::max()};
  std::atomic<SteadyTime> again_at_{SteadyTime::max()};
  std::atomic<SteadyTime> tick_at_{SteadyTime::max()};
  std::atomic<SteadyTime> looped_at_{SteadyTime::max()};
  std::atomic<bool> nudged_{false};
  std::atomic<bool> quit_{false};
  Clock real_;
  detail::Waker waker_{real_};
  Subscription clock_moves_;
  std::thread thread_;
};

}  // namespace taskwell::node
