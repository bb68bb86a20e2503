#include "http/gate.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <taskwell/text.hpp>

#include "http/digest.hpp"
#include "http/responses.hpp"
#include "http/syntax.hpp"

namespace taskwell::http {
namespace {

/// Takes the same time wherever they differ.
bool same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t i = 0; i < given.size(); ++i) difference |= static_cast<unsigned>(given[i] ^ secret[i]);
  return difference == 0;
}

bool is_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return lower(name.data());
}

/// "https://example.com:8443/" without its scheme and path.
std::string_view authority_of(std::string_view url) {
  if (const std::size_t scheme = url.find("://"); scheme != std::string_view::npos)
    url.remove_prefix(scheme + 3);
  return url.substr(0, url.find('/'));
}

}  // namespace

Gate::Gate(Access access) : access_(std::move(access)), host_names_{"localhost", machine_name()} {
  add_key(access_.token, Role::admin);
  access_.open = access_.open && keys_.empty() && !access_.authenticate;
  add_key(access_.read_only_token, Role::viewer);
  if (keys_.empty() && !access_.authenticate && !access_.open) {
    throw InvalidArgument{"nobody could use this API: give it a token, or an authenticate callback"};
  }
  for (std::string& host : access_.hosts) {
    host = lower(authority_of(trim(host)));
    host_names_.push_back(parse_authority(host).host);
  }
}

void Gate::add_key(std::string_view token, Role role) {
  if (token.empty()) return;
  token = trim(token);
  const auto visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (token.empty() || !std::all_of(token.begin(), token.end(), visible)) {
    throw InvalidArgument{"a token may hold only ASCII letters, digits and punctuation"};
  }
  if (find_key(token) != nullptr) {
    throw InvalidArgument{"the read-only token must differ from the token"};
  }
  keys_.push_back({std::string{token}, "taskwell_" + digest(token).substr(0, 8), url_encode(token), role});
}

const Gate::Key* Gate::find_key(std::string_view token) const {
  for (const Key& key : keys_) {
    if (same_secret(token, key.token)) return &key;
  }
  return nullptr;
}

void Gate::check_host(const Request& request) const {
  std::string host = parse_authority(request.header("Host")).host;
  if (host.ends_with('.')) host.pop_back();
  // Browsers always send a Host.
  if (host.empty() || is_address(host) || host.ends_with(".localhost")) return;
  for (const std::string& name : host_names_) {
    if (name == host || name == "*") return;
  }
  throw Problem{403, "this server does not answer to the name " + in_quotes(host) + "; add it to its hosts"};
}

void Gate::check_origin(const Request& request) const {
  const std::string_view site = request.header("Sec-Fetch-Site");
  const std::string_view origin = request.header("Origin");
  // The browser's own verdict holds behind any proxy; it is sent to HTTPS sites and to localhost.
  if (site == "same-origin") return;
  if (origin.empty()) {
    const bool follows_link = request.method == "GET" && request.header("Sec-Fetch-Dest") == "document";
    if (site.empty() || site == "none" || follows_link) return;
  } else if (site.empty()) {
    const auto matches = [from = authority_of(origin)](std::string_view host) {
      return !host.empty() && equal_ignoring_case(host, from);
    };
    if (matches(request.header("Host")) || matches(request.header("X-Forwarded-Host")) ||
        std::any_of(access_.hosts.begin(), access_.hosts.end(), matches)) {
      return;
    }
    throw Problem{403, "requests from the origin " + in_quotes(origin) +
                           " are refused; if that is this server's proxy, add it to its hosts"};
  }
  throw Problem{403, "requests from a page of another origin are refused"};
}

Caller Gate::identify(const Request& request) const {
  const std::string_view authorization = request.header("Authorization");
  const bool bearer = equal_ignoring_case(authorization.substr(0, 7), "Bearer ");
  for (const Key& key : keys_) {
    if (bearer ? same_secret(trim(authorization.substr(7)), key.token)
               : same_secret(request.cookie(key.cookie_name), key.cookie_value)) {
      return {.role = key.role};
    }
  }
  if (access_.open) return {.role = Role::admin};
  if (!access_.authenticate) {
    throw Problem{401, bearer ? "the token is wrong" : "send the token as \"Authorization: Bearer TOKEN\""};
  }
  std::optional<Caller> caller = access_.authenticate(request);
  // An empty owner would select everyone's jobs.
  if (!caller || (caller->role == Role::user && caller->name.empty())) throw Problem{401, "sign in first"};
  return std::move(*caller);
}

std::optional<std::string> Gate::cookie_for(std::string_view token, const Request& request) const {
  // A + that was pasted into a link arrives as a space.
  std::string with_plus{token};
  std::replace(with_plus.begin(), with_plus.end(), ' ', '+');
  const Key* key = find_key(with_plus);
  if (key == nullptr) key = find_key(trim(token));
  if (key == nullptr) return std::nullopt;
  // With no Path, the browser takes the folder that it asked for, whatever prefix a proxy has removed.
  return key->cookie_name + "=" + key->cookie_value + "; HttpOnly; SameSite=Strict; Max-Age=2592000" +
         (request.header("X-Forwarded-Proto") == "https" ? "; Secure" : "");
}

}  // namespace taskwell::http
