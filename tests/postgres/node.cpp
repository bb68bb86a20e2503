// A node for the chaos test: postgres_node URL SCHEMA. Each result says which run made it, when, and from
// which results.

#include <unistd.h>

#include <taskwell/taskwell.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const pid_t parent = ::getppid();
  constexpr tw::Kind<tw::Json, tw::Json> step{"step"};
  constexpr tw::Kind<tw::NoArgs, void> tick{"tick"};
  const auto moment = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };

  tw::Runtime runtime{{.log = [](tw::LogLevel, std::string_view) {}}};
  for (const char* pool : {"scarce", "scarce.a", "scarce.b"}) runtime.pool(pool, {.limit = 8});
  tw::Scheduler jobs{runtime, arguments[1], {.lease = 1s, .store_timeout = 60s, .schema = arguments[2]}};
  jobs.handle(tick, [](tw::Context&, tw::NoArgs) {});
  jobs.handle(step,
              [&](tw::Context& ctx, const tw::Json&) {
                tw::Json result{{"from", moment()}, {"inputs", tw::Json::array()}};
                for (const tw::Json& input : ctx.results_of(step)) result["inputs"].push_back(input["from"]);
                std::this_thread::sleep_for(15ms);
                result["to"] = moment();
                return result;
              },
              {.max_attempts = 20, .backoff = {.first = 10ms}});
  jobs.start();
  while (::getppid() == parent) std::this_thread::sleep_for(200ms);
  std::_Exit(0);
}
