#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/transaction.hpp"

namespace taskwell::node {

/// Runs queries on a few connections of its own, each call in one snapshot. Thread-safe.
class Reader {
 public:
  Reader(store::Database& database, Duration timeout) : database_(database), timeout_(timeout) {}

  /// Gives what `query(Transaction&)` returns. After a failure of the store it is called again, until
  /// the timeout.
  template <class Query>
  auto operator()(const Query& query) {
    std::optional<std::invoke_result_t<Query, store::Transaction&>> answer;
    run([&](store::Transaction& tx) { answer.emplace(query(tx)); });
    return std::move(*answer);
  }

  /// Makes calls give up at their next failure.
  void close();

 private:
  void run(const std::function<void(store::Transaction&)>& query);

  store::Database& database_;
  Duration timeout_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<store::Connection>> idle_;
  int busy_ = 0;
  bool closed_ = false;
};

}  // namespace taskwell::node
