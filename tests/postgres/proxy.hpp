#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace taskwell::test {

/// A faulty network between a client and the test's own server, on loopback. Thread-safe.
class Proxy {
 public:
  Proxy();
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  /// The server's URL, by way of this proxy.
  [[nodiscard]] const std::string& url() const { return url_; }

  /// Closes every connection.
  void cut();
  /// The present connections carry this many more bytes to the server, and then nothing, not even their end.
  void stall(std::size_t bytes = 0);
  /// As `stall`, and new connections are closed at once.
  void isolate();
  /// Delivers what was held back.
  void resume();
  /// Closes a connection in place of passing on the reply to every nth commit; 0 for none.
  void lose_commit_replies(int every);
  [[nodiscard]] int replies_lost() const { return lost_; }

 private:
  struct Link {
    int client = -1;
    int server = -1;
    std::string held;
    std::optional<std::size_t> allowed;
    bool client_ended = false;
  };

  void run();
  void accept();
  /// False when the link has ended.
  bool carry(Link& link);

  std::string url_;
  int server_port_ = 0;
  int listener_ = -1;
  std::atomic<bool> ending_{false};
  std::atomic<int> lost_{0};
  std::mutex mutex_;
  std::list<Link> links_;
  bool refusing_ = false;
  int lose_every_ = 0;
  int commits_ = 0;
  std::thread thread_;
};

}  // namespace taskwell::test
