#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

// The other ends of the HTTP benchmark. All of it is on loopback, and throws on an unexpected answer.

namespace bench {

/// A one-thread Beast server that gives every request the same JSON body.
class BareServer {
 public:
  explicit BareServer(std::string body);
  BareServer(const BareServer&) = delete;
  BareServer& operator=(const BareServer&) = delete;
  ~BareServer();
  [[nodiscard]] int port() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// A request with the token "bench". One with a body is a POST.
[[nodiscard]] std::string request(const std::string& path, const std::string& body = {});

class Client {
 public:
  explicit Client(int port);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  void send(std::string_view bytes) const;
  /// Reads once. True when that completes an answer, whose body is then in `body`.
  bool receive();
  /// Gives the body of the answer.
  const std::string& ask(std::string_view bytes);
  /// Discards input up to and including `marker`.
  void skip_through(std::string_view marker);

  const int socket;
  std::string body;

 private:
  void read_more();

  std::string input_;
};

/// Answers a second over 64 connections, each with one request in flight.
[[nodiscard]] double answers_per_second(int port, const std::function<std::string()>& next_request,
                                        std::chrono::milliseconds span);

/// Event streams that a thread reads and discards.
class Audience {
 public:
  Audience(int port, int streams, const std::string& path)
      : Audience(port, streams, [&](int /*number*/) { return request(path); }) {}
  /// `request` is given the number of each stream.
  Audience(int port, int streams, const std::function<std::string(int)>& request);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::vector<std::unique_ptr<Client>> clients_;
  std::atomic<std::size_t> bytes_ = 0;
  std::jthread reader_;
};

}  // namespace bench
