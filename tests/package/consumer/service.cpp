#include <taskwell/server.hpp>
#include <taskwell/taskwell.hpp>
#include <taskwell/testing.hpp>

int main() {
  const auto clock = std::make_shared<taskwell::testing::ManualClock>();
  taskwell::Runtime runtime{{.clock = clock}};
  taskwell::Scheduler jobs{runtime, ":memory:"};
  constexpr taskwell::Kind<int, int> twice{"twice"};
  jobs.handle(twice, [](taskwell::Context&, int number) { return 2 * number; });
  jobs.trigger("noon", twice, 1, {.schedule = taskwell::cron("0 12 * * *", "Asia/Tokyo")});
  jobs.start();
  taskwell::testing::run_for(*clock, jobs, std::chrono::days{3});
  const bool worked = jobs.counts().succeeded == 3 && jobs.enqueue(twice, 21).result().get() == 42;
  const taskwell::Server server{jobs, {.listen = "127.0.0.1:0"}};
  return worked && server.port() != 0 ? 0 : 1;
}
