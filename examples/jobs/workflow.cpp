// A workflow whose first step fans out into children, and whose last step adds up their results.

#include <iostream>
#include <numeric>
#include <taskwell/scheduler.hpp>

namespace tw = taskwell;

constexpr tw::Kind<int> split{"split"};
constexpr tw::Kind<int, int> square{"square"};
constexpr tw::Kind<> total{"total"};
constexpr tw::Kind<> alarm_bell{"alarm"};

int main() {
  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, ":memory:"};
  jobs.handle(split, [](tw::Context& ctx, int count) {
    for (int n = 1; n <= count; ++n) ctx.add_child(square, n);
  });
  jobs.handle(square, [](tw::Context&, int n) { return n * n; });
  jobs.handle(total, [](tw::Context& ctx, tw::NoArgs) {
    const std::vector<int> squares = ctx.results_of(square);
    std::cout << "total: " << std::accumulate(squares.begin(), squares.end(), 0) << '\n';
  });
  jobs.handle(alarm_bell, [](tw::Context&, tw::NoArgs) { std::cout << "the split failed\n"; });
  jobs.start();

  tw::Workflow workflow{"sum of squares"};
  workflow.step("split", split, 10)
      .step("total", total, {}, {"split"})  // waits for the children too
      .step("alarm", alarm_bell, {}, {{"split", tw::Needs::failure}});
  const tw::Job<void> job = jobs.enqueue(workflow);
  job.result().get();

  const tw::Counts steps = jobs.workflow(job).counts;
  std::cout << steps.succeeded << " steps succeeded, " << steps.cancelled << " was not needed\n";
}
