// Nested limits, priorities, a rate, a temporary pool and a shutdown.

#include <iostream>

#include <taskwell/runtime.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

int main() {
  tw::Runtime runtime;
  runtime.pool("io", {.limit = 16});

  // One at a time, and each also takes a slot of "io".
  const tw::Pool printer = runtime.pool("io.printer", {.limit = 1});
  printer.pause();
  printer.post([] { std::cout << "first, "; });
  printer.post([] { std::cout << "second\n"; });
  printer.post([] { std::cout << "urgent, "; }, {.priority = 10});
  printer.resume();

  // Five calls in any 10 ms. A caller waits while 8 are queued, and the pool goes away after an hour.
  const tw::Pool api = runtime.pool("io.api", {.limit = 4, .capacity = 8, .rate = {{5, 10ms}}, .ttl = 1h});
  for (int i = 0; i < 20; ++i) api.post([](tw::Context& ctx) { ctx.sleep_for(1ms); });

  runtime.wait_idle();
  for (const tw::PoolStats& pool : runtime.pools())
    std::cout << pool.name << ": " << pool.succeeded << " done\n";
  std::cout << runtime.shutdown(5s).size() << " still running\n";
}
