#pragma once

#include "store/postgres/herald.hpp"

namespace taskwell::store::postgres {

/// A connection of the store's own. It starts with `wire` if there is one.
[[nodiscard]] std::unique_ptr<Connection> own_connection(const Site& site, Herald& herald,
                                                         std::unique_ptr<Wire> wire);

/// See `Database::adopt`. That it leads to another database is found by `begin`.
[[nodiscard]] std::unique_ptr<Connection> borrowed_connection(const Site& site, PGconn* connection);

}  // namespace taskwell::store::postgres
