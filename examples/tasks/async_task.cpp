// A task as a class, with hooks that run one at a time outside the body.

#include <iostream>

#include <taskwell/runtime.hpp>

namespace tw = taskwell;

namespace {

class Download : public tw::AsyncTask<tw::TaskParams, int, std::string> {
 public:
  using AsyncTask::AsyncTask;

 private:
  void on_pre_execute() override { std::cout << "starting\n"; }

  std::string do_in_background(const tw::TaskParams& params) override {
    const int parts = params.get_or("parts", 1);
    for (int part = 1; part <= parts; ++part) {
      if (context().should_stop()) cancel_task();
      update_progress(part);
    }
    return "saved " + std::to_string(parts) + " parts of " + params.get<std::string>("file");
  }

  void on_progress_update(const int& part) override { std::cout << "part " << part << '\n'; }
  void on_post_execute(const std::string& result) override { std::cout << result << '\n'; }
  void on_cancelled() override { std::cout << "cancelled\n"; }
};

}  // namespace

int main() {
  tw::Runtime runtime;
  const auto task = std::make_shared<Download>(runtime.pool("downloads", {.limit = 4}));
  task->execute(tw::TaskParams{}.set("file", "report.pdf").set("parts", 3)).get();
}
