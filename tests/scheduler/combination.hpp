#pragma once

#include "scheduler/trigger_support.hpp"

namespace taskwell::test {

/// For tests of how features act together.
class Combination : public TriggerTest {
 protected:
  Combination() { handle_more(); }
  void handle_more() {
    // Fails while `broken`, and notes its argument otherwise.
    handle("flaky", [this](Context&, const Json& args) -> Json {
      if (broken) throw Boom{};
      order.add(args.get<std::string>());
      return nullptr;
    });
    // Takes a minute, whatever it is asked.
    handle("stubborn", [this](Context& ctx, const Json&) -> Json {
      gauge.enter();
      runtime().default_pool().submit([](Context& inner) { inner.sleep_for(1min); }).get();
      gauge.leave();
      return ctx.should_stop();
    });
  }
  JobId step_of(JobId workflow, std::string_view name) {
    for (const WorkflowStep& step : jobs().workflow(workflow).steps) {
      if (step.job.name == name) return step.job.id;
    }
    return {};
  }

  static constexpr AnyKind flaky{"flaky"};
  std::atomic<bool> broken{true};
  Record<std::string> order;
  Gauge gauge;
};

}  // namespace taskwell::test
