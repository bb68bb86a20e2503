#include <taskwell/testing.hpp>

#include <algorithm>

#include "scheduler/engine.hpp"

namespace taskwell::testing {
namespace {

/// `settle` runs what is due, and gives the next time when something will be.
template <class Settle>
void step_through(ManualClock& clock, const Runtime& runtime, Duration span, const Settle& settle) {
  if (runtime.clock().get() != &clock)
    throw InvalidArgument{"the runtime does not use this clock; set RuntimeOptions::clock"};
  const SteadyTime end = later(clock.steady(), span);
  for (SteadyTime due = settle(); clock.steady() < end; due = settle()) {
    due = std::min({due, runtime.next_due().value_or(end), end});
    clock.advance(std::max(due - clock.steady(), Duration{1}));
  }
}

}  // namespace

void run_until_idle(Runtime& runtime) { runtime.wait_settled(); }

void run_until_idle(Scheduler& jobs) { detail::Engine::of(jobs).run_until_idle(); }

void run_for(ManualClock& clock, Runtime& runtime, Duration span) {
  step_through(clock, runtime, span, [&] {
    runtime.wait_settled();
    return SteadyTime::max();
  });
}

void run_for(ManualClock& clock, Scheduler& jobs, Duration span) {
  detail::Engine& engine = detail::Engine::of(jobs);
  step_through(clock, engine.runtime, span, [&] {
    engine.run_until_idle();
    return engine.node.next_due();
  });
}

}  // namespace taskwell::testing
