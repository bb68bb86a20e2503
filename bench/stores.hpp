#pragma once

// The stores that benchmarks run on.

#include <functional>
#include <memory>
#include <string>
#include <vector>

struct pg_conn;

namespace bench {

/// From the environment.
std::string variable(const char* name, const char* usual = "");

struct Store {
  std::string name;
  std::string url;
  std::function<void()> prepare;
  std::function<void()> clear;
  std::function<long()> megabytes;
  /// CPU time that the database server has used, if there is one.
  std::function<double()> server_seconds;
};

/// A file under build/, so on a real disk.
Store sqlite_file();
/// The PostgreSQL that scripts/postgres.sh has started.
Store server(const char* url_variable = "TASKWELL_TEST_POSTGRES");
/// That server if there is one, and otherwise the file.
Store store_to_try();

/// A connection to that server.
class Session {
 public:
  Session();
  /// The first column of the result.
  std::vector<std::string> operator()(const std::string& sql) const;

 private:
  std::shared_ptr<pg_conn> connection_;
};

}  // namespace bench
