#pragma once

#include "store/database.hpp"

namespace taskwell::store::postgres {

/// See `open_database`.
[[nodiscard]] std::unique_ptr<Database> open(const std::string& url, const OpenOptions& options);

}  // namespace taskwell::store::postgres
