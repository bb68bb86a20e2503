// A long job that fails midway, and whose second attempt resumes from a checkpoint.

#include <iostream>
#include <taskwell/scheduler.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

struct Import {
  std::string source;
  int pages = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Import, source, pages)

constexpr tw::Kind<Import, int> import_pages{"import"};

int run_import(tw::Context& ctx, const Import& args) {
  int page = ctx.last_checkpoint<int>().value_or(0);
  ctx.log("starting at page " + std::to_string(page));
  ctx.set_total(args.pages);
  while (page < args.pages && !ctx.should_stop()) {
    if (page == 6 && ctx.attempt() == 1) throw std::runtime_error{args.source + " hung up"};
    ctx.checkpoint(++page);
    ctx.set_done(page);
  }
  return page;
}

int main() {
  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, ":memory:"};
  jobs.handle(import_pages, run_import, {.timeout = 1h, .max_attempts = 3, .backoff = {.first = 10ms}});
  jobs.start();

  const tw::Job<int> job = jobs.enqueue(import_pages, {"the archive", 10}, {.unique_key = "archive"});
  const int pages = job.result().get();
  std::cout << jobs.log(job) << pages << " pages in " << job.info().attempt << " attempts\n";
}
