#include "mount.hpp"

#include <algorithm>
#include <fstream>

namespace http = taskwell::http;
using namespace std::chrono_literals;

namespace {

bool send_event(http::EventStream& stream, httplib::DataSink& sink) {
  if (const auto event = stream.next(1s)) return sink.write(event->data(), event->size());
  if (stream.ended()) sink.done();
  return sink.is_writable();
}

bool send_piece(std::ifstream& file, std::size_t wanted, httplib::DataSink& sink) {
  std::string piece(std::min<std::size_t>(wanted, 64 * 1024), '\0');
  return file.read(piece.data(), std::ssize(piece)) && sink.write(piece.data(), piece.size());
}

void forward(http::Router& router, const httplib::Request& request, httplib::Response& response) {
  const http::Response answer = router.handle(
      {request.method, request.target, {request.headers.begin(), request.headers.end()}, request.body});
  // The router has applied any Range; cpp-httplib would apply it again.
  const_cast<httplib::Request&>(request).ranges.clear();

  response.status = answer.status;
  const std::string type{answer.header("Content-Type")};
  if (answer.stream) {
    response.set_chunked_content_provider(
        type,
        [stream = answer.stream](std::size_t, httplib::DataSink& sink) { return send_event(*stream, sink); });
  } else if (answer.file && answer.file->length > 0) {
    const auto file = std::make_shared<std::ifstream>(answer.file->path, std::ios::binary);
    file->seekg(answer.file->offset);
    response.set_content_provider(static_cast<std::size_t>(answer.file->length), type,
                                  [file](std::size_t, std::size_t wanted, httplib::DataSink& sink) {
                                    return send_piece(*file, wanted, sink);
                                  });
  } else {
    response.body = answer.body;
  }
  for (const auto& [name, value] : answer.headers) {
    if (!response.has_header(name)) response.set_header(name, value);
  }
}

}  // namespace

void mount(httplib::Server& server, const std::string& prefix, http::Router& router) {
  const auto handler = [&router](const httplib::Request& request, httplib::Response& response) {
    forward(router, request, response);
  };
  const std::string paths = prefix + "(/.*)?";
  server.Get(paths, handler).Post(paths, handler).Put(paths, handler).Delete(paths, handler);
}
