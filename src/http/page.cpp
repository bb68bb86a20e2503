#include "http/page.hpp"

#include <map>

#include "http/digest.hpp"
#include "http/responses.hpp"
#include "web/assets.hpp"

namespace taskwell::http {
namespace {

constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

struct File {
  web::Asset asset;
  /// Weak, because it stands for both encodings.
  std::string etag;
};

const File* find_file(std::string_view path) {
  static const auto files = [] {
    std::map<std::string_view, File> all;
    for (const web::Asset& asset : web::assets())
      all[asset.path] = {asset, "W/\"" + digest(asset.bytes) + '"'};
    return all;
  }();
  const auto found = files.find(path);
  return found == files.end() ? nullptr : &found->second;
}

bool accepts_gzip(const Request& request) {
  for (const std::string_view coding : split(request.header("Accept-Encoding"), ',')) {
    const std::string_view weight = parameter(coding, ';', "q");
    if (coding.starts_with("gzip")) return weight.empty() || weight.find_first_not_of("0.") != weight.npos;
  }
  return false;
}

Response serve(const File& file, const Request& request, int status) {
  Response response{.status = status,
                    .headers = {{"Content-Type", std::string{file.asset.content_type}},
                                {"ETag", file.etag},
                                {"Cache-Control", "no-cache"},
                                {"Vary", "Accept-Encoding"},
                                {"Content-Security-Policy", content_policy},
                                {"Referrer-Policy", "same-origin"},
                                {"X-Content-Type-Options", "nosniff"}}};
  if (status == 200 && request.header("If-None-Match").find(file.etag) != std::string_view::npos) {
    response.status = 304;
  } else if (accepts_gzip(request)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.body = file.asset.gzipped;
  } else {
    response.body = file.asset.bytes;
  }
  return response;
}

}  // namespace

std::optional<Response> serve_page(const Request& request, const Target& target, const Gate& gate) {
  if (target.path.size() > 1 || (!target.path.empty() && target.final_slash)) return std::nullopt;
  const File* file = find_file(target.path.empty() ? "index.html" : std::string_view{target.path.front()});
  if (file == nullptr) return std::nullopt;
  const std::string_view token = target.param("token");
  if (!target.path.empty() || token.empty()) return serve(*file, request, 200);

  const std::optional<std::string> cookie = gate.cookie_for(token, request);
  if (!cookie) return serve(*file, request, 401);
  Response response = data_response("text/plain", {}, 303);
  response.headers.emplace_back("Location", "./");
  response.headers.emplace_back("Set-Cookie", *cookie);
  return response;
}

}  // namespace taskwell::http
