#pragma once

#include <memory>
#include <string>

#include <taskwell/server.hpp>

namespace taskwell::http {

/// A listening socket and its connections, served by one thread. Only its source knows Boost.
class Listener {
 public:
  /// Binds `options.listen`.
  explicit Listener(const ServerOptions& options);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// The router must have been destroyed after `stop` and before this, so that no reply comes later.
  ~Listener();

  [[nodiscard]] int port() const;
  /// As a URL has it.
  [[nodiscard]] std::string host() const;
  [[nodiscard]] bool on_loopback() const;

  void start(Router& router);
  /// Closes everything, giving requests in progress a second, and joins. Thread-safe.
  void stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taskwell::http
