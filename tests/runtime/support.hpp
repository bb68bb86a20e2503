#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <taskwell/runtime.hpp>
#include <taskwell/testing/manual_clock.hpp>
#include <taskwell/text.hpp>

namespace taskwell::test {

using namespace std::chrono_literals;

/// A counter that threads wait on behind the runtime's back, as they would on a socket.
class Signal {
 public:
  void raise() {
    const std::scoped_lock lock{mutex_};
    ++count_;
    changed_.notify_all();
  }
  void wait(int count = 1) {
    std::unique_lock lock{mutex_};
    EXPECT_TRUE(changed_.wait_for(lock, 120s, [&] { return count_ >= count; })) << "hung at " << count_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

/// A list that any thread may add to.
template <class T>
class Record {
 public:
  void add(T value) {
    const std::scoped_lock lock{mutex_};
    values_.push_back(std::move(value));
  }
  std::vector<T> all() const {
    const std::scoped_lock lock{mutex_};
    return values_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> values_;
};

/// Remembers the most bodies that were inside at once.
class Gauge {
 public:
  void enter() {
    const int now = ++inside_;
    for (int seen = peak_; seen < now && !peak_.compare_exchange_weak(seen, now);) {
    }
  }
  void leave() { --inside_; }
  void visit() {
    enter();
    std::this_thread::yield();
    leave();
  }
  [[nodiscard]] int peak() const { return peak_; }

 private:
  std::atomic<int> inside_{0};
  std::atomic<int> peak_{0};
};

using Strings = std::vector<std::string>;

/// A runtime on a manual clock, whose log and unobserved exceptions are recorded.
class OnManualClock : public ::testing::Test {
 protected:
  /// Moves the clock timer by timer, and lets everything settle at each.
  void pass(Duration span) {
    const SteadyTime end = clock->steady() + span;
    for (runtime.wait_settled(); clock->steady() < end; runtime.wait_settled()) {
      clock->advance(std::min(end, runtime.next_due().value_or(end)) - clock->steady());
    }
  }

  Record<std::string> logged;
  Record<std::string> unobserved;
  std::shared_ptr<testing::ManualClock> clock = std::make_shared<testing::ManualClock>();
  Runtime runtime{{.threads = 2,
                   .on_error = [this](const std::exception_ptr& error) { unobserved.add(message_of(error)); },
                   .clock = clock,
                   .log = [this](LogLevel, std::string_view text) { logged.add(std::string{text}); }}};
};

struct Boom : std::runtime_error {
  explicit Boom(const std::string& text = "boom") : std::runtime_error(text) {}
};

/// The message of the exception of type `E` that `f` throws.
template <class E, class F>
std::string thrown(F f) {
  try {
    f();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// Sanitizers slow everything down about tenfold, so the largest tests shrink under them.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr int scale = 20;
#elif defined(__clang__)
constexpr int scale = __has_feature(thread_sanitizer) || __has_feature(address_sanitizer) ? 20 : 1;
#else
constexpr int scale = 1;
#endif
constexpr int million = 1'000'000 / scale;

}  // namespace taskwell::test
