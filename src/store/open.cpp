#include <taskwell/text.hpp>

#include "store/database.hpp"
#include "store/postgres/postgres.hpp"
#include "store/sqlite/sqlite.hpp"

namespace taskwell::store {

std::unique_ptr<Database> open_database(const std::string& where, const OpenOptions& options) {
  if (where.empty())
    throw InvalidArgument{R"(no store is named: give a path, ":memory:" or a postgres:// URL)"};
#ifdef TASKWELL_POSTGRES
  if (where.starts_with("postgres://") || where.starts_with("postgresql://"))
    return postgres::open(where, options);
#endif
  // Only the scheme is shown: the rest of a URL may hold a password.
  if (const std::size_t end = where.find("://"); end != std::string::npos) {
    throw InvalidArgument{"this build has no store for URLs that begin " +
                          in_quotes(where.substr(0, end + 3))};
  }
  // As a path, this would be shown in messages and could name a file.
  if (where.starts_with("postgres:") || where.starts_with("postgresql:") || where.starts_with("host=") ||
      where.starts_with("dbname=") || where.find("password=") != std::string::npos) {
    throw InvalidArgument{
        "a PostgreSQL store is named by a URL: postgres://USER:PASSWORD@HOST:PORT/DATABASE"};
  }
  // SQLite would read this as a URI.
  return sqlite::open(where.starts_with("file:") ? "./" + where : where, options);
}

}  // namespace taskwell::store
