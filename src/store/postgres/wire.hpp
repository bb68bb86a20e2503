#pragma once

#include <atomic>
#include <deque>
#include <initializer_list>
#include <map>
#include <string>

#include "store/postgres/binary.hpp"
#include "store/postgres/dialer.hpp"

namespace taskwell::store::postgres {

/// The server refused a statement and ran none after it. The connection still works.
class Refusal : public Unavailable {
 public:
  Refusal(const std::string& message, std::string code) : Unavailable(message), state(std::move(code)) {}
  /// The SQLSTATE.
  std::string state;
};

/// A libpq connection as a pipeline of statements, in which every wait has a deadline. After any
/// Unavailable but a Refusal it is broken for good. Used by one thread at a time.
class Wire {
 public:
  /// Connects.
  Wire(const Site& site, Dialer& dialer, Duration limit);
  /// Uses the application's connection, and leaves it in the modes that it had.
  Wire(const Site& site, PGconn* borrowed);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  /// See `Connection::send`.
  void send(const char* sql, std::span<const Value> params, const Rows* rows, const RowHandler& on_row);
  void send(const char* sql, std::initializer_list<Value> params = {}, const RowHandler& on_row = {}) {
    send(sql, params, nullptr, on_row);
  }
  /// Sends a statement that has no marks and is used once.
  void send_plain(const std::string& sql);
  /// One round trip, if anything has been sent.
  void wait();
  /// Waits without calling handlers or minding a Refusal.
  void discard();
  [[nodiscard]] bool owes_rows() const;

  /// It is a session of its own on the server, not one that a pooler lends for each transaction.
  [[nodiscard]] bool direct() const { return direct_; }
  /// Between transactions: reads what has arrived, and gives false if the connection has ended.
  [[nodiscard]] bool alive();
  [[nodiscard]] PGconn* get() const { return connection_; }

  /// The longest silence of the server. Large batches get more, in proportion.
  Duration timeout;
  /// When this is true, a silence of a moment is enough.
  const std::atomic<bool>* abandon = nullptr;
  /// Rows that have passed, either way.
  std::size_t traffic = 0;

 private:
  struct Statement {
    std::string text;
    std::string name;
    bool prepared = false;
  };
  struct Pending {
    RowHandler on_row;
    Statement* prepares = nullptr;
  };

  void take_over();
  void queued(int accepted, Pending pending);
  /// Sends and receives what it can, after waiting until it can do either.
  void pump();
  [[noreturn]] void fail(const std::string& cause);

  const Site& site_;
  OwnedConnection owned_{nullptr, PQfinish};
  PGconn* connection_;
  int was_nonblocking_ = 0;
  bool direct_ = false;
  bool broken_ = false;
  Duration allowance_{};
  /// Above 0 while most replies come so soon that the next is better awaited without sleeping.
  int quick_replies_ = 0;
  Parameters parameters_;
  /// By their shared SQL, and whether they have one row.
  std::map<std::pair<const char*, bool>, Statement> statements_;
  std::deque<Pending> pending_;
};

/// A duration as the server's settings take it: milliseconds, and never 0, which means no limit.
[[nodiscard]] std::string setting_of(Duration span);

}  // namespace taskwell::store::postgres
