#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace sales {

struct Sale {
  std::int64_t offset = 0;  // in its file
  std::string product;
  std::int32_t quantity = 0;
};

/// One connection to the service's own data, which is apart from the store of jobs.
class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  /// Stores all or none. Storing a sale again changes nothing, so a job may repeat a batch after a crash.
  void add(std::int64_t import, const std::vector<Sale>& batch);
  void forget(std::int64_t import);

  /// Visits each product of an import with its total, largest first.
  void totals(std::int64_t import, const std::function<void(const std::string&, std::int64_t)>& visit);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  Statement prepare(const char* sql, std::int64_t import);
  void execute(const char* sql);
  int checked(int status);

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

}  // namespace sales
