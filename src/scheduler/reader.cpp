#include "scheduler/reader.hpp"

#include <algorithm>

#include <taskwell/subscription.hpp>

#include "scheduler/problems.hpp"

namespace taskwell::node {
namespace {
constexpr int most_connections = 4;
}

void Reader::close() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  freed_.notify_all();
}

void Reader::run(const std::function<void(store::Transaction&)>& query) {
  using namespace std::chrono_literals;
  const SteadyTime deadline = later(real_now(), timeout_);
  std::unique_ptr<store::Connection> connection;
  {
    std::unique_lock lock{mutex_};
    if (!freed_.wait_until(lock, deadline, [&] { return busy_ < most_connections; })) {
      throw Unavailable{"the store is not answering"};
    }
    ++busy_;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  const Subscription give_back{[&] {
    const std::scoped_lock lock{mutex_};
    if (connection) idle_.push_back(std::move(connection));
    --busy_;
    freed_.notify_all();
  }};
  for (Duration pause = 1ms;; pause = std::min<Duration>(4 * pause, 250ms)) {
    try {
      if (!connection) connection = database_.connect();
      store::Transaction tx{*connection, store::Access::read,
                            std::max<Duration>(deadline - real_now(), 10ms)};
      return query(tx);
    } catch (const Unavailable&) {
      std::unique_lock lock{mutex_};
      if (real_now() + pause >= deadline || freed_.wait_for(lock, pause, [&] { return closed_; })) throw;
    }
  }
}

}  // namespace taskwell::node
