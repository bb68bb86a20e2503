#include "scheduler/faulty_database.hpp"

#include "store/database.hpp"

namespace taskwell::test {
namespace {

bool runs_out(std::atomic<std::int64_t>& countdown) {
  std::int64_t left = countdown;
  while (left > 0 && !countdown.compare_exchange_weak(left, left - 1)) {
  }
  return left == 1;
}

class FaultyConnection final : public store::Connection {
 public:
  FaultyConnection(std::unique_ptr<Connection> real, Faults& faults)
      : real_(std::move(real)), faults_(faults) {}

  void begin(store::Access access, Duration timeout) override {
    changes_ = access >= store::Access::shared;
    real().begin(access, timeout);
  }
  void send(const char* sql, std::span<const store::Value> params, const store::Rows* rows,
            store::RowHandler on_row) override {
    real().send(sql, params, rows, std::move(on_row));
  }
  void wait() override { real().wait(); }
  Instant now() override { return real_->now(); }
  std::vector<std::int64_t> new_ids(std::size_t count) override { return real().new_ids(count); }
  std::int64_t last_id() override { return real().last_id(); }

  void commit(store::Hint hint) override {
    const bool doubted = changes_ && runs_out(faults_.doubt_commit);
    happened_ = !doubted || faults_.doubted_commit_happens;
    if (happened_) {
      real().commit(hint);
      if (changes_) ++faults_.commits;
    } else {
      real_->rollback();
    }
    if (doubted) throw store::CommitInDoubt{"the reply to a commit was lost"};
  }
  bool committed(Duration /*timeout*/) override {
    real();
    return happened_;
  }
  void rollback() noexcept override { real_->rollback(); }

 private:
  Connection& real() {
    if (faults_.down || runs_out(faults_.fail_call)) throw Unavailable{"the store is unplugged"};
    return *real_;
  }

  std::unique_ptr<Connection> real_;
  Faults& faults_;
  bool changes_ = false;
  bool happened_ = false;
};

class FaultyDatabase final : public store::Database {
 public:
  FaultyDatabase(std::unique_ptr<Database> real, Faults& faults) : real_(std::move(real)), faults_(faults) {}

  std::unique_ptr<store::Connection> connect() override {
    return std::make_unique<FaultyConnection>(real_->connect(), faults_);
  }
  std::unique_ptr<store::Connection> adopt(void* sqlite, void* postgres) override {
    return real_->adopt(sqlite, postgres);
  }
  [[nodiscard]] bool concurrent_writers() const override { return real_->concurrent_writers(); }
  Subscription watch(std::function<void(store::Hint)> listener) override {
    return real_->watch([this, listener = std::move(listener)](store::Hint hint) {
      if (!faults_.drop_hints) listener(hint);
    });
  }
  [[nodiscard]] bool sees_processes() const override { return !faults_.remote && real_->sees_processes(); }
  void show_alive(std::int64_t node) override { real_->show_alive(node); }
  bool proven_dead(std::int64_t node) override { return real_->proven_dead(node); }
  [[nodiscard]] std::string default_files() const override { return real_->default_files(); }

 private:
  std::unique_ptr<Database> real_;
  Faults& faults_;
};

}  // namespace

std::function<Faults::Database(Faults::Database)> Faults::wrap() {
  return [this](Database real) { return std::make_unique<FaultyDatabase>(std::move(real), *this); };
}

}  // namespace taskwell::test
