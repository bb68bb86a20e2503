#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include <taskwell/http/router.hpp>
#include <taskwell/time.hpp>

namespace taskwell {

struct ServerOptions {
  /// HOST:PORT, with an IPv6 address in brackets. Port 0 takes any free one.
  std::string listen = "127.0.0.1:8080";
  /// The path under which everything is served, such as "/jobs".
  std::string prefix{};
  /// An empty token is taken from TASKWELL_TOKEN. With no token and no `authenticate`, one is made and its
  /// link is logged. `open` counts only on a loopback address.
  http::Access access{};
  /// Bytes in a request's body. All requests in progress may hold eight times as much.
  std::size_t max_body = http::RouterOptions{}.max_body;
  /// Bytes in a request's line and headers.
  std::size_t max_header = std::size_t{32} << 10U;
  /// Lowered to fit the process's limit on open files. Three quarters of them may be event streams.
  std::size_t max_connections = 4000;
  /// Raises that limit for the whole process, as far as `max_connections` needs and the system allows.
  bool raise_file_limit = false;
  /// A client has this long to send a request, and a second more for each 16 KiB of its body. It is also
  /// dropped after this long without reading its answer, or thrice as long without a request.
  Duration client_timeout = std::chrono::seconds{30};
};

/// Serves the HTTP API and the dashboard on a thread of its own. Needs the target taskwell::http.
class Server {
 public:
  /// Listens when this returns. Throws InvalidArgument for a bad option, and Error when the address
  /// cannot be had. The scheduler must outlive this.
  explicit Server(Scheduler& jobs, ServerOptions options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Stops, and waits for the store calls in progress.
  ~Server();

  [[nodiscard]] int port() const;
  /// The dashboard's address, ending in a slash.
  [[nodiscard]] std::string url() const;
  /// The address to give to a person: it carries the token if this server made it.
  [[nodiscard]] std::string link() const;
  /// Empty when there is none.
  [[nodiscard]] const std::string& token() const;

  /// Stops listening and ends the streams. Requests in progress get a second to finish. Thread-safe.
  void stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taskwell
