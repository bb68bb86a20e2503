#include "store/postgres/binary.hpp"

#include <algorithm>

namespace taskwell::store::postgres {
namespace {

constexpr Oid integer_type = 20;
constexpr Oid text_type = 25;
constexpr Oid integer_array_type = 1016;
constexpr Oid text_array_type = 1009;
constexpr std::size_t array_header = 20;
constexpr std::size_t most_bytes = std::size_t{16} << 20U;

std::size_t size_of(const Value& value) { return value.is_text() ? value.text().size() : 8; }

template <std::size_t size>
void put(char*& out, std::uint64_t number) {
  for (std::size_t index = 0; index < size; ++index)
    out[index] = static_cast<char>(number >> (8 * (size - 1 - index)));
  out += size;
}

void put(char*& out, const Value& value) {
  if (!value.is_text()) return put<8>(out, static_cast<std::uint64_t>(value.integer()));
  out = std::copy_n(value.text().data(), value.text().size(), out);
}

class ResultRow final : public Row {
 public:
  ResultRow(const PGresult* result, int row) : result_(result), row_(row) {}

 private:
  /// Serves booleans and integers of every width. NULL has no bytes.
  [[nodiscard]] std::int64_t integer_at(int column) const override {
    const std::string_view bytes = text_at(column);
    std::uint64_t number = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? ~0ULL : 0;
    for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(number);
  }
  [[nodiscard]] std::string_view text_at(int column) const override {
    return {PQgetvalue(result_, row_, column), static_cast<std::size_t>(PQgetlength(result_, row_, column))};
  }

  const PGresult* result_;
  int row_;
};

}  // namespace

std::size_t Parameters::assign(std::span<const Value> params, const Rows* rows, std::size_t first) {
  const std::size_t width = rows == nullptr ? 0 : rows->width();
  std::size_t size = 0;
  std::size_t end = first;
  for (; rows != nullptr && end < rows->size() && size < most_bytes; ++end) {
    for (std::size_t column = 0; column < width; ++column) size += 4 + size_of(rows->at(end, column));
  }
  for (const Value& value : params) size += size_of(value);
  bytes_.resize(size + width * array_header);

  types.clear();
  values.clear();
  lengths.clear();
  char* out = bytes_.data();
  const auto add = [&](Oid type, const char* start) {
    types.push_back(type);
    values.push_back(start);
    lengths.push_back(static_cast<int>(out - start));
  };
  const auto add_plain = [&](const Value& value) {
    const char* const start = out;
    put(out, value);
    add(value.is_text() ? text_type : integer_type, start);
  };
  for (const Value& value : params) add_plain(value);
  for (std::size_t column = 0; column < width; ++column) {
    if (rows->size() == 1) {
      add_plain(rows->at(0, column));
      continue;
    }
    const char* const start = out;
    const bool text = rows->at(first, column).is_text();
    put<4>(out, 1);  // dimensions
    put<4>(out, 0);  // no NULL
    put<4>(out, text ? text_type : integer_type);
    put<4>(out, end - first);
    put<4>(out, 1);  // the first index
    for (std::size_t row = first; row < end; ++row) {
      put<4>(out, size_of(rows->at(row, column)));
      put(out, rows->at(row, column));
    }
    add(text ? text_array_type : integer_array_type, start);
  }
  formats.assign(types.size(), 1);
  return end;
}

void read_rows(const PGresult* result, const RowHandler& on_row) {
  for (int index = 0, count = PQntuples(result); index < count; ++index) {
    ResultRow row{result, index};
    on_row(row);
  }
}

}  // namespace taskwell::store::postgres
