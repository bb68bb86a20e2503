#include "store/dialect.hpp"

#include <taskwell/text.hpp>

namespace taskwell::store {
namespace {

std::vector<std::string_view> columns_of(std::string_view list) {
  std::vector<std::string_view> columns;
  for (std::size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
    comma = list.find(',');
    columns.push_back(trim(list.substr(0, comma)));
  }
  return columns;
}

std::string spell(std::string_view mark, const Dialect& dialect) {
  if (mark == "ref") return "j.id, j.kind, j.pool, j.priority, j.role, j.spec";
  if (mark == "history") return "m.runs, m.used, m.failures, m.crashes, m.strikes";
  if (mark == "state")
    return "CASE WHEN o.id IS NOT NULL THEN o.state WHEN w.id IS NOT NULL THEN 0 WHEN r.id IS NOT NULL THEN "
           "2 ELSE 1 END";
  if (mark == "payload")
    return translate(
        "CASE WHEN m.shared_payload = 0 THEN m.payload ELSE (SELECT p.body FROM @payload p WHERE p.id = "
        "m.shared_payload) END",
        dialect);
  if (mark == "ids") return "(SELECT b.id FROM " + dialect.rows({"id"}) + ")";
  return mark.starts_with("rows ") ? dialect.rows(columns_of(mark.substr(5))) : dialect.mark(mark);
}

}  // namespace

std::string translate(std::string_view sql, const Dialect& dialect) {
  std::string out;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '@') {
      out += dialect.prefix;
    } else if (sql[at] == '$') {
      out += dialect.parameter;
    } else if (sql[at] == '{') {
      const std::string_view mark = sql.substr(at + 1, sql.find('}', at) - at - 1);
      out += spell(mark, dialect);
      at += mark.size() + 1;
    } else {
      out += sql[at];
    }
  }
  return out;
}

}  // namespace taskwell::store
