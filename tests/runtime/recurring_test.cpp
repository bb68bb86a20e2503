#include "runtime/support.hpp"

namespace taskwell::test {
namespace {

/// Each full hour, up to `last`.
struct Hourly {
  Instant last = Instant::max();
  [[nodiscard]] std::optional<Instant> next(Instant after) const {
    const Instant hour = std::chrono::floor<std::chrono::hours>(after) + 1h;
    return hour <= last ? std::optional{hour} : std::nullopt;
  }
};

class Every : public OnManualClock {
 protected:
  using Times = std::vector<Duration>;
  void jump(Duration span) {
    clock->jump(span);
    runtime.wait_settled();
  }

  const Instant start = clock->now();
  Record<Duration> runs;
  const std::function<void()> note = [this] { runs.add(clock->now() - start); };
};

TEST_F(Every, RunsAtEachInstantUntilCancelled) {
  const Recurring job = runtime.every(Hourly{}, note);
  pass(150min);
  EXPECT_EQ(job.next_run(), start + 3h);
  EXPECT_TRUE(job.cancel());
  EXPECT_FALSE(job.cancel());
  pass(5h);
  EXPECT_EQ(runs.all(), (Times{1h, 2h}));
  EXPECT_EQ(runtime.next_due(), std::nullopt);
}

TEST_F(Every, EndsWithItsScheduleOrItsPoolAndNotWithItsHandle) {
  runtime.every(Hourly{start + 2h}, note);
  const Pool pool = runtime.pool("p", {.ttl = 90min});
  const Recurring job = runtime.every(pool, Hourly{}, note);
  pass(9h);
  EXPECT_EQ(runs.all(), (Times{1h, 1h, 2h}));
  EXPECT_EQ(job.next_run(), std::nullopt);
  EXPECT_THROW(runtime.every(pool, Hourly{}, note), Refused);
}

TEST_F(Every, GivesAScheduleItsNameAndItsStart) {
  struct Once {
    Instant at{};
    [[nodiscard]] Once seeded(std::string_view name) const { return {at + std::ssize(name) * 1min}; }
    [[nodiscard]] Once starting(Instant now) const { return {now + at.time_since_epoch()}; }
    [[nodiscard]] std::optional<Instant> next(Instant after) const {
      return after < at ? std::optional{at} : std::nullopt;
    }
  };
  runtime.every(Once{}, note, {.name = "four"});
  pass(1h);
  EXPECT_EQ(runs.all(), Times{4min});
}

TEST_F(Every, GoesOnAfterAnExceptionAndNeverOverlaps) {
  const Recurring job = runtime.every(Hourly{}, [&](Context& ctx) {
    note();
    if (ctx.sleep_for(90min)) throw Boom{};
  });
  pass(5h);
  job.cancel();
  runtime.wait_idle();
  EXPECT_EQ(runs.all(), (Times{1h, 3h, 5h}));
  EXPECT_EQ(unobserved.all(), (Strings{"boom", "boom"}));
}

TEST_F(Every, RunsOnceAfterASuspendAndThenOnTime) {
  runtime.every(Hourly{}, note);
  jump(9h + 30min);
  pass(1h);
  EXPECT_EQ(runs.all(), (Times{9h + 30min, 10h}));
}

TEST_F(Every, RepeatsNothingWhenTheClockStepsBack) {
  runtime.every(Hourly{}, note);
  pass(3h);
  jump(-150min);
  pass(4h);
  EXPECT_EQ(runs.all(), (Times{1h, 2h, 3h, 4h}));
}

TEST_F(Every, DoesNotWaitAYearAfterTheClockWasAYearAhead) {
  constexpr Duration year = 365 * 24h;
  runtime.every(Hourly{}, note);
  pass(90min);
  jump(year);
  pass(1h);
  jump(-year);
  pass(2h);
  EXPECT_EQ(runs.all(), (Times{1h, year + 90min, year + 2h, 3h, 4h}));
}

TEST(EveryOnARealClock, NoticesAJumpThatNobodyAnnounces) {
  struct Jumping : Clock {
    [[nodiscard]] Instant now() const override { return Clock::now() + ahead.load(); }
    std::atomic<Duration> ahead{};
  };
  const auto clock = std::make_shared<Jumping>();
  Signal ran;
  Runtime runtime{{.clock = clock}};
  const Recurring job = runtime.every(Hourly{}, [&] { ran.raise(); });
  clock->ahead = 9h;
  ran.wait();
  EXPECT_TRUE(job.cancel());
}

TEST_F(Every, RefusesAScheduleThatDoesNotAdvance) {
  struct Stuck {
    static std::optional<Instant> next(Instant after) { return after; }
  };
  EXPECT_THROW(runtime.every(Stuck{}, note), InvalidArgument);
}

}  // namespace
}  // namespace taskwell::test
