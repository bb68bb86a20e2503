#include "store/postgres/postgres.hpp"

#include "store/postgres/connection.hpp"
#include "store/postgres/setup.hpp"

namespace taskwell::store::postgres {
namespace {

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const std::string& url, const OpenOptions& options) : site_(url, options), herald_(site_) {
    Dialer dialer;
    first_ = std::make_unique<Wire>(site_, dialer, options.timeout);
    set_up(*first_, site_);
  }

  std::unique_ptr<Connection> connect() override {
    const std::scoped_lock lock{mutex_};
    return own_connection(site_, herald_, std::move(first_));
  }
  std::unique_ptr<Connection> adopt(void* /*sqlite*/, void* postgres) override {
    return borrowed_connection(site_, static_cast<PGconn*>(postgres));
  }
  Subscription watch(std::function<void(Hint)> listener) override {
    return herald_.watch(std::move(listener));
  }

  [[nodiscard]] bool concurrent_writers() const override { return true; }
  [[nodiscard]] bool sees_processes() const override { return false; }
  void show_alive(std::int64_t /*node*/) override {}
  bool proven_dead(std::int64_t /*node*/) override { return false; }
  [[nodiscard]] std::string default_files() const override { return {}; }

 private:
  Site site_;
  std::mutex mutex_;
  std::unique_ptr<Wire> first_;
  Herald herald_;
};

}  // namespace

std::unique_ptr<Database> open(const std::string& url, const OpenOptions& options) {
  return std::make_unique<PostgresDatabase>(url, options);
}

}  // namespace taskwell::store::postgres
