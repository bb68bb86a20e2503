#pragma once

#include "store/database.hpp"

namespace taskwell::store::sqlite {

/// See `open_database`.
[[nodiscard]] std::unique_ptr<Database> open(const std::string& path, const OpenOptions& options);

}  // namespace taskwell::store::sqlite
