// Priorities, pool settings, limits across nodes, and fairness.

#include <algorithm>

#include "scheduler/fixture.hpp"

namespace taskwell::test {
namespace {

class JobPools : public SchedulerTest {
 protected:
  void TearDown() override {
    other.reset();
    SchedulerTest::TearDown();
  }

  /// Declares "io" with "io.mail" and "io.web" inside it, and a kind that takes one second.
  void equip(Node& one) {
    for (const char* pool : {"io", "io.mail", "io.web"}) one.runtime.pool(pool, {.limit = 4});
    one.handle("second",
               [this](Context& ctx, const Json& args) {
                 order.add(args);
                 running.enter();
                 ctx.sleep_for(1s);
                 running.leave();
                 return args;
               },
               {.pool = "io"});
    one.settle();
  }

  void add_second_node() {
    other = std::make_unique<Node>(place, clock);
    other->jobs.start();
    equip(*node);
    equip(*other);
  }

  void pass_together(int seconds) {
    settle_all({node.get(), other.get()});
    for (int i = 0; i < seconds; ++i) {
      clock->advance(1s);
      settle_all({node.get(), other.get()});
    }
  }

  /// A node that has claimed ahead gives back what it cannot start after a moment of real time.
  bool soon_running(std::int64_t count) {
    return eventually([&] {
      pass_together(0);
      return jobs().counts().running == count;
    });
  }

  PoolInfo pool(std::string_view name) {
    const std::vector<PoolInfo> all = jobs().pools();
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.name == name; });
    return found == all.end() ? PoolInfo{} : *found;
  }

  Record<int> order;
  Gauge running;
  std::unique_ptr<Node> other;
};

TEST_F(JobPools, HigherPriorityGoesFirstThenAge) {
  reopen();
  handle("note",
         [this](Context&, const Json& args) {
           order.add(args);
           return args;
         },
         {.pool = runtime().pool("one", {.limit = 1})});
  int number = 0;
  for (const int priority : {0, INT_MIN, 5, 0, INT_MAX, 5, -1}) add("note", number++, {.priority = priority});
  jobs().start();
  settle();
  EXPECT_EQ(order.all(), (std::vector{4, 2, 5, 0, 3, 6, 1}));
}

TEST_F(JobPools, AnUrgentJobTakesTheNextSlotEvenFromPrefetchedOnes) {
  handle("mixed",
         [this](Context& ctx, const Json& args) {
           order.add(args);
           if (args == 2000) ctx.sleep_for(1s);
           return args;
         },
         {.pool = runtime().pool("one", {.limit = 1})});
  node->add_many("mixed", 4000);
  settle();
  add("mixed", -1, {.priority = 1});
  pass(1s);
  ASSERT_EQ(order.all().size(), 4001U);
  EXPECT_EQ(order.all()[2001], -1);
}

TEST_F(JobPools, JobsShareAPoolsLimitAndSayWhyTheyWait) {
  equip(*node);
  const auto mail = node->add_many("second", 6, {.pool = "io.mail"});
  node->add_many("second", 6, {.pool = "io.web"});
  settle();
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 8, .running = 4}));
  EXPECT_EQ(pool("io").running, 4);
  EXPECT_EQ(pool("io").queued, 8);
  EXPECT_HAS(waiting_for(mail.back().info()), R"("io", which is full)");
  pass(3s);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 12}));
  EXPECT_EQ(running.peak(), 4);
}

TEST_F(JobPools, APoolThatNobodyDeclaredIsAnError) {
  equip(*node);
  EXPECT_HAS(thrown<Error>([&] { add("echo", 1, {.pool = "io.mial"}); }), "io.mial");
  EXPECT_THROW(handle("lost", {}, {.pool = "nowhere"}), NotFound);
  EXPECT_HAS(thrown<NotFound>([&] { jobs().pause_pool("io.mial"); }), R"(did you mean "io.mail")");
  EXPECT_THROW(jobs().resize_pool("io", 0), InvalidArgument);
  EXPECT_THROW(jobs().limit_pool("io", {.rate = 1, .period = 0s}), InvalidArgument);
  EXPECT_THROW(jobs().limit_pool("io", {.concurrency = -1}), InvalidArgument);
}

TEST_F(JobPools, APauseCoversInnerPoolsAndIsStored) {
  equip(*node);
  const auto batch = node->add_many("second", 8, {.pool = "io.mail"});
  settle();
  jobs().pause_pool("io");
  pass(2s);
  EXPECT_EQ(jobs().counts(), (Counts{.queued = 4, .succeeded = 4}));
  EXPECT_HAS(waiting_for(batch.back().info()), "paused");
  restart();
  equip(*node);
  EXPECT_TRUE(pool("io").paused);
  EXPECT_EQ(status(add("echo")), "succeeded");
  EXPECT_EQ(jobs().counts().queued, 4);
  jobs().resume_pool("io");
  pass(1s);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 9}));
}

TEST_F(JobPools, AResizeActsAtOnceAndIsStored) {
  equip(*node);
  node->add_many("second", 40);
  jobs().resize_pool("io", 6);
  settle();
  EXPECT_EQ(jobs().counts().running, 6);
  jobs().resize_pool("io", 2);
  pass(1s);
  EXPECT_EQ(jobs().counts().running, 2);
  restart();
  equip(*node);
  EXPECT_EQ(jobs().counts().running, 2);
  EXPECT_EQ(pool("io").limit, 2);
  jobs().resize_pool("io", std::nullopt);
  settle();
  EXPECT_EQ(jobs().counts().running, 4);
}

TEST_F(JobPools, AFloodedPoolOrKeyDelaysNoOther) {
  equip(*node);
  node->add_many("second", 10'000, {.priority = 9});
  node->add_many("sleep", 10'000, {.delay = 1s, .concurrency_key = "busy"});
  pass(1s);
  EXPECT_EQ(status(add("echo")), "succeeded");
  EXPECT_EQ(status(add("echo", 1, {.concurrency_key = "free"})), "succeeded");
  EXPECT_EQ(jobs().counts().running, 5);
}

TEST_F(JobPools, AFloodedPoolLeavesItsSiblingAShareOfTheirParent) {
  equip(*node);
  node->add_many("second", 10'000, {.pool = "io.mail"});
  settle();
  const auto sibling = add("second", 0, {.pool = "io.web"});
  pass(5s);
  EXPECT_EQ(status(sibling), "succeeded");

  jobs().limit_pool("io", {.concurrency = 2});
  pass(5s);
  const auto limited = add("second", 0, {.pool = "io.web"});
  pass(40s);
  EXPECT_EQ(status(limited), "succeeded");
}

TEST_F(JobPools, SlowJobsAreSharedBetweenNodes) {
  add_second_node();
  node->add_many("second", 16);
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(soon_running(8));
    for (const NodeInfo& one : jobs().nodes()) EXPECT_EQ(one.running, 4);
    pass_together(1);
  }
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 16}));
}

TEST_F(JobPools, AClusterLimitHoldsAcrossNodesAndInnerPools) {
  add_second_node();
  other->jobs.limit_pool("io", {.concurrency = 3});
  jobs().limit_pool("io.mail", {.concurrency = 1});
  node->add_many("second", 3, {.pool = "io.mail"});
  other->add_many("second", 6, {.pool = "io.web"});
  for (int second = 0; second < 3; ++second) {
    pass_together(second == 0 ? 0 : 1);
    EXPECT_LE(pool("io.mail").running, 1);
    EXPECT_GE(pool("io").running, 2);
  }
  pass_together(3);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 9}));
  EXPECT_EQ(running.peak(), 3);

  jobs().limit_pool("io", {});
  node->add_many("second", 8);
  EXPECT_TRUE(soon_running(8));
}

TEST_F(JobPools, ClusterLimitsHoldUnderARaceOfShortJobs) {
  add_second_node();
  Gauge keyed;
  for (Node* one : {node.get(), other.get()}) {
    for (const auto& [kind, gauge] : {std::pair{"pooled", &running}, std::pair{"keyed", &keyed}}) {
      one->handle(kind, [gauge = gauge](Context&, const Json&) {
        gauge->visit();
        return nullptr;
      });
    }
  }
  jobs().limit_pool("io", {.concurrency = 2});
  node->add_many("pooled", 150, {.pool = "io.web"});
  other->add_many("keyed", 150, {.concurrency_key = "k"});
  pass_together(0);
  EXPECT_EQ(jobs().counts(), (Counts{.succeeded = 300}));
  EXPECT_LE(running.peak(), 2);
  EXPECT_EQ(keyed.peak(), 1);
}

TEST_F(JobPools, ARateHoldsInEveryWindowAcrossNodes) {
  add_second_node();
  jobs().limit_pool("io", {.rate = 3, .period = 4s});
  add("second", 0, {.pool = "io.mail"});
  pass_together(3);
  node->add_many("second", 6, {.pool = "io.web"});
  std::vector<std::size_t> started;
  for (int second = 3; second <= 8; ++second) {
    pass_together(second == 3 ? 0 : 1);
    started.push_back(order.all().size());
  }
  EXPECT_EQ(started, (std::vector<std::size_t>{3, 4, 4, 4, 6, 7}));
}

TEST_F(JobPools, ARateIsNotForgottenByARestart) {
  equip(*node);
  jobs().limit_pool("io", {.rate = 2, .period = 10s});
  node->add_many("second", 3);
  pass(1s);
  restart();
  equip(*node);
  pass(8s);
  EXPECT_EQ(order.all().size(), 2U);
  pass(1s);
  EXPECT_EQ(order.all().size(), 3U);
}

TEST_F(JobPools, AConcurrencyKeyRunsOneAtATimeByPriorityThenAge) {
  add_second_node();
  for (int i = 0; i < 4; ++i) add("second", i, {.priority = i == 3 ? 1 : 0, .concurrency_key = "customer-1"});
  pass_together(0);
  EXPECT_HAS(waiting_for(jobs().list().jobs.at(0)), R"(concurrency key "customer-1")");
  pass_together(4);
  EXPECT_EQ(order.all(), (std::vector{0, 3, 1, 2}));
  EXPECT_EQ(running.peak(), 1);

  node->add_many("second", 5, {.concurrency_key = "k", .concurrency_limit = 2});
  node->add_many("second", 5, {.concurrency_key = "k", .owner = "ada"});
  pass_together(1);
  EXPECT_EQ(jobs().counts(), (Counts{.waiting = 4, .running = 3, .succeeded = 7}));
}

TEST_F(JobPools, AJobThatWaitsForSomethingElseHoldsNoSlot) {
  const auto retrying =
      add("fail", 1, {.max_attempts = 2, .backoff = Backoff{.first = 1h}, .concurrency_key = "k"});
  const auto delayed = add("echo", 1, {.delay = 1h, .concurrency_key = "k"});
  EXPECT_EQ(status(add("echo", 1, {.concurrency_key = "k"})), "succeeded");
  EXPECT_EQ(status(retrying), "waiting");
  EXPECT_EQ(status(delayed), "waiting");
}

}  // namespace
}  // namespace taskwell::test
