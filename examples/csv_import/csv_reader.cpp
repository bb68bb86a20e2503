#include "csv_reader.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace sales {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::int64_t max_row_bytes = 1 << 20;

struct PartialRow {
  CsvReader::Row fields;
  bool whole = false;
};

void add_field(void* text, std::size_t size, void* row) {
  static_cast<PartialRow*>(row)->fields.emplace_back(static_cast<const char*>(text), size);
}

void end_row(int /*terminator*/, void* row) { static_cast<PartialRow*>(row)->whole = true; }

}  // namespace

CsvReader::CsvReader(std::filesystem::path path) : path_{std::move(path)} {
  if (file_.open(path_, std::ios::in | std::ios::binary) == nullptr) {
    throw std::runtime_error{"cannot open " + path_.string()};
  }
  std::string start(byte_order_mark.size(), '\0');
  file_.sgetn(start.data(), std::ssize(start));
  seek({.offset = start == byte_order_mark ? std::ssize(start) : 0});
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
}

CsvReader::~CsvReader() { csv_free(&parser_); }

CsvReader::Row CsvReader::next() {
  Row row = read_row();
  while (!row.empty() && std::ranges::all_of(row, &std::string::empty)) row = read_row();
  return row;
}

// The parser gets one byte at a time, so that it never runs ahead of the position.
CsvReader::Row CsvReader::read_row() {
  PartialRow row;
  const std::int64_t start = position_.offset;
  while (!row.whole) {
    const int read = file_.sbumpc();
    if (read == std::filebuf::traits_type::eof()) {
      if (csv_fini(&parser_, add_field, end_row, &row) != 0) refuse("a quote is never closed");
      break;
    }
    const char byte = static_cast<char>(read);
    last_line_ = position_.line;
    if (byte == '\n') ++position_.line;
    if (++position_.offset - start > max_row_bytes) refuse("the row is over 1 MiB; is a quote left open?");
    if (csv_parse(&parser_, &byte, 1, add_field, end_row, &row) != 1) refuse("a quote is out of place");
  }
  return std::move(row.fields);
}

void CsvReader::seek(Position position) {
  file_.pubseekpos(position.offset);
  position_ = position;
}

void CsvReader::refuse(const std::string& cause) const {
  throw taskwell::PermanentFailure{path_.string() + ":" + std::to_string(last_line_) + ": " + cause};
}

}  // namespace sales
