// Two nodes and four callers do anything at all. Everything must end, and leave nothing behind.

#include <random>

#include "scheduler/fixture.hpp"
#include "store/transaction.hpp"

namespace taskwell::test {
namespace {

constexpr AnyKind erratic{"erratic"};
constexpr AnyKind planner{"planner"};

class Dice {
 public:
  explicit Dice(std::int64_t seed) : random_(static_cast<unsigned>(seed)) {}
  /// From 0 to `sides` - 1.
  int operator()(int sides) { return std::uniform_int_distribution{0, sides - 1}(random_); }

 private:
  std::mt19937 random_;
};

Json act_erratically(Context& ctx, const Json& /*args*/) {
  static std::atomic<int> calls{0};
  Dice roll{++calls};
  const int choice = roll(12);
  if (choice < 2) throw Boom{};
  if (choice == 2) throw Snooze{roll(2) * 2ms};
  if (choice == 3) ctx.add_child(roll(4) == 0 ? planner : erratic, 1);
  if (choice == 4) ctx.emit("e");
  if (choice == 5) ctx.checkpoint(1);
  if (choice == 6) ctx.sleep_for(15ms);
  return 1;
}

JobOptions random_options(Dice& roll, JobId recent, Instant now) {
  JobOptions options;
  if (roll(3) == 0) options.after.emplace_back(recent, static_cast<Needs>(roll(3)));
  if (roll(5) == 0) options.delay = roll(30) * 1ms;
  if (roll(8) == 0) options.event = "e";
  if (roll(8) == 0) options.flag = "f";
  if (roll(6) == 0) options.pool = "limited";
  if (roll(6) == 0) options.max_attempts = 3;
  if (roll(8) == 0) options.deadline = now + roll(40) * 1ms;
  if (roll(5) == 0) options.unique_key = std::to_string(roll(3));
  if (!options.unique_key.empty()) options.on_duplicate = static_cast<OnDuplicate>(roll(2));
  return options;
}

/// Throws what the scheduler throws.
void call_at_random(Scheduler& jobs, Dice& roll, std::atomic<std::int64_t>& last) {
  const JobId recent{std::max<std::int64_t>(1, last - roll(30))};
  JobOptions options = random_options(roll, recent, jobs.runtime().clock()->now());
  const int choice = roll(13);
  if (choice == 0) jobs.cancel(recent);
  if (choice == 1 || choice == 2) jobs.retry(recent);
  if (choice == 3) jobs.remove(recent);
  if (choice == 4) jobs.set_flag("f", roll(2) == 0);
  if (choice == 5) jobs.run_now(recent);
  if (choice == 6) jobs.emit("e");
  if (choice == 7) {
    Workflow plan{"w"};
    plan.step("a", erratic, 1).step("b", planner, 1, {"a"}).step("c", erratic, 1, {{"b", Needs::any_end}});
    last = jobs.enqueue(plan, options).id().value() + 3;
  }
  if (choice < 8) return;
  if (roll(4) == 0) options.concurrency_key = "c";
  options.concurrency_limit = 2;
  last = jobs.enqueue(roll(6) == 0 ? planner : erratic, 1, options).id().value();
}

void expect_nothing_left(const Place& place, const Node& node) {
  const auto database = store::open_database(
      place.store, {.clock = node.runtime.clock(), .timeout = 30s, .schema = place.schema});
  const auto connection = database->connect();
  store::Transaction tx{*connection, store::Access::read, 30s};
  for (const char* sql :
       {"SELECT count(*) FROM @wait", "SELECT count(*) FROM @ready", "SELECT count(*) FROM @run",
        "SELECT count(*) FROM @stop", "SELECT count(*) FROM @tie", "SELECT count(*) FROM @unique_key",
        "SELECT count(*) FROM @expiry"}) {
    EXPECT_EQ(tx.number(sql), 0) << sql;
  }
  EXPECT_EQ(tx.number(R"(SELECT count(*) FROM @job j CROSS JOIN @outcome o CROSS JOIN @outcome h
                         WHERE o.id = j.id AND h.id = j.workflow AND h.state = 3 AND o.state = 4)"),
            0)
      << "workflows that succeeded with a failed step";
}

TEST(Mix, RandomCallsLeaveTheStoreConsistent) {
  const Place place;
  Node a{place, nullptr, {.store_timeout = 60s}};
  Node b{place, nullptr, {.store_timeout = 60s}};
  for (Node* one : {&a, &b}) {
    one->runtime.pool("limited", {.limit = 2});
    one->handle(erratic.name(), act_erratically, {.backoff = {.first = 2ms}});
    one->jobs.handle_workflow(Kind<Json>{planner.name()}, [](const Json&) {
      return Workflow{}.step("a", erratic, 1).step("b", erratic, 1, {"a"});
    });
    one->jobs.start();
  }
  a.jobs.limit_pool("limited", {.concurrency = 3});
  a.jobs.trigger("t", erratic, 1, {.on_event = {"e"}, .overlap = Overlap::cancel_previous});
  a.jobs.trigger("u", erratic, 1, {.on_failure = {"workflow"}, .overlap = Overlap::queue_one});
  std::atomic<std::int64_t> last{1};
  const auto call = [&](Scheduler& jobs, int seed) {
    Dice roll{seed + ::testing::UnitTest::GetInstance()->random_seed() * (GTEST_FLAG_GET(shuffle) ? 4 : 0)};
    for (int n = 0; n < 250; ++n) {
      try {
        call_at_random(jobs, roll, last);
      } catch (const Unavailable& error) {
        ADD_FAILURE() << error.what();
      } catch (const Error&) {
        continue;
      }
    }
  };
  {
    std::array<std::jthread, 4> callers;
    for (int n = 0; std::jthread & caller : callers) {
      caller = std::jthread{call, std::ref(n % 2 == 0 ? a.jobs : b.jobs), n};
      ++n;
    }
  }
  a.jobs.remove_trigger("t");
  a.jobs.remove_trigger("u");
  a.jobs.set_flag("f", true);
  EXPECT_TRUE(eventually([&] { return a.jobs.emit("e") == 0 && a.jobs.counts().unfinished() == 0; }));

  Counts seen;
  JobFilter filter{.limit = 1000};
  do {
    const JobPage page = a.jobs.list(filter);
    for (const JobSummary& job : page.jobs) {
      ++seen[job.state];
      EXPECT_TRUE(has_ended(job.state))
          << job.id.str() << " " << job.kind << " waits for " << waiting_for(job);
    }
    filter.cursor = page.next.value_or(JobId{});
  } while (filter.cursor);
  EXPECT_EQ(a.jobs.counts(), seen);
  EXPECT_GT(seen.succeeded, 100);
  EXPECT_EQ(a.logged.all(), Strings{});
  EXPECT_EQ(b.logged.all(), Strings{});
  expect_nothing_left(place, a);
}

}  // namespace
}  // namespace taskwell::test
