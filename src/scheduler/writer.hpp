#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "scheduler/problems.hpp"
#include "store/transaction.hpp"

namespace taskwell::node {

/// Takes part in every write transaction. Its calls never overlap. `before` starts afresh: whatever it
/// and `after` did counts only once `committed` follows.
class Rider {
 public:
  virtual void before(store::Transaction& tx) = 0;
  virtual void after(store::Transaction& tx) = 0;
  virtual void committed(store::Effects effects) = 0;

 protected:
  ~Rider() = default;
};

/// Group commit. Whichever caller finds no transaction under way leads one for all who are waiting, so a
/// lone caller pays for no handover and a crowd pays for one sync. Thread-safe.
class Writer {
 public:
  /// It may be run several times, on any thread; only its last run counts.
  using Change = std::function<void(store::Transaction&)>;
  using Done = std::function<void(const std::exception_ptr&)>;

  Writer(store::Database& database, Rider& rider, Problems& problems, Duration timeout);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// Returns once `change` is committed. Throws what it threw, or Unavailable after the timeout.
  /// `new_jobs` is how many it is likely to add.
  void write(const Change& change, std::size_t new_jobs = 0);

  /// As `write`, and gives what `change` returned.
  template <class F>
  auto operator()(const F& change, std::size_t new_jobs = 0) {
    std::invoke_result_t<F, store::Transaction&> result{};
    write([&](store::Transaction& tx) { result = change(tx); }, new_jobs);
    return result;
  }

  /// Adds one job without blocking. `done` is called on a thread of the writer's.
  void write_later(Change change, Done done);

  /// Finishes what has been accepted, trying each once more, and refuses the rest.
  void close();

 private:
  struct Write;
  using Batch = std::vector<Write*>;

  void lead(std::unique_lock<std::mutex>& lock);
  Batch take_batch();
  void commit(Batch& batch);
  void transact(Batch& batch, Duration timeout);
  /// Whether the doubted commit happened.
  bool resolve_doubt(SteadyTime deadline);
  void finish(Write& write);
  void pass_the_lead();
  void serve_later_writes();

  store::Database& database_;
  Rider& rider_;
  Problems& problems_;
  Duration timeout_;

  std::mutex mutex_;
  std::deque<Write*> queue_;
  bool leading_ = false;
  bool closed_ = false;
  std::size_t later_writes_ = 0;
  std::vector<std::unique_ptr<Write>> finished_later_;
  std::condition_variable background_turn_;
  std::thread background_;
  std::string last_failure_ = "the store is not answering";

  // The leader's.
  std::unique_ptr<store::Connection> connection_;
  bool expect_exclusive_ = false;
  Duration pause_{};
  /// The effects of a commit whose fate is not yet known. Nothing else is written until it is.
  std::optional<store::Effects> doubted_;
};

}  // namespace taskwell::node
