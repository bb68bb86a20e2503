#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace taskwell::store {

/// Step n takes a store from format n to n + 1; an empty store has format 0. A released step never changes.
/// Each is a script in the shared SQL, with these further marks:
///
///   {id}           an integer primary key
///   {int}, {text}  columns that are never NULL and default to "none"; text sorts by its bytes
///   {clustered}    the table is read through its primary key
///   {index}        goes before an index's name
[[nodiscard]] std::span<const std::string_view> migrations();

/// Throws InvalidArgument when `format` is from a newer version. `where` names the store.
void check_format(std::int64_t format, const std::string& where);

}  // namespace taskwell::store
