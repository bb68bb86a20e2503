#pragma once

#include <csv.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <taskwell/taskwell.hpp>

namespace sales {

/// A place between two rows, from which a later reader can go on.
struct Position {
  std::int64_t offset = 0;
  std::int64_t line = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, offset, line)

/// Reads a CSV file of any size, one row at a time, and skips blank rows.
/// A malformed file throws `PermanentFailure`, since another attempt would do no better.
class CsvReader {
 public:
  using Row = std::vector<std::string>;

  explicit CsvReader(std::filesystem::path path);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Empty at the end of the file.
  Row next();

  Position position() const { return position_; }
  void seek(Position position);

  /// Throws, naming the file and the line that was read last.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  Row read_row();

  std::filesystem::path path_;
  std::filebuf file_;
  csv_parser parser_{};
  Position position_;
  std::int64_t last_line_ = 1;
};

}  // namespace sales
