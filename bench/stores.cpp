#include "stores.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <libpq-fe.h>

namespace bench {
namespace {

/// CPU time that the server's present processes have used.
double server_seconds() {
  static const Session session;
  double total = 0;
  for (const std::string& pid : session("SELECT pid FROM pg_stat_activity")) {
    double nanoseconds = 0;
    std::ifstream{"/proc/" + pid + "/schedstat"} >> nanoseconds;
    total += nanoseconds / 1e9;
  }
  return total;
}

}  // namespace

std::string variable(const char* name, const char* usual) {
  const char* const value = std::getenv(name);
  return value == nullptr ? usual : value;
}

Session::Session() : connection_(PQconnectdb(variable("TASKWELL_TEST_POSTGRES").c_str()), PQfinish) {}

std::vector<std::string> Session::operator()(const std::string& sql) const {
  const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(connection_.get(), sql.c_str()), PQclear};
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
    throw std::runtime_error{PQerrorMessage(connection_.get())};
  std::vector<std::string> cells(static_cast<std::size_t>(PQntuples(result.get())));
  for (int row = 0; std::string & cell : cells) cell = PQgetvalue(result.get(), row++, 0);
  return cells;
}

Store sqlite_file() {
  namespace fs = std::filesystem;
  const fs::path folder = "build/bench-store-" + std::to_string(::getpid());
  const auto clear = [folder] { fs::remove_all(folder); };
  const auto prepare = [folder] { fs::create_directories(folder); };
  const auto megabytes = [folder] {
    std::uintmax_t bytes = 0;
    for (const fs::directory_entry& file : fs::directory_iterator{folder})
      bytes += file.is_regular_file() ? file.file_size() : 0;
    return static_cast<long>(bytes >> 20U);
  };
  return {.name = "SQLite",
          .url = folder / "jobs.db",
          .prepare = prepare,
          .clear = clear,
          .megabytes = megabytes};
}

Store server(const char* url_variable) {
  return {
      .name = "PostgreSQL",
      .url = variable(url_variable),
      .prepare = [] {},
      .clear =
          [] { Session{}("SET client_min_messages = warning; DROP SCHEMA taskwell CASCADE; CHECKPOINT"); },
      .megabytes =
          [] {
            return std::stol(
                Session{}("SELECT sum(pg_relation_size(oid))::bigint >> 20 FROM pg_class "
                          "WHERE relnamespace = 'taskwell'::regnamespace")[0]);
          },
      .server_seconds = server_seconds};
}

Store store_to_try() { return variable("TASKWELL_TEST_POSTGRES").empty() ? sqlite_file() : server(); }

}  // namespace bench
