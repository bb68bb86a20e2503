#pragma once

#include "store/postgres/wire.hpp"

namespace taskwell::store::postgres {

/// Makes the store or brings its format up to date, and fills in the rest of `site`. Any number of
/// processes may do so at once. Throws as `open_database` does.
void set_up(Wire& wire, Site& site);

}  // namespace taskwell::store::postgres
