#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "http_peers.hpp"

namespace bench {
namespace {

/// Finds the clients that have something to read.
class Poller {
 public:
  explicit Poller(const std::vector<std::unique_ptr<Client>>& clients) {
    for (const auto& client : clients) {
      epoll_event event{.events = EPOLLIN, .data = {.ptr = client.get()}};
      epoll_ctl(epoll_, EPOLL_CTL_ADD, client->socket, &event);
    }
  }
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller() { close(epoll_); }

  template <class Visit>
  void for_each_ready(const Visit& visit) const {
    std::array<epoll_event, 256> events;
    const int count = epoll_wait(epoll_, events.data(), events.size(), 100);
    for (int i = 0; i < count; ++i) visit(*static_cast<Client*>(events[i].data.ptr));
  }

 private:
  int epoll_ = epoll_create1(0);
};

}  // namespace

std::string request(const std::string& path, const std::string& body) {
  std::string text = (body.empty() ? "GET /api/v1" : "POST /api/v1") + path;
  text += " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer bench\r\n";
  if (!body.empty()) text += "Content-Length: " + std::to_string(body.size()) + "\r\n";
  return text + "\r\n" + body;
}

Client::Client(int port) : socket(::socket(AF_INET, SOCK_STREAM, 0)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const timeval patience{.tv_sec = 30};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error{"cannot connect"};
  }
}

Client::~Client() { close(socket); }

void Client::send(std::string_view bytes) const {
  if (::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw std::runtime_error{"cannot send"};
  }
}

void Client::read_more() {
  std::array<char, 65536> bytes;
  const ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
  if (count <= 0) throw std::runtime_error{"no answer after: " + input_.substr(0, 500)};
  input_.append(bytes.data(), count);
}

bool Client::receive() {
  read_more();
  const std::size_t head = input_.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const std::size_t length = std::strtoul(input_.c_str() + input_.find("Content-Length:") + 15, nullptr, 10);
  if (input_.size() < head + 4 + length) return false;
  if (!input_.starts_with("HTTP/1.1 20")) throw std::runtime_error{input_};
  body.assign(input_, head + 4);
  input_.clear();
  return true;
}

const std::string& Client::ask(std::string_view bytes) {
  send(bytes);
  while (!receive()) {
  }
  return body;
}

void Client::skip_through(std::string_view marker) {
  while (input_.find(marker) == std::string::npos) read_more();
  input_.erase(0, input_.find(marker) + marker.size());
  input_.shrink_to_fit();
}

double answers_per_second(int port, const std::function<std::string()>& next_request,
                          std::chrono::milliseconds span) {
  std::vector<std::unique_ptr<Client>> clients(64);
  for (auto& client : clients) client = std::make_unique<Client>(port);
  const Poller poller{clients};
  const auto began = std::chrono::steady_clock::now();
  for (const auto& client : clients) client->send(next_request());
  double answers = 0;
  while (std::chrono::steady_clock::now() - began < span) {
    poller.for_each_ready([&](Client& client) {
      if (!client.receive()) return;
      ++answers;
      client.send(next_request());
    });
  }
  return answers / std::chrono::duration<double>{std::chrono::steady_clock::now() - began}.count();
}

Audience::Audience(int port, int streams, const std::function<std::string(int)>& request)
    : clients_(streams) {
  for (int number = 0; auto& client : clients_) {
    client = std::make_unique<Client>(port);
    client->send(request(number++));
    client->skip_through("\n\n");
  }
  reader_ = std::jthread{[this](const std::stop_token& stop) {
    const Poller poller{clients_};
    std::vector<char> bytes(1 << 18);
    while (!stop.stop_requested()) {
      poller.for_each_ready([&](const Client& client) {
        const ssize_t count = recv(client.socket, bytes.data(), bytes.size(), 0);
        if (count <= 0) throw std::runtime_error{"a stream was cut"};
        bytes_ += count;
      });
    }
  }};
}

}  // namespace bench
