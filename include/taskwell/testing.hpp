#pragma once

#include <taskwell/testing/manual_clock.hpp>

// For unit tests of code that uses Taskwell. Link taskwell::testing.

namespace taskwell {

class Runtime;
class Scheduler;

namespace testing {

/// Returns when nothing can move unless the clock does. A body in `Context::sleep_for`, or waiting for a
/// Future, counts as still; one that blocks on anything else is waited for. With a scheduler, outcomes,
/// progress and logs are stored, and observers have been called.
void run_until_idle(Runtime& runtime);
void run_until_idle(Scheduler& jobs);

/// Lets `span` pass, stopping at each time when something is due until all is idle again.
void run_for(ManualClock& clock, Runtime& runtime, Duration span);
void run_for(ManualClock& clock, Scheduler& jobs, Duration span);

}  // namespace testing
}  // namespace taskwell
