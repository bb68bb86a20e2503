#include "http/connection.hpp"

#include <array>
#include <fstream>
#include <optional>

#include <fmt/core.h>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "http/response_head.hpp"
#include "http/responses.hpp"
#include "http/syntax.hpp"

namespace taskwell::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;
using namespace std::chrono_literals;

/// A larger body is read only once the router has said that it would look at it.
constexpr std::size_t small_body = std::size_t{16} << 10U;
constexpr std::int64_t file_piece = std::int64_t{128} << 10U;
constexpr Duration time_per_body_byte = Duration{1s} / (16 << 10);

/// One request at a time: read, ask the router, write, and again. Beast parses; the rest is plain Asio.
class HttpConnection final : public Connection, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Hub& hub, Socket socket) : hub_(hub), socket_(std::move(socket)) {}

  void next_request() {
    parser_.emplace();
    parser_->header_limit(static_cast<std::uint32_t>(hub_.options.max_header));
    parser_->body_limit(hub_.options.max_body);
    framing_ = {};
    if (input_.capacity() > small_body) input_.shrink_to_fit();
    enter(Phase::idle, 3 * hub_.options.client_timeout);
    input_.size() == 0 ? read() : parse();
  }

  /// Answers without the router. The rest of the request is unread, so the connection ends.
  void refuse(Response response) {
    framing_.keep_alive = false;
    respond(std::move(response));
  }

  void check_time(SteadyTime now) override {
    if (now < deadline_) return;
    if (phase_ != Phase::head && phase_ != Phase::body) return close();
    error_code ignored;
    socket_.cancel(ignored);  // NOLINT(bugprone-unused-return-value)
    refuse(problem_response(408, "the request was sent too slowly"));
  }

  void wind_down() override {
    last_request_ = true;
    if (phase_ == Phase::idle || phase_ == Phase::head || phase_ == Phase::lingering) close();
  }

  void close() override {
    if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
    end_stream();
    release_body();
    hub_.connections.erase(shared_from_this());
  }

 private:
  enum class Phase { idle, head, body, routing, writing, streaming, lingering, closed };
  using Next = void (HttpConnection::*)();

  void enter(Phase phase, std::optional<Duration> time = std::nullopt) {
    phase_ = phase;
    deadline_ = time ? later(SteadyTime::clock::now(), *time) : SteadyTime::max();
  }

  /// Runs `step` on the I/O thread, unless the connection has closed by then.
  template <class Step>
  static void come_back(std::shared_ptr<HttpConnection> self, Step step) {
    asio::io_context& io = self->hub_.io;
    asio::post(io, [self = std::move(self), step = std::move(step)]() mutable {
      if (self->phase_ != Phase::closed) step(*self);
    });
  }

  // Reading

  void read() {
    socket_.async_read_some(input_.prepare(phase_ == Phase::body ? 4 * small_body : 2048),
                            [self = shared_from_this()](error_code error, std::size_t bytes) {
                              if (error == asio::error::operation_aborted || self->phase_ > Phase::body)
                                return;
                              if (error) return self->close();
                              self->input_.commit(bytes);
                              self->parse();
                            });
  }

  void parse() {
    if (phase_ == Phase::idle) enter(Phase::head, hub_.options.client_timeout);
    while (input_.size() > 0 && !parser_->is_done()) {
      error_code error;
      const std::size_t used = parser_->put(input_.data(), error);
      input_.consume(used);
      if (error == beast::http::error::need_more) {
        if (input_.size() <= hub_.options.max_header) break;
        error = beast::http::error::header_limit;
      }
      if (error) return refuse(answer_to(error));
      if (phase_ == Phase::head && parser_->is_header_done()) return begin_body();
    }
    if (parser_->is_done()) return route();
    if (phase_ == Phase::body && !count_body()) {
      return refuse(problem_response(503, "too many large requests are in progress"));
    }
    read();
  }

  [[nodiscard]] Response answer_to(error_code error) const {
    if (error == beast::http::error::body_limit) return body_too_large(hub_.options.max_body);
    if (error == beast::http::error::header_limit) {
      return problem_response(
          431, fmt::format("the headers are larger than the limit of {} bytes", hub_.options.max_header));
    }
    return problem_response(400, "this is not an HTTP/1.1 request: " + error.message());
  }

  void begin_body() {
    const auto& message = parser_->get();
    request_ = {.method = std::string{message.method_string()}, .target = std::string{message.target()}};
    request_.headers.reserve(8);
    for (const auto& field : message) request_.headers.emplace_back(field.name_string(), field.value());
    framing_ = {message.version() < 11, parser_->keep_alive(), request_.method == "HEAD"};
    // A proxy could disagree about where such a request ends.
    if (!request_.header("Transfer-Encoding").empty() && !parser_->chunked()) {
      return refuse(problem_response(400, "the only Transfer-Encoding is chunked"));
    }
    if (parser_->is_done()) return route();
    if (!parser_->chunked() && *parser_->content_length() <= small_body) return invite_body();
    enter(Phase::routing);
    hub_.helpers.post([self = shared_from_this()]() mutable {
      std::optional<Response> refusal = self->hub_.router->refusal(self->request_);
      come_back(std::move(self), [refusal = std::move(refusal)](HttpConnection& connection) mutable {
        refusal ? connection.refuse(std::move(*refusal)) : connection.invite_body();
      });
    });
  }

  void invite_body() {
    if (framing_.old_client || !equal_ignoring_case(request_.header("Expect"), "100-continue"))
      return read_body();
    send({"HTTP/1.1 100 Continue\r\n\r\n"}, &HttpConnection::read_body);
  }

  void read_body() {
    enter(Phase::body, hub_.options.client_timeout);
    parse();
  }

  /// Gives the client time for the bytes that it has sent. False when the server holds too many.
  bool count_body() {
    const std::size_t size = parser_->get().body().size();
    if (size <= small_body) return true;
    const std::size_t more = size - std::exchange(body_bytes_, size);
    deadline_ = later(deadline_, time_per_body_byte * static_cast<std::int64_t>(more));
    hub_.body_bytes += more;
    return hub_.body_bytes / 8 <= hub_.options.max_body;
  }

  void release_body() { hub_.body_bytes -= std::exchange(body_bytes_, 0); }

  void route() {
    enter(Phase::routing);
    request_.body = std::move(parser_->get().body());
    hub_.router->handle(std::move(request_), [self = shared_from_this()](Response response) mutable {
      come_back(std::move(self), [response = std::move(response)](HttpConnection& connection) mutable {
        connection.respond(std::move(response));
      });
    });
  }

  // Writing

  /// The pieces must stay alive until `next` is called.
  void send(std::array<std::string_view, 3> pieces, Next next) {
    enter(Phase::writing, hub_.options.client_timeout);
    const std::array buffers{asio::const_buffer{pieces[0].data(), pieces[0].size()},
                             asio::const_buffer{pieces[1].data(), pieces[1].size()},
                             asio::const_buffer{pieces[2].data(), pieces[2].size()}};
    socket_.async_write_some(
        buffers, [self = shared_from_this(), pieces, next](error_code error, std::size_t bytes) mutable {
          if (error || self->phase_ == Phase::closed) return self->close();
          std::size_t left = 0;
          for (std::string_view& piece : pieces) {
            const std::size_t sent = std::min(bytes, piece.size());
            piece.remove_prefix(sent);
            bytes -= sent;
            left += piece.size();
          }
          left > 0 ? self->send(pieces, next) : ((*self).*next)();
        });
  }

  void respond(Response response) {
    parser_.reset();
    release_body();
    framing_.keep_alive = framing_.keep_alive && !last_request_ && !response.stream;
    head_ = response_head(response, framing_);
    response_ = framing_.head_only ? Response{} : std::move(response);
    send({head_, response_.body}, response_.stream ? &HttpConnection::begin_stream
                                  : response_.file ? &HttpConnection::send_file
                                                   : &HttpConnection::finish);
  }

  void send_file() {
    if (response_.file->length == 0) return finish();
    enter(Phase::routing);
    if (!file_) file_ = std::make_unique<std::ifstream>();
    hub_.helpers.post([self = shared_from_this()]() mutable {
      const bool whole = self->read_file_piece();
      come_back(std::move(self), [whole](HttpConnection& connection) {
        whole ? connection.send({connection.response_.body}, &HttpConnection::send_file) : connection.close();
      });
    });
  }

  /// On a helper thread, while the I/O thread leaves the file and the body alone.
  bool read_file_piece() {
    FilePart& part = *response_.file;
    if (!file_->is_open()) {
      file_->open(part.path, std::ios::binary);
      file_->seekg(part.offset);
    }
    const std::int64_t size = std::min(part.length, file_piece);
    part.length -= size;
    response_.body.resize(static_cast<std::size_t>(size));
    return static_cast<bool>(file_->read(response_.body.data(), size));
  }

  void finish() {
    response_ = {};
    response_.body.shrink_to_fit();
    file_.reset();
    if (framing_.keep_alive && !last_request_) return next_request();
    if (last_request_) return close();
    // Closing with unread input would reset the connection, and the client would lose the answer.
    enter(Phase::lingering, 2s);
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);  // NOLINT(bugprone-unused-return-value)
    if (!std::exchange(discarding_, true)) discard_input();
  }

  /// Reads until the client closes.
  void discard_input() {
    input_.clear();
    socket_.async_read_some(input_.prepare(phase_ == Phase::lingering ? 4 * small_body : 256),
                            [self = shared_from_this()](error_code error, std::size_t /*bytes*/) {
                              error ? self->close() : self->discard_input();
                            });
  }

  // Event streams

  void begin_stream() {
    error_code ignored;
    // What the kernel holds for a client that does not read is stale by the time it does.
    socket_.set_option(Socket::send_buffer_size{32 << 10}, ignored);  // NOLINT(bugprone-unused-return-value)
    response_.stream->on_ready([&io = hub_.io, weak = weak_from_this()] {
      asio::post(io, [weak] {
        if (const auto self = weak.lock(); self && self->phase_ == Phase::streaming) self->send_event();
      });
    });
    discarding_ = true;
    discard_input();
    send_event();
  }

  void send_event() {
    enter(Phase::streaming);
    const bool chunked = !framing_.old_client;
    event_ = response_.stream->next();
    if (event_) {
      head_ = chunked ? fmt::format("{:x}\r\n", event_->size()) : "";
      send({head_, *event_, chunked ? "\r\n" : ""}, &HttpConnection::send_event);
    } else if (response_.stream->ended()) {
      end_stream();
      send({chunked ? "0\r\n\r\n" : ""}, &HttpConnection::finish);
    }
  }

  void end_stream() {
    if (const auto stream = std::exchange(response_.stream, nullptr)) stream->on_ready(nullptr);
  }

  Hub& hub_;
  Socket socket_;
  Phase phase_ = Phase::idle;
  SteadyTime deadline_ = SteadyTime::max();
  bool last_request_ = false;
  bool discarding_ = false;

  beast::flat_buffer input_;
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  Request request_;
  std::size_t body_bytes_ = 0;

  Framing framing_;
  std::string head_;
  Response response_;
  std::unique_ptr<std::ifstream> file_;
  std::shared_ptr<const std::string> event_;
};

}  // namespace

void serve_connection(Hub& hub, Socket socket, bool over_limit) {
  const auto connection = std::make_shared<HttpConnection>(hub, std::move(socket));
  hub.connections.insert(connection);
  if (!over_limit) return connection->next_request();
  connection->refuse(problem_response(
      503, fmt::format("the limit of {} connections is reached", hub.options.max_connections)));
}

}  // namespace taskwell::http
