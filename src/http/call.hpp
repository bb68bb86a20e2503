#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <taskwell/http/router.hpp>

#include "http/responses.hpp"
#include "http/syntax.hpp"

namespace taskwell::http {

class Feed;
class Waits;
class Call;

/// Nothing means that the call will be answered later.
using Answer = std::optional<Response>;

/// What the routes work with.
class Services {
 public:
  using Step = std::function<Answer(Call&)>;

  [[nodiscard]] virtual Scheduler& jobs() = 0;
  [[nodiscard]] virtual const RouterOptions& options() const = 0;
  [[nodiscard]] virtual Feed& feed() = 0;
  [[nodiscard]] virtual Waits& waits() = 0;
  /// Runs `step` on a thread that may read the store, and replies with what it gives or throws.
  virtual void resume(std::shared_ptr<Call> call, Step step) = 0;
  /// A call has been destroyed.
  virtual void forget_call() = 0;

 protected:
  ~Services() = default;
};

/// One request on its way to an answer. The router lives as long as any call does. Used by one thread at
/// a time.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Services& owner, Request received, Router::Reply reply);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  /// Answers 503 if nothing else was said.
  ~Call();

  /// Only the first reply counts.
  void reply(Response response);

  [[nodiscard]] bool by_user() const { return caller.role == Role::user; }

  Services& services;
  Scheduler& jobs;
  Request request;
  Target target{};
  Caller caller{};
  /// What stands in the path for the route's {placeholders}.
  std::vector<std::string> arguments{};

 private:
  Router::Reply reply_;
};

struct Route {
  std::string_view method;
  std::string_view path;
  /// The least that may use it.
  Role role;
  Answer (*handler)(Call&);
  /// Its query parameters, with spaces between.
  std::string_view parameters{};
};

[[nodiscard]] std::span<const Route> job_routes();
[[nodiscard]] std::span<const Route> control_routes();
[[nodiscard]] std::span<const Route> status_routes();

/// The first that matches a request serves it.
[[nodiscard]] const std::vector<Route>& all_routes();

}  // namespace taskwell::http
