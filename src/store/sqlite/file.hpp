#pragma once

#include <memory>
#include <string>

#include "store/database.hpp"
#include "store/sqlite/handle.hpp"

namespace taskwell::store::sqlite {

inline constexpr std::string_view in_memory = ":memory:";

/// Opens the store at `path`, making or migrating it as needed, and refuses anything else untouched.
[[nodiscard]] std::unique_ptr<Handle> open_store(const std::string& path, const OpenOptions& options);

/// A further connection to a store that is open.
[[nodiscard]] std::unique_ptr<Handle> open_again(const std::string& path, const OpenOptions& options);

[[nodiscard]] std::string table_prefix(const OpenOptions& options);

}  // namespace taskwell::store::sqlite
