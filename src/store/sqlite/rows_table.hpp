#pragma once

#include <sqlite3.h>

#include "store/values.hpp"

namespace taskwell::store::sqlite {

/// Adds the table-valued function `taskwell_rows(?)`, whose columns c0, c1, ... are those of bound Rows.
int add_rows_table(sqlite3* handle);

/// `rows` must last until the statement is reset.
int bind_rows(sqlite3_stmt* statement, int index, const Rows& rows);

}  // namespace taskwell::store::sqlite
