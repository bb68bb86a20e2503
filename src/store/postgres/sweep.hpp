#pragma once

#include "store/postgres/wire.hpp"

namespace taskwell::store::postgres {

/// Clears away what would slow the store down: the rows of sessions that have ended, and dead rows in the
/// tables that jobs pass through, for which autovacuum's visit once a minute is too rare. Any number of
/// nodes may do so at once. Call it outside a transaction.
void sweep(Wire& wire, const Site& site);

}  // namespace taskwell::store::postgres
