// Enqueuing inside the application's own transaction, from C++ and from SQL.

#include <future>

#include "nodes.hpp"

namespace taskwell::test {
namespace {

class OwnTransactions : public EitherWay {
 protected:
  JobId call(const std::string& arguments) const {
    return JobId{std::stoll(client("SELECT " + options.schema + ".enqueue(" + arguments + ")"))};
  }

  Machine machine{url, options};
  Scheduler& jobs = machine.jobs;
  Client client{url};
};
INSTANTIATE_TEST_SUITE_P(, OwnTransactions, both_ways, way_name);

TEST_P(OwnTransactions, AJobExistsOnlyOnceItsTransactionCommits) {
  jobs.start();
  client("BEGIN");
  const JobId undone = jobs.enqueue(client.get(), twice, 1);
  const JobId undone_too = call("'twice', '1'");
  client("ROLLBACK; BEGIN");
  const Job<int> first = jobs.enqueue(client.get(), twice, 2);
  const Job<int> second = jobs.enqueue(client.get(), twice, 3, {.after = {first}});
  const JobId third = call("'twice', '4'");
  EXPECT_EQ(jobs.counts(), Counts{});
  client("COMMIT");
  EXPECT_EQ(second.result().get(), 6);
  EXPECT_EQ(jobs.job<int>(third).result().get(), 8);
  EXPECT_FALSE(jobs.find(undone) || jobs.find(undone_too));
  EXPECT_EQ(jobs.counts(), Counts{.succeeded = 3});
}

TEST_P(OwnTransactions, TheConnectionIsLeftAsItWas) {
  const std::string settings = "SELECT string_agg(setting, ' ' ORDER BY name) FROM pg_settings";
  client("BEGIN; SET LOCAL statement_timeout = '77s'");
  const std::string before = client(settings);
  jobs.enqueue(client.get(), twice, 1);
  EXPECT_THROW(jobs.enqueue(client.get(), twice, 1, {.after = {JobId{999}}}), NotFound);
  EXPECT_EQ(client(settings), before);
  EXPECT_EQ(PQisnonblocking(client.get()), 0);
  EXPECT_EQ(client("SELECT count(*) FROM pg_prepared_statements"), "0");
  client("COMMIT");
  EXPECT_EQ(jobs.counts(), Counts{.queued = 1});
}

TEST_P(OwnTransactions, AWrongConnectionIsRefusedAndStaysUsable) {
  EXPECT_THROW(jobs.enqueue(client.get(), twice, 1), InvalidArgument);
  EXPECT_THROW(jobs.enqueue(static_cast<sqlite3*>(nullptr), twice, 1), InvalidArgument);
  const Client elsewhere{server_url() + "?dbname=template1"};
  elsewhere("BEGIN");
  EXPECT_THROW(jobs.enqueue(elsewhere.get(), twice, 1), InvalidArgument);
  EXPECT_EQ(elsewhere("SELECT 1"), "1");
}

TEST_P(OwnTransactions, AKeyThatIsHeldStopsOnlyItsRivalWhoWinsAfterARollback) {
  jobs.start();
  client("BEGIN");
  const JobId undone = jobs.enqueue(client.get(), twice, 1, {.unique_key = "order"});
  auto rival =
      std::async(std::launch::async, [&] { return jobs.enqueue(twice, 2, {.unique_key = "order"}); });

  ASSERT_TRUE(eventually([&] { return !jobs.health().ok(); }));
  EXPECT_EQ(jobs.enqueue(twice, 5).result().get(), 10);
  client("ROLLBACK");
  const Job<int> job = rival.get();
  EXPECT_NE(job.id(), undone);
  EXPECT_EQ(job.result().get(), 4);
}

TEST_P(OwnTransactions, TheFunctionStoresWhatTheLibraryWould) {
  const Instant at{std::chrono::seconds{4'102'444'800}};
  const JobOptions given{
      .name = "ü", .priority = 7, .at = at, .unique_key = "k", .max_attempts = 3, .owner = "o"};
  const JobId id = call(
      "'twice', '21', name => 'ü', priority => 7, run_at => '2100-01-01Z', unique_key => 'k', owner => 'o', "
      "max_attempts => 3");
  const JobInfo job = jobs.get(id);
  EXPECT_EQ(
      std::tie(job.name, job.priority, job.due_at, job.unique_key, job.options.max_attempts, job.owner),
      std::tie(given.name, given.priority, given.at, given.unique_key, given.max_attempts, given.owner));
  EXPECT_EQ(jobs.enqueue(twice, 1, given).id(), id);
  EXPECT_EQ(call("'twice', unique_key => 'k', owner => 'o'"), id);
  EXPECT_EQ(jobs.counts(), Counts{.waiting = 1});
  jobs.start();
  jobs.run_now(id);
  EXPECT_EQ(jobs.job<int>(id).result().get(), 42);
  const JobId soon = call("'twice', '1', unique_key => 'k', owner => 'o', run_at => now() + '50 ms'");
  EXPECT_EQ(jobs.job<int>(soon).result().get(), 2);
  EXPECT_EQ(jobs.counts(), Counts{.succeeded = 2});
}

TEST_P(OwnTransactions, TheFunctionNamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"NULL", "kind is empty"},
      {"E'a\\x1fb'", "control character"},
      {"'k', name => repeat('n', 256)", "255 bytes"},
      {"'k', to_jsonb(repeat('x', 1048576))", "over the limit"},
      {"'k', pool => 'nowhere'", R"(no pool "nowhere")"},
      {"'k', max_attempts => 0", "at least 1"},
      {"'k', run_at => 'infinity'", "run_at"}};
  for (const auto& entry : cases) {
    const std::string message = error_of<std::runtime_error>([&] { call(entry.first); });
    EXPECT_NE(message.find(entry.second), std::string::npos) << entry.first << ": " << message;
  }
  EXPECT_EQ(jobs.counts(), Counts{});
}

}  // namespace
}  // namespace taskwell::test
