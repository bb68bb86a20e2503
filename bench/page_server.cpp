// A server for page.mjs. While a job of the kind "flood" runs, 100,000 jobs a second go through its store.
// A job of the kind "widen" adds 1,000 kinds and pools, and one of the kind "chatter" logs until it is
// stopped.

#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <taskwell/server.hpp>
#include <taskwell/taskwell.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() != 4 || args[0] != "--db" || args[2] != "--listen") {
    std::cerr << "Usage: bench_page --db PATH --listen HOST:PORT\n";
    return 2;
  }

  constexpr tw::Kind<int, void> tick{"tick"};
  constexpr tw::Kind<int, void> flood{"flood"};
  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, args[1]};
  jobs.handle(tick, [](tw::Context&, int) {});
  jobs.handle(flood, [&](tw::Context& ctx, int) {
    const std::vector<int> batch(5'000);
    for (auto due = std::chrono::steady_clock::now(); !ctx.should_stop(); due += 50ms) {
      std::this_thread::sleep_until(due);
      jobs.enqueue_many(tick, batch);
      ctx.advance(std::ssize(batch));
    }
  });
  jobs.handle(tw::Kind<int, void>{"widen"}, [&](tw::Context&, int) {
    for (int i = 0; i < 1000; ++i) {
      const std::string kind = "kind-" + std::to_string(i);
      const tw::Pool pool = runtime.pool("team-" + std::to_string(i / 10) + "." + kind, {.limit = 2});
      jobs.handle(tw::Kind<tw::Json, tw::Json>{kind}, [](tw::Context&, tw::Json value) { return value; },
                  {.pool = pool});
    }
  });
  jobs.handle(tw::Kind<int, void>{"chatter"}, [](tw::Context& ctx, int) {
    for (int line = 0; ctx.sleep_for(1ms);) {
      for (int i = 0; i < 20; ++i) ctx.log("line " + std::to_string(++line) + std::string(80, '.'));
    }
  });
  jobs.start();

  const tw::Server server{jobs, {.listen = args[3], .access = {.open = true}}};
  std::cout << server.url() << '\n' << std::flush;
  // The driver ends it sooner.
  std::this_thread::sleep_for(3min);
}
