#include "store/postgres/spelling.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "store/dialect.hpp"

namespace taskwell::store::postgres {
namespace {

constexpr std::int32_t lock_class = 0x54736b77;  // "Tskw"

bool in_name(char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_' || letter == '.'; }

/// The length of the `table.column` from `first` on, or 0.
template <class Iterator>
std::size_t column_length(const Iterator& first, const Iterator& last) {
  const Iterator end = std::find_if_not(first, last, in_name);
  return std::count(first, end, '.') == 1 ? static_cast<std::size_t>(end - first) : 0;
}

/// The length of the bracketed text with which `sql` begins.
std::size_t bracket_length(std::string_view sql) {
  std::size_t length = 0;
  for (int depth = 0; length == 0 || depth > 0; ++length) {
    depth += sql.at(length) == '(' ? 1 : sql[length] == ')' ? -1 : 0;
  }
  return length;
}

bool begins_subquery(std::string_view sql) {
  return sql.starts_with('(') && sql.substr(sql.find_first_not_of("( \n")).starts_with("SELECT");
}

std::string spell_mark(std::string_view mark, const Site& site) {
  static const std::map<std::string_view, std::string_view> fixed{
      {"id", "BIGINT PRIMARY KEY"},
      {"int", "BIGINT NOT NULL DEFAULT 0"},
      {"text", R"(TEXT COLLATE "C" NOT NULL DEFAULT '')"},
      {"clustered", ""},
      {"index", ""},
      {"skip locked", "FOR UPDATE SKIP LOCKED"},
      {"shard", "pg_backend_pid()"}};

  if (mark == "identity") return std::to_string(site.identity);
  if (mark == "schema") return '\'' + site.options.schema + '\'';
  if (mark == "work channel") return '\'' + site.channel(Hint::work) + '\'';
  if (mark == "lock" || mark == "id lock") {
    return fmt::format("{}, hashtext('{}')", lock_class + (mark == "lock" ? 0 : 1), site.options.schema);
  }
  return std::string{fixed.at(mark)};
}

}  // namespace

std::string force_lookups(std::string_view sql) {
  std::string out;
  while (!sql.empty()) {
    const bool in = sql.starts_with(" IN ") && !out.ends_with("NOT") && !out.ends_with(')');
    const bool equals = sql.starts_with(" = ") && column_length(out.rbegin(), out.rend()) > 0;
    if (in && sql.substr(4).starts_with("{ids}")) {
      out += " = ANY ({id array})";
      sql.remove_prefix(9);
    } else if (in && begins_subquery(sql.substr(4))) {
      const std::size_t length = bracket_length(sql.substr(4));
      out += fmt::format(" = ANY (ARRAY{})", force_lookups(sql.substr(4, length)));
      sql.remove_prefix(4 + length);
    } else if (const std::size_t length = equals ? column_length(sql.begin() + 3, sql.end()) : 0) {
      out += fmt::format(" = ANY (ARRAY[{}])", sql.substr(3, length));
      sql.remove_prefix(3 + length);
    } else {
      out += sql.front();
      sql.remove_prefix(1);
    }
  }
  return out;
}

std::string spell(std::string_view sql, const Site& site, std::size_t params, bool one_row) {
  const auto rows = [=](const std::vector<std::string_view>& columns) {
    std::string list;
    std::size_t number = params;
    for (const std::string_view column : columns)
      list +=
          fmt::format("{}{}(${}) AS {}", list.empty() ? "" : ", ", one_row ? "" : "unnest", ++number, column);
    return "(SELECT " + list + ") AS b";
  };
  const auto mark = [&](std::string_view name) {
    if (name != "id array") return spell_mark(name, site);
    return one_row ? fmt::format("ARRAY[${}]", params + 1) : fmt::format("${}", params + 1);
  };
  return translate(sql, {.prefix = site.schema() + '.', .rows = rows, .mark = mark});
}

}  // namespace taskwell::store::postgres
