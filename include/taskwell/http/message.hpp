#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <taskwell/time.hpp>

namespace taskwell::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// The first value of a header, whatever the case of its name; empty when there is none.
[[nodiscard]] std::string_view find_header(const Headers& headers, std::string_view name);

struct Request {
  std::string method = "GET";
  /// The path and the query as they were sent: with the router's prefix, and not decoded.
  std::string target = "/";
  Headers headers{};
  std::string body{};

  [[nodiscard]] std::string_view header(std::string_view name) const { return find_header(headers, name); }
  /// Empty when there is none.
  [[nodiscard]] std::string_view cookie(std::string_view name) const;
};

/// One client's server-sent events. It holds one event at most: a reader that falls behind is given a
/// fresh snapshot. Destroying it unsubscribes. Thread-safe, and may outlive its router.
class EventStream {
 public:
  EventStream() = default;
  EventStream(const EventStream&) = delete;
  EventStream& operator=(const EventStream&) = delete;
  virtual ~EventStream() = default;

  /// The next bytes to send, or null if there are none within `wait`.
  [[nodiscard]] virtual std::shared_ptr<const std::string> next(Duration wait = {}) = 0;
  /// True once the router has closed.
  [[nodiscard]] virtual bool ended() const = 0;
  /// For event loops: `listener` is called, on another thread, when there is something new or the stream
  /// ends. It must be quick, and must not call this stream.
  virtual void on_ready(std::function<void()> listener) = 0;
};

struct FilePart {
  std::filesystem::path path{};
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

/// Its content is `file` or `stream` if one is set, and `body` otherwise. The headers leave the framing
/// (Content-Length, Transfer-Encoding) to the server, which also omits the content after HEAD.
struct Response {
  int status = 200;
  Headers headers{};
  std::string body{};
  std::optional<FilePart> file{};
  std::shared_ptr<EventStream> stream{};

  [[nodiscard]] std::string_view header(std::string_view name) const { return find_header(headers, name); }
};

}  // namespace taskwell::http
