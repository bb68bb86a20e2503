#include "database.hpp"

#include <stdexcept>

namespace sales {

Database::Database(const std::filesystem::path& path) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(path.c_str(), &opened);
  connection_.reset(opened);
  checked(status);
  sqlite3_busy_timeout(opened, 60'000);
  execute(
      "CREATE TABLE IF NOT EXISTS sales (import INTEGER, offset INTEGER, product TEXT, quantity INTEGER, "
      "PRIMARY KEY (import, offset)) WITHOUT ROWID");
}

void Database::add(std::int64_t import, const std::vector<Sale>& batch) {
  execute("BEGIN IMMEDIATE");
  const Statement insert = prepare("INSERT OR IGNORE INTO sales VALUES (?, ?, ?, ?)", import);
  for (const Sale& sale : batch) {
    sqlite3_bind_int64(insert.get(), 2, sale.offset);
    sqlite3_bind_text64(insert.get(), 3, sale.product.data(), sale.product.size(), nullptr, SQLITE_UTF8);
    sqlite3_bind_int(insert.get(), 4, sale.quantity);
    checked(sqlite3_step(insert.get()));
    sqlite3_reset(insert.get());
  }
  execute("COMMIT");
}

void Database::forget(std::int64_t import) {
  checked(sqlite3_step(prepare("DELETE FROM sales WHERE import = ?", import).get()));
}

void Database::totals(std::int64_t import,
                      const std::function<void(const std::string&, std::int64_t)>& visit) {
  const Statement query = prepare(
      "SELECT product, sum(quantity) FROM sales WHERE import = ? GROUP BY 1 ORDER BY 2 DESC, 1", import);
  while (checked(sqlite3_step(query.get())) == SQLITE_ROW) {
    const auto* product = static_cast<const char*>(sqlite3_column_blob(query.get(), 0));
    visit({product, product + sqlite3_column_bytes(query.get(), 0)}, sqlite3_column_int64(query.get(), 1));
  }
}

Database::Statement Database::prepare(const char* sql, std::int64_t import) {
  sqlite3_stmt* statement = nullptr;
  checked(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  sqlite3_bind_int64(statement, 1, import);
  return {statement, sqlite3_finalize};
}

void Database::execute(const char* sql) {
  checked(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

int Database::checked(int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
  throw std::runtime_error{std::string{"the sales database: "} + sqlite3_errmsg(connection_.get())};
}

}  // namespace sales
