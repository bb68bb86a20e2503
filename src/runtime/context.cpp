#include <taskwell/context.hpp>

#include <cmath>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/meter.hpp"
#include "runtime/observer.hpp"
#include "runtime/wait.hpp"

namespace taskwell {

using detail::Meter;
using detail::MeterRef;

namespace {

/// The reference that a Context holds until its destructor.
Meter* keep(const MeterRef& meter) {
  retain(*meter);
  return meter.get();
}

Meter* start_meter(detail::PoolCore* pool) {
  const MeterRef meter = Meter::make(pool);
  meter->begin({});
  return keep(meter);
}

}  // namespace

Context::Context() : own_(start_meter(nullptr)), root_(own_), unwinding_(std::uncaught_exceptions()) {}

Context::Context(Runtime& runtime)
    : own_(start_meter(&detail::core_of(runtime.default_pool()))),
      root_(own_),
      unwinding_(std::uncaught_exceptions()) {}

Context::Context(Meter& meter) noexcept : own_(&meter), root_(own_) {}

Context::Context(Context& parent, double weight)
    : JobAccess(parent),
      own_(keep(parent.meter().add_step(weight))),
      root_(parent.root_),
      unwinding_(std::uncaught_exceptions()) {}

Context::~Context() {
  if (unwinding_ < 0) return;
  const MeterRef own = MeterRef::adopt(&meter());
  const auto cause = stopped_short();
  const bool threw = std::uncaught_exceptions() > unwinding_;
  if (own_ != root_) {
    own->end_step(!threw && !cause);
  } else if (cause && cause != StopCause::deadline) {
    own->end(TaskState::cancelled);
  } else {
    own->end(threw || cause ? TaskState::failed : TaskState::succeeded);
  }
}

Meter& Context::meter() const noexcept { return static_cast<Meter&>(*own_); }
Meter& Context::root() const noexcept { return static_cast<Meter&>(*root_); }

void Context::set_total(std::int64_t total) {
  if (total < 0)
    throw InvalidArgument{"a total cannot be negative, and this one is " + std::to_string(total)};
  meter().set_total(total);
  heartbeat();
}

void Context::advance(std::int64_t amount, std::string_view item) {
  root().set_item(item);
  advance(amount);
}

void Context::set_done(std::int64_t done, std::string_view item) {
  root().set_item(item);
  set_done(done);
}

void Context::stamp() {
  root().stamp();
  root().throw_if_interrupted();
}

Context Context::step(double weight) {
  if (!(weight > 0 && weight <= 1e15))
    throw InvalidArgument{"the weight of a step must be above 0 and at most 1e15"};
  return Context{*this, weight};
}

Progress Context::progress() const { return meter().snapshot(); }

Subscription Context::observe(ProgressObserver observer, const ObserveOptions& options) {
  const auto watch = detail::Observer::start(
      &root().service(), [own = MeterRef{&meter()}] { return own->snapshot(); }, std::move(observer),
      options);
  return watch->subscription(root().at_end(watch->finisher()));
}

bool Context::see_stop() noexcept {
  root().mark_seen();
  return true;
}

std::stop_token Context::stop_token() {
  root().mark_seen();
  return root().token();
}

bool Context::sleep_for(Duration span) {
  root().throw_if_interrupted();
  if (span > Duration::zero() && !should_stop()) {
    const detail::NodeRef timer = detail::call_later(root().service(), span, [] {});
    const std::stop_callback cut_short{root().token(), [&] { detail::abort(*timer); }};
    detail::wait(*timer, SteadyTime::max(), detail::WaitFor::nothing_else);
    const AnyFuture slept{timer};
    if (slept.state() == TaskState::failed) std::rethrow_exception(slept.error());
    // Only a runtime that is gone cancels the timer unasked.
    if (slept.state() == TaskState::cancelled) root().request_stop(StopCause::shutdown);
  }
  return !should_stop();
}

void Context::complete() noexcept { root().mark_complete(); }
bool Context::request_stop(StopCause cause) { return root().request_stop(cause); }
std::optional<StopCause> Context::stop_cause() const noexcept { return root().stop_cause(); }
std::optional<StopCause> Context::stopped_short() const noexcept { return root().stopped_short(); }
void Context::set_deadline(Duration span, OnDeadline action) { root().set_deadline(span, action); }
void Context::set_max_silence(Duration span) { root().set_max_silence(span); }

void Context::log(std::string_view text) {
  if (job_link() != nullptr) return job_link()->log(text);
  const std::string& name = root().name();
  root().log(LogLevel::info, name.empty() ? std::string{text} : name + ": " + std::string{text});
}

}  // namespace taskwell
