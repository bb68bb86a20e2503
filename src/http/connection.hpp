#pragma once

#include <memory>
#include <unordered_set>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include <taskwell/pool.hpp>
#include <taskwell/server.hpp>

namespace taskwell::http {

using Executor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

/// What the listener needs of a connection. All of it happens on the I/O thread.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  /// Drops a client whose time has run out.
  virtual void check_time(SteadyTime now) = 0;
  /// Closes now if nothing is in progress, and otherwise after the answer.
  virtual void wind_down() = 0;
  virtual void close() = 0;
};

/// What all connections share.
struct Hub {
  const ServerOptions options;
  boost::asio::io_context io{1};
  Router* router = nullptr;
  /// For what may block: reading files, and asking who a caller is.
  Pool helpers{};
  /// Each removes itself when it closes.
  std::unordered_set<std::shared_ptr<Connection>> connections{};
  /// Bytes of the large bodies that have not been answered yet.
  std::size_t body_bytes = 0;
};

/// Serves HTTP/1.1 on `socket`, or only says that there are too many connections.
void serve_connection(Hub& hub, Socket socket, bool over_limit);

}  // namespace taskwell::http
