#include "http/routing.hpp"

#include <algorithm>

#include <taskwell/text.hpp>

namespace taskwell::http {
namespace {

bool matches(std::string_view pattern, const Target& target, std::vector<std::string>& arguments) {
  arguments.clear();
  for (const std::string& segment : target.path) {
    if (pattern.empty()) return false;
    const std::string_view expected = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(expected.size() + 1);
    if (expected.starts_with('{')) {
      arguments.push_back(segment);
    } else if (expected != segment) {
      return false;
    }
  }
  return pattern.empty();
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto group : {job_routes(), control_routes(), status_routes()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return routes;
}

const Route& find_route(std::string_view method, const Target& target, std::vector<std::string>& arguments) {
  for (const Route& route : all_routes()) {
    if (route.method == (method == "HEAD" ? "GET" : method) && matches(route.path, target, arguments))
      return route;
  }
  std::string allowed;
  std::vector<std::string> paths;
  for (const Route& route : all_routes()) {
    if (matches(route.path, target, arguments))
      allowed += (allowed.empty() ? "" : ", ") + std::string{route.method};
    paths.emplace_back(route.path);
  }
  if (!allowed.empty()) throw WrongMethod{allowed};
  std::string path;
  for (const std::string& segment : target.path) path += "/" + segment;
  throw NotFound{"there is nothing at " + in_quotes(path) + did_you_mean(path, paths)};
}

void check_use(const Route& route, const Caller& caller, const Target& target) {
  if (caller.role == Role::viewer && route.method != "GET") throw Problem{403, "your access is read-only"};
  if (caller.role < route.role) throw Problem{403, "only an operator may do this"};
  if (target.query.empty()) return;
  const std::vector<std::string_view> known = split(route.parameters, ' ');
  std::vector<std::string_view> seen;
  for (const auto& [name, value] : target.query) {
    // Clients add _=TIME to get past caches.
    if (name == "_") continue;
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      throw InvalidArgument{"unknown parameter " + in_quotes(name) +
                            did_you_mean(name, {known.begin(), known.end()})};
    }
    if (std::find(seen.begin(), seen.end(), name) != seen.end()) {
      throw InvalidArgument{"the parameter " + in_quotes(name) + " is given twice"};
    }
    seen.push_back(name);
  }
}

}  // namespace taskwell::http
