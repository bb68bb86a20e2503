#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <libpq-fe.h>

// The servers that scripts/postgres.sh has started for this run.

namespace taskwell::test {

inline std::string from_script(const char* variable) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) throw std::runtime_error{"run these tests with scripts/postgres.sh run PROGRAM"};
  return value;
}
inline std::string server_url() { return from_script("TASKWELL_TEST_POSTGRES"); }
inline std::string pooler_url() { return from_script("TASKWELL_TEST_PGBOUNCER"); }

inline std::string fresh_schema() {
  static int count = 0;
  return "test_" + std::to_string(::getpid()) + '_' + std::to_string(++count);
}

inline pid_t spawn(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  if (::posix_spawnp(&child, arguments.front(), nullptr, nullptr, arguments.data(), environ) != 0)
    throw std::runtime_error{"cannot start " + words.front()};
  return child;
}

/// "immediate" is a crash.
inline void restart_server(const std::string& mode) {
  int status = 0;
  ::waitpid(spawn({"bash", SERVER_SCRIPT, "restart", mode}), &status, 0);
  if (status != 0) throw std::runtime_error{"the server did not restart"};
}

/// False only after a time that means a hang.
template <class Condition>
[[nodiscard]] bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{2};
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

/// What `call` throws, which must be an `Expected`; empty when it returns.
template <class Expected, class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const Expected& error) {
    return error.what();
  }
  return {};
}

/// An application's own connection.
class Client {
 public:
  explicit Client(const std::string& url = server_url()) : connection_(PQconnectdb(url.c_str()), PQfinish) {}

  [[nodiscard]] PGconn* get() const { return connection_.get(); }

  /// Gives the first cell of the last result, or throws the server's message.
  std::string operator()(const std::string& sql) const {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(get(), sql.c_str()), PQclear};
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw std::runtime_error{PQerrorMessage(get())};
    return PQntuples(result.get()) == 0 ? "" : PQgetvalue(result.get(), 0, 0);
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace taskwell::test
