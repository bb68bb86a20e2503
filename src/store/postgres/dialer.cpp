#include "store/postgres/dialer.hpp"

#include <algorithm>
#include <array>
#include <thread>

namespace taskwell::store::postgres {

OwnedConnection Dialer::dial(const Site& site, Duration limit) {
  using namespace std::chrono_literals;
  if (!attempt_.valid()) {
    // Half, so that a call can outlast one silent host of a list.
    const std::string seconds = std::to_string(std::clamp<std::int64_t>(site.options.timeout / 2s, 2, 30));
    std::packaged_task<OwnedConnection()> connect{[url = site.url, seconds] {
      // The URL overrides what comes before it.
      const std::array<const char*, 5> keys{"connect_timeout", "fallback_application_name", "dbname",
                                            "client_encoding"};
      const std::array<const char*, 5> values{seconds.c_str(), "taskwell", url.c_str(), "UTF8"};
      return OwnedConnection{PQconnectdbParams(keys.data(), values.data(), 1), PQfinish};
    }};
    attempt_ = connect.get_future();
    std::thread{std::move(connect)}.detach();
  }
  if (attempt_.wait_until(later(std::chrono::steady_clock::now(), limit)) != std::future_status::ready)
    throw Unavailable{"cannot connect to PostgreSQL: it does not answer"};
  return attempt_.get();
}

}  // namespace taskwell::store::postgres
