// Progress in weighted steps, a live bar, a timeout with a partial result, and a direct call.

#include <iostream>

#include <taskwell/runtime.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

namespace {

void copy_files(tw::Context& ctx, int files) {
  ctx.set_total(files);
  for (int i = 0; i < files && ctx.sleep_for(2ms); ++i) ctx.advance(1, "file " + std::to_string(i));
}

void back_up(tw::Context& ctx) {
  ctx.set_total(100);
  tw::Context documents = ctx.step(30);
  copy_files(documents, 40);
  tw::Context photos = ctx.step(70);
  copy_files(photos, 80);
}

std::int64_t count_for_ever(tw::Context& ctx) {
  while (!ctx.should_stop()) ctx.advance();
  return ctx.done();
}

}  // namespace

int main() {
  tw::Runtime runtime;
  {
    const tw::Future<void> backup = runtime.submit(back_up, {.name = "backup", .max_silence = 1min});
    const tw::Subscription bar =
        backup.observe(tw::progress_printer(std::cout, "backup"), {.interval = 50ms});
    backup.get();
  }

  const tw::Future<std::int64_t> count = runtime.submit(count_for_ever, {.timeout = 20ms});
  std::cout << "stopped after " << count.partial().value_or(0) << " steps\n";

  tw::Context direct;
  copy_files(direct, 3);
  std::cout << tw::progress_bar(*direct.progress().percent) << '\n';
}
