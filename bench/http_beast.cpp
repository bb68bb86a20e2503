#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "http_peers.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

struct Session : std::enable_shared_from_this<Session> {
  Session(Socket accepted, const std::string& body) : socket(std::move(accepted)) {
    socket.set_option(tcp::no_delay{true});
    response.set(http::field::content_type, "application/json");
    response.body() = body;
    response.prepare_payload();
  }

  void read() {
    request = {};
    http::async_read(socket, buffer, request, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) self->write();
    });
  }

  void write() {
    http::async_write(socket, response, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) self->read();
    });
  }

  Socket socket;
  boost::beast::flat_buffer buffer;
  http::request<http::string_body> request;
  http::response<http::string_body> response;
};

}  // namespace

struct BareServer::Impl {
  void accept() {
    acceptor.async_accept(io.get_executor(), [this](error_code error, Socket socket) {
      if (!error) std::make_shared<Session>(std::move(socket), body)->read();
      accept();
    });
  }

  std::string body;
  asio::io_context io{1};
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  std::jthread thread;
};

BareServer::BareServer(std::string body) : impl_(std::make_unique<Impl>()) {
  impl_->body = std::move(body);
  impl_->accept();
  impl_->thread = std::jthread{[this] { impl_->io.run(); }};
}

BareServer::~BareServer() { impl_->io.stop(); }

int BareServer::port() const { return impl_->acceptor.local_endpoint().port(); }

}  // namespace bench
