#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include <taskwell/pool.hpp>
#include <taskwell/records/state.hpp>

#include "http/call.hpp"

namespace taskwell::http {

/// The answers that `Prefer: wait` holds back. None of them holds a thread. Thread-safe.
class Waits {
 public:
  struct Sample {
    Response response;
    bool ended;
  };
  using Describe = std::function<Sample(const Call&)>;

  /// Timers and wake-ups run in `pool`, which must be joined before this is destroyed.
  explicit Waits(Pool pool) : pool_(std::move(pool)) {}

  /// Answers with `describe`: now, or if the request prefers, when the job ends or the time is up.
  Answer answer(Call& call, JobId id, const Describe& describe);

  /// Gives each held call the answer that it would have had without waiting, and holds no more.
  void close();

 private:
  /// The call is destroyed last, because it keeps the router alive for the observer.
  struct Held {
    std::shared_ptr<Call> call;
    Describe describe;
    Response first;
    Subscription observer{};
    AnyFuture timer{};
  };

  void release(std::uint64_t key);

  Pool pool_;
  std::mutex mutex_;
  std::map<std::uint64_t, Held> held_;
  std::uint64_t last_key_ = 0;
  bool closed_ = false;
};

}  // namespace taskwell::http
