#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "store/postgres/site.hpp"

namespace taskwell::store::postgres {

/// A statement or a migration of the shared SQL as PostgreSQL needs it. The columns of its Rows are
/// parameters after the first `params`: arrays, or for `one_row` plain values, which cost the server less.
/// These marks are known besides the shared ones:
///
///   {lock}, {id lock}   the keys of the store's advisory locks
///   {identity}          the number that tells this store from others
///   {schema}            the schema's name as a string
///   {work channel}      likewise the channel of Hint::work
[[nodiscard]] std::string spell(std::string_view sql, const Site& site, std::size_t params = 0,
                                bool one_row = false);

/// Rewrites a statement so that its joins can only be index lookups, whatever the statistics say.
///
/// A queue's tables are empty one moment and huge the next, and a planner that believes a table to be empty
/// reads all of it for each row of a batch. Sequential scans can be switched off, but a whole index is still
/// read when its order might suit a merge join. So `a.x = b.y` becomes `a.x = ANY (ARRAY[b.y])`, and
/// `x IN (SELECT ...)` becomes `x = ANY (ARRAY(SELECT ...))`, which can look up the left side and no more.
[[nodiscard]] std::string force_lookups(std::string_view sql);

}  // namespace taskwell::store::postgres
