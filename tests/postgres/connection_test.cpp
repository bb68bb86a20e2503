// What the store asks of a database, on PostgreSQL.

#include <atomic>
#include <future>
#include <limits>

#include <gtest/gtest.h>

#include "proxy.hpp"
#include "server.hpp"
#include "store/postgres/spelling.hpp"
#include "store/queries.hpp"
#include "store/transaction.hpp"

namespace taskwell::test {
namespace {

using namespace std::chrono_literals;
using store::Access;
using store::Hint;
using store::Transaction;

constexpr Duration patient = 60s;

class Postgres : public ::testing::Test {
 protected:
  [[nodiscard]] std::unique_ptr<store::Database> open(const std::string& url = server_url()) const {
    return store::open_database(url, options);
  }
  [[nodiscard]] std::string flags() const {
    return Client{}("SELECT string_agg(name, ' ' ORDER BY name) FROM " + options.schema + ".flag");
  }
  static void add_flag(Transaction& tx, std::string_view name) {
    tx.query("INSERT INTO @flag (name) VALUES ($1)", {name}, {});
  }
  static void commit_flag(store::Connection& connection, std::string_view name, Hint hint = Hint::none) {
    Transaction tx{connection, Access::exclusive, patient};
    add_flag(tx, name);
    tx.hint(hint);
    tx.commit();
  }
  template <class Call>
  [[nodiscard]] static bool in_the_end(const Call& call) {
    return eventually([&] { return error_of<Unavailable>(call).empty(); });
  }

  store::OpenOptions options{
      .clock = std::make_shared<Clock>(), .timeout = patient, .schema = fresh_schema(), .lease = 1s};
};

TEST(Spelling, TurnsJoinsIntoLookups) {
  using store::postgres::force_lookups;
  EXPECT_EQ(force_lookups("ON j.id = b.id AND j.role = 1"), "ON j.id = ANY (ARRAY[b.id]) AND j.role = 1");
  EXPECT_EQ(force_lookups("id IN (\n SELECT f(x.id) WHERE x.id = b.id) OR n IN {ids}"),
            "id = ANY (ARRAY(\n SELECT f(x.id) WHERE x.id = ANY (ARRAY[b.id]))) OR n = ANY ({id array})");
  for (const char* same :
       {"SET a = excluded.a", "n NOT IN {ids}", "(a, b) IN (SELECT 1, 2)", "$1 IN (0, j.id)"})
    EXPECT_EQ(force_lookups(same), same);
}

TEST_F(Postgres, TenNodesMakeOneStoreAtOnce) {
  for (const std::string& url : {server_url(), pooler_url()}) {
    options.schema = fresh_schema();
    std::vector<std::future<void>> nodes;
    nodes.reserve(10);
    for (int node = 0; node < 10; ++node) {
      nodes.push_back(std::async(std::launch::async, [&, node] {
        const auto database = open(url);
        const auto connection = database->connect();
        EXPECT_TRUE(in_the_end([&] { commit_flag(*connection, std::to_string(node)); }));
      }));
    }
    for (auto& node : nodes) node.get();
    EXPECT_EQ(flags(), "0 1 2 3 4 5 6 7 8 9");
  }
}

TEST_F(Postgres, RefusesAStrangersSchemaUntouched) {
  const Client client;
  client("CREATE SCHEMA " + options.schema + " CREATE TABLE job (id int)");
  EXPECT_NE(error_of<InvalidArgument>([&] { (void)open(); }).find("not a Taskwell store"), std::string::npos);
  EXPECT_EQ(
      client("SELECT count(*) FROM pg_class WHERE relnamespace = '" + options.schema + "'::regnamespace"),
      "1");
}

TEST_F(Postgres, RefusesANewerFormatAndMakesNothingWhenToldNotTo) {
  options.create = false;
  EXPECT_THROW((void)open(), NotFound);
  options.create = true;
  (void)open();
  Client{}("UPDATE " + options.schema + ".taskwell SET format = 99");
  EXPECT_NE(error_of<InvalidArgument>([&] { (void)open(); }).find("newer version"), std::string::npos);
  EXPECT_EQ(Client{}("SELECT format FROM " + options.schema + ".taskwell"), "99");
}

TEST_F(Postgres, NeedsNoMoreThanAnEmptySchemaOfItsOwn) {
  const std::string& name = options.schema;
  Client{}("CREATE ROLE " + name + " LOGIN PASSWORD 'p@ss/word'; CREATE SCHEMA AUTHORIZATION " + name);
  const auto database =
      open("postgresql://" + name + ":p%40ss%2Fword" + server_url().substr(server_url().find('@')));
  commit_flag(*database->connect(), "mine");
  EXPECT_EQ(flags(), "mine");
}

TEST_F(Postgres, RefusesSchemaNamesThatAreNotPlain) {
  for (const std::string& name : std::vector<std::string>{"", "a\"b", "a'b", "pg_x", std::string(64, 'a')}) {
    options.schema = name;
    EXPECT_THROW((void)open(), InvalidArgument) << name;
  }
  options.schema = "Mixed-Case";
  const auto database = open();
  const auto connection = database->connect();
  EXPECT_EQ(Transaction(*connection, Access::shared, patient).new_ids(1).size(), 1U);
}

TEST_F(Postgres, NeverShowsAPassword) {
  const std::string place = server_url().substr(server_url().find('@'));
  for (const std::string& url :
       {"postgres://postgres:hunter2" + place, "postgres://postgres:a@hunter2" + place,
        "postgres://postgres:hunter2/a" + place, "postgres://postgres:1/hunter2" + place,
        "postgres://postgres:hunter2%zz" + place, "postgres://postgres:hunter2" + place + "?nonsense=1",
        "postgres://postgres" + place + "?password=hunter2", "mysql://root:hunter2" + place,
        " postgres://postgres:hunter2" + place, "postgres:/postgres:hunter2" + place,
        std::string{"postgres://postgres:hunter2/jobs"}, std::string{"postgres://a:hunter2@[::1/jobs"},
        std::string{"host=localhost password=hunter2"}}) {
    const std::string message = error_of<Error>([&] { (void)open(url); });
    EXPECT_NE(message, "") << url;
    EXPECT_EQ(message.find("hunter2"), std::string::npos) << message;
  }
}

TEST_F(Postgres, CarriesExtremeValuesAndLargeBatches) {
  for (const std::string& url : {server_url(), pooler_url()}) {
    const auto database = open(url);
    const auto connection = database->connect();
    Transaction tx{*connection, Access::read, patient};
    const std::string large(std::size_t{1} << 20U, 'x');
    store::Rows rows;
    rows.add(std::numeric_limits<std::int64_t>::min(), "");
    rows.add(std::numeric_limits<std::int64_t>::max(), R"({"é", NULL}\)");
    for (int index = 0; index < 20; ++index) rows.add(-index, large);
    std::size_t seen = 0;
    tx.query("SELECT b.n, b.text, -2, true, NULL FROM {rows n, text}", rows, {}, [&](store::Row& row) {
      EXPECT_EQ(row.next(), rows.at(seen, 0).integer());
      EXPECT_TRUE(row.text() == rows.at(seen++, 1).text());
      for (const int expected : {-2, 1, 0}) EXPECT_EQ(row.next(), expected);
    });
    EXPECT_EQ(seen, rows.size());
  }
}

TEST_F(Postgres, WorksOnAfterARefusedStatement) {
  const auto database = open();
  const auto connection = database->connect();
  {
    Transaction tx{*connection, Access::shared, patient};
    tx.send("SELECT 1 / $1", {0});
    EXPECT_THROW(add_flag(tx, "never"), Unavailable);
  }
  commit_flag(*connection, "next");
  EXPECT_EQ(flags(), "next");
}

TEST_F(Postgres, SharedWritersRunTogetherAndAnExclusiveOneWaitsForThem) {
  options.lease = 3min;
  const auto database = open();
  const auto first = database->connect();
  const auto second = database->connect();
  Transaction held{*first, Access::shared, patient};
  add_flag(held, "a");
  for (const Access access : {Access::shared, Access::lease, Access::read})
    Transaction{*second, access, patient}.commit();
  EXPECT_THROW(Transaction(*second, Access::exclusive, 200ms).wait(), Unavailable);

  auto time =
      std::async(std::launch::async, [&] { return Transaction{*second, Access::exclusive, patient}.now(); });
  ASSERT_TRUE(eventually([] { return Client{}("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0"; }));
  const Instant released = std::chrono::floor<std::chrono::microseconds>(Clock{}.now());
  held.commit();
  EXPECT_GE(time.get(), released);
}

TEST_F(Postgres, KnowsThatACommitWithALostReplyHappened) {
  Proxy proxy;
  const auto database = open(proxy.url());
  const auto connection = database->connect();
  proxy.lose_commit_replies(1);
  EXPECT_THROW(commit_flag(*connection, "once"), store::CommitInDoubt);
  EXPECT_THROW((void)connection->committed(patient), Unavailable);
  proxy.lose_commit_replies(0);
  EXPECT_TRUE(connection->committed(patient));
  commit_flag(*connection, "then");
  EXPECT_EQ(flags(), "once then");
}

TEST_F(Postgres, ACommitThatArrivesAfterItWasGivenUpFails) {
  options.lease = 3min;
  Proxy proxy;
  const auto database = open(proxy.url());
  const auto connection = database->connect();
  commit_flag(*connection, "before");
  {
    Transaction tx{*connection, Access::shared, 2s};
    add_flag(tx, "late");
    proxy.stall();
    EXPECT_THROW(tx.commit(), store::CommitInDoubt);
  }
  EXPECT_FALSE(connection->committed(patient));
  proxy.resume();
  commit_flag(*connection, "then");
  EXPECT_EQ(flags(), "before then");
}

TEST_F(Postgres, ACommitThatACrashUndidIsNotTakenForALaterOne) {
  Proxy proxy;
  const auto database = open(proxy.url());
  const auto connection = database->connect();
  {
    Transaction tx{*connection, Access::shared, patient};
    add_flag(tx, "undone");
    restart_server("immediate");
    EXPECT_THROW(tx.commit(), store::CommitInDoubt);
  }
  commit_flag(*database->connect(), "other");
  EXPECT_FALSE(connection->committed(patient));
  EXPECT_EQ(flags(), "other");
}

TEST_F(Postgres, ReconnectsUnnoticedAfterAnIdleConnectionWasClosed) {
  const auto database = open();
  const auto connection = database->connect();
  commit_flag(*connection, "a");
  restart_server("fast");
  commit_flag(*connection, "b");
  EXPECT_EQ(flags(), "a b");
}

TEST_F(Postgres, AClientThatFallsSilentLosesTheLock) {
  const auto direct = open();
  const auto other = direct->connect();
  // Between two statements, and in the middle of one that follows another.
  for (const std::size_t bytes : {0U, 2000U}) {
    Proxy proxy;
    const auto database = open(proxy.url());
    const auto connection = database->connect();
    Transaction tx{*connection, Access::exclusive, patient};
    add_flag(tx, "silent");
    proxy.stall(bytes);
    tx.send("SELECT 1");
    auto stalled = std::async(std::launch::async, [&] { add_flag(tx, std::string(5000, 'x')); });
    EXPECT_TRUE(in_the_end([&] { commit_flag(*other, std::to_string(bytes)); }));
    EXPECT_THROW(stalled.get(), Unavailable);
  }
  EXPECT_EQ(flags(), "0 2000");
}

TEST_F(Postgres, HintsReachOthersCoalescedAndEmpty) {
  const auto listening = open();
  std::atomic<int> heard{0};
  const Subscription watch = listening->watch([&](Hint) { ++heard; });
  ASSERT_TRUE(eventually([&] { return heard > 0; }));
  const Client client;
  client("LISTEN taskwell_" + client("SELECT identity FROM " + options.schema + ".taskwell") + "_work");

  const SteadyTime start = Clock{}.steady();
  {
    const auto database = open();
    const auto connection = database->connect();
    for (int index = 0; index < 300; ++index) commit_flag(*connection, std::to_string(index), Hint::work);
  }
  const auto most = (Clock{}.steady() - start) / 5ms + 2;
  EXPECT_TRUE(eventually([&] { return heard > 1; }));
  client("SELECT 1");
  int notices = 0;
  for (; PGnotify* const notice = PQnotifies(client.get()); ++notices) {
    EXPECT_STREQ(notice->extra, "");
    PQfreemem(notice);
  }
  EXPECT_GT(notices, 0);
  EXPECT_LE(notices, most);
}

TEST_F(Postgres, SweepsUpAfterEndedSessionsAndKeepsTheCounts) {
  const auto database = open();
  const std::string& schema = options.schema;
  const std::string churn =
      "SELECT " + schema + ".enqueue('k') FROM generate_series(1, 500); DELETE FROM " + schema + ".ready";
  for (int session = 0; session < 3; ++session) Client{}(churn);
  const Subscription watch = database->watch([](Hint) {});
  const Client client;
  EXPECT_TRUE(eventually([&] {
    return client("SELECT count(*) = 1 AND pg_stat_get_vacuum_count('" + schema + ".ready'::regclass) + " +
                  "pg_stat_get_autovacuum_count('" + schema + ".ready'::regclass) > 0 FROM " + schema +
                  ".tally") == "t";
  }));
  const auto connection = database->connect();
  Transaction tx{*connection, Access::read, patient};
  EXPECT_EQ(store::read_counts(tx), Counts{.queued = 1500});
}

}  // namespace
}  // namespace taskwell::test
