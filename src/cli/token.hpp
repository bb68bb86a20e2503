#pragma once

#include <string>

namespace taskwell::cli {

/// A random token for the server of the store `db`. Beside a SQLite file it is kept in `db`-token, which
/// only its owner can read, so that links outlast a restart.
[[nodiscard]] std::string token_for(const std::string& db);

}  // namespace taskwell::cli
