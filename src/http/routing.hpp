#pragma once

#include "http/call.hpp"

namespace taskwell::http {

/// The route that serves a request, whose placeholders' values go to `arguments`. Throws NotFound, or
/// WrongMethod when only other methods have that path.
[[nodiscard]] const Route& find_route(std::string_view method, const Target& target,
                                      std::vector<std::string>& arguments);

/// Throws Problem unless `caller` may use `route`, and InvalidArgument for a query that it does not take.
void check_use(const Route& route, const Caller& caller, const Target& target);

class WrongMethod : public Problem {
 public:
  explicit WrongMethod(const std::string& allowed)
      : Problem(405, "this path takes " + allowed), allowed_(allowed) {}
  [[nodiscard]] const std::string& allowed() const { return allowed_; }

 private:
  std::string allowed_;
};

}  // namespace taskwell::http
