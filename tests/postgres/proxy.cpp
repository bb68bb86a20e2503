#include "proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

#include "server.hpp"

namespace taskwell::test {
namespace {

int checked(int result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// Appends what has arrived. False when the other side has closed.
bool receive(int socket, std::string& bytes) {
  std::array<char, 65536> buffer{};
  const ssize_t count = ::recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace

Proxy::Proxy() : url_(server_url()), listener_(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  checked(::bind(listener_, reinterpret_cast<sockaddr*>(&address), size));
  checked(::listen(listener_, 64));
  checked(::getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size));
  const std::size_t port = url_.rfind(':') + 1;
  server_port_ = std::stoi(url_.substr(port));
  url_.replace(port, url_.rfind('/') - port, std::to_string(ntohs(address.sin_port)));
  thread_ = std::thread{[this] { run(); }};
}

Proxy::~Proxy() {
  ending_ = true;
  thread_.join();
  for (const Link& link : links_) {
    ::close(link.client);
    ::close(link.server);
  }
  ::close(listener_);
}

void Proxy::cut() {
  const std::scoped_lock lock{mutex_};
  for (const Link& link : links_) {
    ::shutdown(link.client, SHUT_RDWR);
    ::shutdown(link.server, SHUT_RDWR);
  }
}

void Proxy::stall(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  for (Link& link : links_) link.allowed = bytes;
}

void Proxy::isolate() {
  std::unique_lock lock{mutex_};
  refusing_ = true;
  lock.unlock();
  stall();
}

void Proxy::resume() {
  const std::scoped_lock lock{mutex_};
  refusing_ = false;
  for (Link& link : links_) link.allowed.reset();
}

void Proxy::lose_commit_replies(int every) {
  const std::scoped_lock lock{mutex_};
  lose_every_ = every;
  commits_ = 0;
}

void Proxy::accept() {
  const Link link{.client = checked(::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)),
                  .server = checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))};
  const int on = 1;
  for (const int socket : {link.client, link.server})
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address = loopback(server_port_);
  if (refusing_ || ::connect(link.server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    ::shutdown(link.client, SHUT_RDWR);
  links_.push_back(link);
}

bool Proxy::carry(Link& link) {
  link.client_ended = link.client_ended || !receive(link.client, link.held);
  const std::size_t count = std::min(link.held.size(), link.allowed.value_or(link.held.size()));
  if (count > 0) ::send(link.server, link.held.data(), count, MSG_NOSIGNAL);
  link.held.erase(0, count);
  if (link.allowed) *link.allowed -= count;
  if (link.client_ended && !link.allowed) ::shutdown(link.server, SHUT_WR);

  std::string reply;
  if (!receive(link.server, reply)) return false;
  if (lose_every_ > 0 && reply.find(std::string_view{"COMMIT\0", 7}) != std::string::npos &&
      ++commits_ % lose_every_ == 0) {
    ++lost_;
    return false;
  }
  if (!reply.empty()) ::send(link.client, reply.data(), reply.size(), MSG_NOSIGNAL);
  return true;
}

void Proxy::run() {
  std::vector<pollfd> sockets{{listener_, POLLIN, 0}};
  while (!ending_) {
    ::poll(sockets.data(), sockets.size(), 10);
    const std::scoped_lock lock{mutex_};
    if (sockets.front().revents != 0) accept();
    sockets.resize(1);
    links_.remove_if([&](Link& link) {
      if (!carry(link)) {
        ::close(link.client);
        ::close(link.server);
        return true;
      }
      sockets.push_back({link.server, POLLIN, 0});
      if (!link.client_ended) sockets.push_back({link.client, POLLIN, 0});
      return false;
    });
  }
}

}  // namespace taskwell::test
