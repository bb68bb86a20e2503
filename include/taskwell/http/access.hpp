#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <taskwell/http/message.hpp>

namespace taskwell::http {

enum class Role {
  user,    ///< Starts the kinds listed for them; follows, cancels and downloads only their own jobs.
  viewer,  ///< Reads everything and changes nothing.
  admin,   ///< An operator, who may do everything.
};

struct Caller {
  /// A user must have one: it is recorded as the owner of their jobs.
  std::string name{};
  Role role = Role::user;
  /// What a user may start.
  std::vector<std::string> kinds{};
};

/// Who may use the API. The page's own files and /healthz hold no data, and need nothing.
struct Access {
  /// Whoever has it is an admin.
  std::string token{};
  /// Whoever has it is a viewer.
  std::string read_only_token{};
  /// Names the caller of a request that has neither token, or gives nothing to refuse it. It may block, is
  /// called from several threads at once, and must not rely on the body.
  std::function<std::optional<Caller>(const Request&)> authenticate{};
  /// Makes everyone an admin, provided that neither `token` nor `authenticate` is set.
  bool open = false;
  /// The names by which browsers reach this server, such as "jobs.example.com" or "intranet:8080".
  /// Localhost, IP addresses and this machine's name are always accepted; "*" accepts any Host header.
  std::vector<std::string> hosts{};
};

}  // namespace taskwell::http
