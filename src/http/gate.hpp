#pragma once

#include <optional>
#include <string>
#include <vector>

#include <taskwell/http/access.hpp>

namespace taskwell::http {

/// Decides who is calling. Its checks throw Problem.
class Gate {
 public:
  /// Throws InvalidArgument for access that lets nobody in, or a token that a header cannot carry.
  explicit Gate(Access access);

  /// Refuses a name that is not ours, as a page that has pointed its own name at this machine sends.
  void check_host(const Request& request) const;
  /// Refuses a request that a page of another origin made.
  void check_origin(const Request& request) const;
  [[nodiscard]] Caller identify(const Request& request) const;

  /// The Set-Cookie value that stands for the token of a link, or nothing when it is wrong.
  [[nodiscard]] std::optional<std::string> cookie_for(std::string_view token, const Request& request) const;

 private:
  struct Key {
    std::string token;
    /// All the ports of a host share its cookies, so each token has a name of its own.
    std::string cookie_name;
    std::string cookie_value;
    Role role;
  };

  void add_key(std::string_view token, Role role);
  [[nodiscard]] const Key* find_key(std::string_view token) const;

  Access access_;
  std::vector<Key> keys_;
  std::vector<std::string> host_names_;
};

}  // namespace taskwell::http
