#pragma once

#include <cstdint>
#include <string>

#include "store/database.hpp"

namespace taskwell::store::postgres {

/// Where a store is. It does not change once the store is open.
struct Site {
  /// Throws InvalidArgument for a bad URL or schema name.
  Site(std::string address, OpenOptions opened_with);

  /// May hold a password: it goes to libpq and nowhere else.
  std::string url;
  OpenOptions options;
  /// How long a client may be silent inside a transaction before it loses its connection and its locks.
  Duration patience;

  /// These two are read from the server.
  std::string database;
  std::int64_t identity = 0;

  /// The schema as SQL spells it.
  [[nodiscard]] std::string schema() const { return '"' + options.schema + '"'; }
  /// Where hints of this kind are sent.
  [[nodiscard]] std::string channel(Hint hint) const;
};

}  // namespace taskwell::store::postgres
