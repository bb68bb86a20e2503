#include <taskwell/server.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include <taskwell/scheduler.hpp>

#include "http/digest.hpp"
#include "http/listener.hpp"
#include "http/syntax.hpp"

namespace taskwell {
namespace {

/// Leaves descriptors for the store, the jobs, and the files that are being downloaded.
ServerOptions within_file_limit(ServerOptions options) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t needed = 2 * rlim_t{options.max_connections};
  if (options.raise_file_limit && files.rlim_cur < needed) {
    files.rlim_cur = std::min(needed, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
  }
  options.max_connections = std::min<rlim_t>(options.max_connections, files.rlim_cur / 4 * 3);
  return options;
}

}  // namespace

class Server::Impl {
 public:
  Impl(Scheduler& jobs, const ServerOptions& options) : listener(options) {
    http::Access access = options.access;
    const char* const from_environment = std::getenv("TASKWELL_TOKEN");
    if (access.token.empty() && from_environment != nullptr) access.token = from_environment;
    access.token = std::string{trim(access.token)};
    access.open = access.open && listener.on_loopback();
    access.hosts.push_back(http::parse_authority(options.listen).host + ":" +
                           std::to_string(listener.port()));
    const bool makes_token = access.token.empty() && !access.authenticate && !access.open;
    if (makes_token) access.token = http::random_token();
    token = access.token;

    url = "http://" + listener.host() + ":" + std::to_string(listener.port()) + "/";
    for (const std::string_view segment : http::split(options.prefix, '/'))
      url += http::url_encode(segment) + "/";
    link = makes_token ? url + "?token=" + token : url;

    router.emplace(jobs, http::RouterOptions{options.prefix, std::move(access), options.max_body,
                                             options.max_connections * 3 / 4});
    listener.start(*router);
    if (makes_token) jobs.runtime().log(LogLevel::info, "the dashboard is at " + link);
  }

  /// The router is destroyed first: its last replies go to the listener.
  http::Listener listener;
  std::optional<http::Router> router;
  std::string token;
  std::string url;
  std::string link;
};

Server::Server(Scheduler& jobs, ServerOptions options)
    : impl_(std::make_unique<Impl>(jobs, within_file_limit(std::move(options)))) {}

Server::~Server() { stop(); }

int Server::port() const { return impl_->listener.port(); }

std::string Server::url() const { return impl_->url; }

std::string Server::link() const { return impl_->link; }

const std::string& Server::token() const { return impl_->token; }

void Server::stop() {
  impl_->router->close();
  impl_->listener.stop();
}

}  // namespace taskwell
