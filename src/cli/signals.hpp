#pragma once

#include <csignal>
#include <stop_token>

namespace taskwell::cli {

/// Holds back the signals that a server obeys, until it asks for them. Made before any thread is.
///
/// In PID 1 the constructor forks, and returns only in the child. The parent passes those signals on, reaps
/// the orphans that a container's first process inherits, and exits as the child does.
class ServerSignals {
 public:
  ServerSignals();

  /// Waits for SIGHUP, SIGINT or SIGTERM.
  [[nodiscard]] int next() const;
  /// Waits for SIGINT or SIGTERM, passing over SIGHUP. False when `give_up` came first.
  [[nodiscard]] bool await_stop(const std::stop_token& give_up) const;

 private:
  sigset_t signals_{};
};

}  // namespace taskwell::cli
