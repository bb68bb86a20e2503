#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <taskwell/taskwell.hpp>

namespace sales {

struct Imported {
  std::int64_t id = 0;  // marks its rows in the database
  std::int64_t rows = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Imported, id, rows)

/// Takes the path of a CSV file that has the columns `product` and `quantity`.
constexpr taskwell::Kind<std::string, Imported> import_file{"import-file"};
/// Follows an import, and writes the total of each product to its output file `report.csv`.
constexpr taskwell::Kind<> write_report{"write-report"};
/// Both, as one workflow.
constexpr taskwell::Kind<std::string> import_and_report{"import-and-report"};

/// Handles those kinds, and imports `nightly_file` at 02:00 UTC.
void set_up(taskwell::Scheduler& jobs, const std::filesystem::path& database,
            const std::string& nightly_file);

}  // namespace sales
