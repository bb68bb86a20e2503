#pragma once

#include <future>
#include <memory>

#include <libpq-fe.h>

#include "store/postgres/site.hpp"

namespace taskwell::store::postgres {

using OwnedConnection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

/// Connects within a deadline. Looking up a name and trying a list of hosts cannot be cut short, so they
/// happen on another thread, and an attempt that outlasts one call is taken up by the next.
class Dialer {
 public:
  /// Never null; the connection may have failed. Throws Unavailable after `limit`.
  [[nodiscard]] OwnedConnection dial(const Site& site, Duration limit);

 private:
  std::future<OwnedConnection> attempt_;
};

}  // namespace taskwell::store::postgres
