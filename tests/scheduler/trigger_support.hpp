#pragma once

#include <algorithm>

#include "scheduler/fixture.hpp"

namespace taskwell::test {

constexpr Duration day = 24h;
constexpr Duration year = 365 * day;

/// Adds the kind "note", which records its runs. Times are written as the span since the test began.
class TriggerTest : public SchedulerTest {
 protected:
  struct Noted {
    Duration at;
    JobOrigin origin;
    std::string args;
  };

  TriggerTest() { handle_note(*node); }

  void handle_note(Node& on) {
    on.handle("note", [this](Context& ctx, const Json& args) -> Json {
      runs.add({clock->now() - start, ctx.origin(), args.dump()});
      return nullptr;
    });
  }

  /// Defines the trigger "t".
  void define(const TriggerOptions& options, std::string_view kind = "note", const Json& args = nullptr) {
    jobs().trigger("t", AnyKind{kind}, args, options);
  }

  /// No node runs for `span`.
  void be_down(Duration span) {
    node.reset();
    clock->advance(span);
    reopen();
    handle_note(*node);
    jobs().start();
    settle();
  }

  void jump(Duration span) {
    settle();
    clock->jump(span);
    settle();
  }

  [[nodiscard]] TriggerInfo info(std::string_view name = "t") {
    settle();
    const std::optional<TriggerInfo> found = jobs().find_trigger(name);
    if (!found) throw std::logic_error{"no such trigger"};
    return *found;
  }

  /// When "note" ran, such as "1h 2h".
  [[nodiscard]] std::string ran() {
    return list([](const Noted& run) { return run.at; });
  }

  /// The planned times of those runs.
  [[nodiscard]] std::string planned() {
    return list([this](const Noted& run) { return run.origin.scheduled_at.value_or(start) - start; });
  }

  /// What "t" recorded, oldest first, such as "ran missed*3".
  [[nodiscard]] std::string history() {
    std::string text;
    for (const Firing& firing : info().recent) {
      const std::string count = firing.count == 1 ? "" : "*" + std::to_string(firing.count);
      text.insert(0, std::string{to_string(firing.outcome)} + count + (text.empty() ? "" : " "));
    }
    return text;
  }

  static std::string times(const std::vector<Duration>& spans) {
    std::string text;
    for (const Duration span : spans) text += (text.empty() ? "" : " ") + format_duration(span);
    return text;
  }

  const Instant start = clock->now();
  Record<Noted> runs;

 private:
  std::string list(const std::function<Duration(const Noted&)>& time_of) {
    settle();
    std::vector<Duration> spans;
    for (const Noted& run : runs.all()) spans.push_back(time_of(run));
    return times(spans);
  }
};

}  // namespace taskwell::test
