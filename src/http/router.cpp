#include <taskwell/http/router.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>

#include <taskwell/scheduler.hpp>

#include "http/feed.hpp"
#include "http/gate.hpp"
#include "http/page.hpp"
#include "http/routing.hpp"
#include "http/waits.hpp"

namespace taskwell::http {
namespace {

Response shutting_down() { return problem_response(503, "the server is shutting down"); }

bool only_reads(const Request& request) { return request.method == "GET" || request.method == "HEAD"; }

/// "jobs/" becomes "/jobs".
RouterOptions with_plain_prefix(RouterOptions options) {
  std::string prefix;
  for (const std::string_view segment : split(options.prefix, '/')) prefix += "/" + url_encode(segment);
  options.prefix = std::move(prefix);
  return options;
}

}  // namespace

Call::Call(Services& owner, Request received, Router::Reply reply)
    : services(owner), jobs(owner.jobs()), request(std::move(received)), reply_(std::move(reply)) {}

Call::~Call() {
  if (reply_) reply(shutting_down());
  services.forget_call();
}

void Call::reply(Response response) {
  if (const Router::Reply send = std::exchange(reply_, nullptr)) send(std::move(response));
}

/// Requests run in a runtime of the router's own, so that the application cannot pause, fill or shut down
/// the means of looking at it. Writes have a pool apart, because they wait for the disk.
class Router::Impl final : public Services {
 public:
  Impl(Scheduler& jobs, RouterOptions options)
      : jobs_(jobs),
        options_(with_plain_prefix(std::move(options))),
        prefix_(parse_target("/" + options_.prefix).path),
        gate_(options_.access),
        feed_(jobs, options_.max_streams) {}

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    close();
    std::unique_lock lock{mutex_};
    idle_.wait(lock, [this] { return calls_ == 0; });
    lock.unlock();
    runtime_.reset();
  }

  void handle(Request request, Reply reply) {
    {
      const std::lock_guard lock{mutex_};
      ++calls_;
    }
    auto call = std::make_shared<Call>(*this, std::move(request), std::move(reply));
    if (Answer answer = attempt([&] { return answer_at_once(*call); })) {
      call->reply(std::move(*answer));
      return;
    }
    const Pool& pool = only_reads(call->request) ? reads_ : writes_;
    run_in(pool, std::move(call), [this](Call& started) -> Answer {
      if (closed_) return shutting_down();
      const Route& route = admit(started.request, started.target, started.caller, started.arguments);
      // A handler that answers later may hand the call to another thread.
      const bool changes = !only_reads(started.request);
      Answer answer = route.handler(started);
      if (changes) feed_.note_change();
      return answer;
    });
  }

  [[nodiscard]] Answer refusal(const Request& head) const {
    return attempt([&]() -> Answer {
      Caller caller;
      std::vector<std::string> arguments;
      static_cast<void>(admit(head, below_prefix(head), caller, arguments));
      return std::nullopt;
    });
  }

  void close() {
    closed_ = true;
    feed_.close();
    waits_.close();
  }

  Scheduler& jobs() override { return jobs_; }
  [[nodiscard]] const RouterOptions& options() const override { return options_; }
  Feed& feed() override { return feed_; }
  Waits& waits() override { return waits_; }
  void resume(std::shared_ptr<Call> call, Step step) override {
    // A copy, because the router may be gone as soon as the task has run.
    const Pool pool = reads_;
    run_in(pool, std::move(call), std::move(step));
  }

  void forget_call() override {
    const std::lock_guard lock{mutex_};
    if (--calls_ == 0) idle_.notify_all();
  }

 private:
  void run_in(const Pool& pool, std::shared_ptr<Call> call, Step step) {
    pool.post([this, call = std::move(call), step = std::move(step)] {
      if (Answer answer = attempt([&] { return step(*call); })) call->reply(std::move(*answer));
    });
  }

  [[nodiscard]] Target below_prefix(const Request& request) const {
    Target target = parse_target(request.target);
    const auto [rest_of_prefix, rest] =
        std::mismatch(prefix_.begin(), prefix_.end(), target.path.begin(), target.path.end());
    if (rest_of_prefix != prefix_.end()) throw NotFound{"there is nothing at this path"};
    target.path.erase(target.path.begin(), rest);
    return target;
  }

  /// Serves what needs neither the store nor a caller.
  Answer answer_at_once(Call& call) const {
    if (closed_) return shutting_down();
    const Request& request = call.request;
    if (request.body.size() > options_.max_body) return body_too_large(options_.max_body);
    const Target& target = call.target = below_prefix(request);
    if (!only_reads(request) || target.path.size() > 1) return std::nullopt;
    // A load balancer sends any Host, and nothing more is told to a stranger.
    if (!target.path.empty() && target.path.front() == "healthz") {
      return jobs_.health().ok() ? json_response(R"({"status":"ok"})")
                                 : problem_response(503, "degraded: the store or one of the loops is down");
    }
    gate_.check_host(request);
    if (target.path.empty() && !target.final_slash) {
      const std::size_t query = std::min(request.target.find('?'), request.target.size());
      const std::string location = url_encode(prefix_.back()) + "/" + request.target.substr(query);
      return Response{.status = 303, .headers = {{"Location", location}}};
    }
    return serve_page(request, target, gate_);
  }

  const Route& admit(const Request& request, const Target& target, Caller& caller,
                     std::vector<std::string>& arguments) const {
    gate_.check_host(request);
    gate_.check_origin(request);
    caller = gate_.identify(request);
    const Route& route = find_route(request.method, target, arguments);
    check_use(route, caller, target);
    return route;
  }

  template <class F>
  Answer attempt(const F& step) const {
    try {
      return step();
    } catch (...) {
      return answer_to_exception();
    }
  }

  [[nodiscard]] Response answer_to_exception() const {
    try {
      throw;
    } catch (const WrongMethod& error) {
      Response response = problem_response(error.status(), error.what());
      response.headers.emplace_back("Allow", error.allowed());
      return response;
    } catch (const Problem& error) {
      return problem_response(error.status(), error.what());
    } catch (const LimitExceeded& error) {
      return problem_response(413, error.what());
    } catch (const InvalidArgument& error) {
      return problem_response(400, error.what());
    } catch (const Gone& error) {
      return problem_response(410, error.what());
    } catch (const NotFound& error) {
      return problem_response(404, error.what());
    } catch (const Conflict& error) {
      return problem_response(409, error.what());
    } catch (const Refused& error) {
      return problem_response(429, error.what());
    } catch (const Unavailable& error) {
      return problem_response(503, error.what());
    } catch (...) {
      jobs_.runtime().log(LogLevel::error,
                          "a request failed: " + printable(message_of(std::current_exception())));
      return problem_response(500, "the request failed unexpectedly; the server's log has the cause");
    }
  }

  Scheduler& jobs_;
  const RouterOptions options_;
  const std::vector<std::string> prefix_;
  const Gate gate_;
  Feed feed_;
  std::optional<Runtime> runtime_{std::in_place, RuntimeOptions{.thread_name = "tw-http"}};
  const Pool reads_ = runtime_->pool("reads", {.limit = 16});
  const Pool writes_ = runtime_->pool("writes", {.limit = 64});
  Waits waits_{reads_};

  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t calls_ = 0;
};

Router::Router(Scheduler& jobs, RouterOptions options)
    : impl_(std::make_unique<Impl>(jobs, std::move(options))) {}

Router::~Router() = default;

Response Router::handle(Request request) {
  const Promise<Response> promise;
  handle(std::move(request), [promise](Response response) { promise.set_value(std::move(response)); });
  return promise.future().get();
}

void Router::handle(Request request, Reply reply) { impl_->handle(std::move(request), std::move(reply)); }

std::optional<Response> Router::refusal(const Request& head) const { return impl_->refusal(head); }

void Router::close() { impl_->close(); }

}  // namespace taskwell::http
