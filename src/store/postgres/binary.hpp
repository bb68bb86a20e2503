#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <libpq-fe.h>

#include "store/values.hpp"

// Values in PostgreSQL's binary format.

namespace taskwell::store::postgres {

/// The parameters of one statement, as libpq takes them.
class Parameters {
 public:
  /// Takes `params`, then one array for each column of `rows` (or null) from the row `first` on, or the
  /// cells themselves if it has one row. Returns the row at which it stopped to keep the message small.
  std::size_t assign(std::span<const Value> params, const Rows* rows, std::size_t first);

  [[nodiscard]] int count() const { return static_cast<int>(types.size()); }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;

 private:
  std::string bytes_;
};

/// Calls `on_row` with each row of a binary result.
void read_rows(const PGresult* result, const RowHandler& on_row);

}  // namespace taskwell::store::postgres
