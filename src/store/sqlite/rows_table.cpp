#include "store/sqlite/rows_table.hpp"

#include <new>

namespace taskwell::store::sqlite {
namespace {

constexpr const char* pointer_type = "taskwell_rows";
constexpr int source_column = Rows::max_width;

struct Cursor : sqlite3_vtab_cursor {
  const Rows* rows = nullptr;
  std::size_t row = 0;
  std::size_t size = 0;
};

Cursor& cursor_of(sqlite3_vtab_cursor* base) { return *static_cast<Cursor*>(base); }

int connect(sqlite3* handle, void* /*data*/, int /*count*/, const char* const* /*words*/,
            sqlite3_vtab** table, char** /*error*/) {
  const int status = sqlite3_declare_vtab(
      handle,
      "CREATE TABLE x(c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, source HIDDEN)");
  if (status != SQLITE_OK) return status;
  *table = new (std::nothrow) sqlite3_vtab{};
  return *table == nullptr ? SQLITE_NOMEM : SQLITE_OK;
}

int plan(sqlite3_vtab* /*table*/, sqlite3_index_info* info) {
  for (int index = 0; index < info->nConstraint; ++index) {
    if (info->aConstraint[index].iColumn != source_column || info->aConstraint[index].usable == 0) continue;
    info->aConstraintUsage[index] = {1, 1};
    // Few rows that are dear to go through again: the planner makes this its outer loop.
    info->estimatedRows = 10;
    info->estimatedCost = 1000;
    return SQLITE_OK;
  }
  return SQLITE_CONSTRAINT;
}

int start(sqlite3_vtab_cursor* base, int /*plan*/, const char* /*text*/, int /*count*/,
          sqlite3_value** arguments) {
  Cursor& cursor = cursor_of(base);
  cursor.rows = static_cast<const Rows*>(sqlite3_value_pointer(arguments[0], pointer_type));
  cursor.row = 0;
  cursor.size = cursor.rows == nullptr ? 0 : cursor.rows->size();
  return SQLITE_OK;
}

int column(sqlite3_vtab_cursor* base, sqlite3_context* context, int index) {
  const Cursor& cursor = cursor_of(base);
  if (static_cast<std::size_t>(index) >= cursor.rows->width()) return SQLITE_OK;
  const Value& cell = cursor.rows->at(cursor.row, static_cast<std::size_t>(index));
  if (cell.is_text()) {
    sqlite3_result_text(context, cell.text().data(), static_cast<int>(cell.text().size()), SQLITE_STATIC);
  } else {
    sqlite3_result_int64(context, cell.integer());
  }
  return SQLITE_OK;
}

constexpr sqlite3_module rows_module{
    .xConnect = connect,
    .xBestIndex = plan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete table;
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab* /*table*/, sqlite3_vtab_cursor** cursor) {
          *cursor = new (std::nothrow) Cursor{};
          return *cursor == nullptr ? SQLITE_NOMEM : SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &cursor_of(cursor);
          return SQLITE_OK;
        },
    .xFilter = start,
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          ++cursor_of(cursor).row;
          return SQLITE_OK;
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).row >= cursor_of(cursor).size ? 1 : 0; },
    .xColumn = column,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = static_cast<sqlite3_int64>(cursor_of(cursor).row);
          return SQLITE_OK;
        },
};

}  // namespace

int add_rows_table(sqlite3* handle) {
  return sqlite3_create_module(handle, "taskwell_rows", &rows_module, nullptr);
}

int bind_rows(sqlite3_stmt* statement, int index, const Rows& rows) {
  return sqlite3_bind_pointer(statement, index, const_cast<Rows*>(&rows), pointer_type, nullptr);
}

}  // namespace taskwell::store::sqlite
