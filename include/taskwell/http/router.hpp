#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <taskwell/http/access.hpp>
#include <taskwell/http/message.hpp>

namespace taskwell {
class Scheduler;
}

namespace taskwell::http {

struct RouterOptions {
  /// The path under which it is mounted, such as "/jobs".
  std::string prefix{};
  Access access{};
  /// Bytes in a request's body.
  std::size_t max_body = std::size_t{32} << 20U;
  /// Open event streams. One user may have 32 of them.
  std::size_t max_streams = 3000;
};

/// The API and the dashboard as a function from request to response, for use in any server. Failures are
/// answered, not thrown. Thread-safe.
class Router {
 public:
  using Reply = std::function<void(Response)>;

  /// Throws InvalidArgument when `access` lets nobody in. The scheduler must outlive this.
  Router(Scheduler& jobs, RouterOptions options);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  /// Closes, and waits for the store calls in progress.
  ~Router();

  /// Blocks for the store, and for as long as `Prefer: wait` asks.
  [[nodiscard]] Response handle(Request request);
  /// Never blocks. Calls `reply` once, on any thread, possibly before it returns. `reply` must not throw.
  void handle(Request request, Reply reply);

  /// The answer to a request that is refused whatever its body, so that a server need not read a large
  /// one first. Blocks as `Access::authenticate` does.
  [[nodiscard]] std::optional<Response> refusal(const Request& head) const;

  /// Ends the streams and gives the held answers. Later requests get 503. Never waits for the store.
  void close();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taskwell::http
