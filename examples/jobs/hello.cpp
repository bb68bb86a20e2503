#include <iostream>
#include <taskwell/taskwell.hpp>

namespace tw = taskwell;

constexpr tw::Kind<std::string, std::string> greet{"greet"};

int main() {
  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, "jobs.db"};  // or "postgres://..."
  jobs.handle(greet, [](tw::Context&, const std::string& name) { return "Hello, " + name; });
  jobs.start();

  tw::Job<std::string> job = jobs.enqueue(greet, "world");  // on disk when this returns
  std::cout << job.result().get() << '\n';
}
