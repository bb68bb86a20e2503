#include "http/listener.hpp"

#include <fcntl.h>

#include <mutex>
#include <thread>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <taskwell/runtime.hpp>
#include <taskwell/text.hpp>

#include "http/connection.hpp"
#include "http/syntax.hpp"

namespace taskwell::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

/// Connections past the limit that are kept for long enough to be told so.
constexpr std::size_t max_refusals = 32;

tcp::endpoint resolve(asio::io_context& io, const std::string& listen) {
  const Authority authority = parse_authority(listen);
  if (authority.host.empty() || parse_count(authority.port).value_or(65536) > 65535) {
    throw InvalidArgument{"cannot listen on " + in_quotes(listen) +
                          ": write HOST:PORT, such as 127.0.0.1:8080"};
  }
  error_code error;
  const auto found =
      tcp::resolver{io}.resolve(authority.host, authority.port, tcp::resolver::numeric_service, error);
  if (error) throw InvalidArgument{"cannot listen on " + in_quotes(listen) + ": " + error.message()};
  // Every client can reach "localhost" by IPv4.
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry;
  }
  return *found.begin();
}

/// A child process must not keep a port or a client.
void hide_from_children(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

}  // namespace

class Listener::Impl {
 public:
  explicit Impl(const ServerOptions& options) : hub_{options} {
    const tcp::endpoint wanted = resolve(hub_.io, options.listen);
    try {
      acceptor_.open(wanted.protocol());
      hide_from_children(acceptor_.native_handle());
      acceptor_.set_option(tcp::acceptor::reuse_address{true});
      acceptor_.bind(wanted);
      acceptor_.listen();
      endpoint_ = acceptor_.local_endpoint();
    } catch (const boost::system::system_error& error) {
      throw Error{"cannot listen on " + in_quotes(options.listen) + ": " + error.code().message()};
    }
    hub_.helpers = helpers_->pool("helpers", {.limit = 16});
  }

  [[nodiscard]] const tcp::endpoint& endpoint() const { return endpoint_; }

  void start(Router& router) {
    hub_.router = &router;
    accept();
    thread_ = std::thread{[this] { hub_.io.run(); }};
  }

  void stop() {
    const std::lock_guard lock{stopping_};
    if (!thread_.joinable()) return;
    asio::post(hub_.io, [this] {
      acceptor_.close();
      close_at_ = std::chrono::steady_clock::now() + 1s;
      for (const auto& connection : connections()) connection->wind_down();
      sweep();
    });
    thread_.join();
    helpers_.reset();
  }

 private:
  /// A copy, because they remove themselves.
  [[nodiscard]] std::vector<std::shared_ptr<Connection>> connections() const {
    return {hub_.connections.begin(), hub_.connections.end()};
  }

  void accept() {
    accepting_ = true;
    acceptor_.async_accept(hub_.io.get_executor(), [this](error_code error, Socket socket) {
      accepting_ = false;
      if (close_at_) return;
      if (!sweeping_) sweep_later();
      // Out of descriptors, most likely: the next sweep tries again.
      if (error) return;
      const std::size_t open = hub_.connections.size();
      if (open < hub_.options.max_connections + max_refusals) {
        hide_from_children(socket.native_handle());
        socket.set_option(tcp::no_delay{true}, error);  // NOLINT(bugprone-unused-return-value)
        serve_connection(hub_, std::move(socket), open >= hub_.options.max_connections);
      }
      accept();
    });
  }

  /// One timer serves the deadlines of all connections, and runs only while there are some.
  void sweep() {
    const SteadyTime now = std::chrono::steady_clock::now();
    for (const auto& connection : connections()) {
      close_at_&& now >= *close_at_ ? connection->close() : connection->check_time(now);
    }
    if (!close_at_ && !accepting_) accept();
    sweeping_ = false;
    if (!hub_.connections.empty()) {
      sweep_later();
    } else if (close_at_) {
      hub_.io.stop();
    }
  }

  void sweep_later() {
    sweeping_ = true;
    timer_.expires_after(close_at_ ? 5ms : 250ms);
    timer_.async_wait([this](error_code error) {
      if (!error) sweep();
    });
  }

  Hub hub_;
  std::optional<Runtime> helpers_{std::in_place, RuntimeOptions{.thread_name = "tw-http-io"}};
  tcp::acceptor acceptor_{hub_.io};
  asio::steady_timer timer_{hub_.io};
  tcp::endpoint endpoint_;
  bool accepting_ = false;
  bool sweeping_ = false;
  /// Set by `stop`.
  std::optional<SteadyTime> close_at_;
  std::mutex stopping_;
  std::thread thread_;
};

Listener::Listener(const ServerOptions& options) : impl_(std::make_unique<Impl>(options)) {}

Listener::~Listener() { stop(); }

int Listener::port() const { return impl_->endpoint().port(); }

std::string Listener::host() const {
  const asio::ip::address address = impl_->endpoint().address();
  if (address.is_unspecified()) return "localhost";
  return address.is_v6() ? "[" + address.to_string() + "]" : address.to_string();
}

bool Listener::on_loopback() const { return impl_->endpoint().address().is_loopback(); }

void Listener::start(Router& router) { impl_->start(router); }

void Listener::stop() { impl_->stop(); }

}  // namespace taskwell::http
