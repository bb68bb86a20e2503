#include "store/postgres/site.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <libpq-fe.h>

#include <taskwell/text.hpp>

namespace taskwell::store::postgres {
namespace {

/// libpq's own messages quote a malformed URL, and a password with a stray "@" or "/" would be shown in
/// later ones as a host, a port or a database.
void check_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parts{
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  bool sound = parts != nullptr;
  for (const PQconninfoOption* part = parts.get(); sound && part->keyword != nullptr; ++part) {
    const std::string_view key = part->keyword;
    const std::string_view value = part->val == nullptr ? "" : part->val;
    if (key == "host" || key == "dbname") sound = value.find('@') == std::string_view::npos;
    if (key == "port") sound = value.find_first_not_of("0123456789,") == std::string_view::npos;
  }
  if (sound) return;
  throw InvalidArgument{
      "the PostgreSQL URL is malformed or has an unknown parameter (it is not shown, as it may hold a "
      "password). Write postgres://USER:PASSWORD@HOST:PORT/DATABASE?PARAMETER=VALUE, with %40 for @, %2F for "
      "/ and %25 for % inside a part"};
}

void check_schema(const std::string& name) {
  constexpr std::size_t longest = 63;
  const auto plain = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > longest || name.starts_with("pg_") ||
      !std::all_of(name.begin(), name.end(), plain)) {
    throw InvalidArgument{
        fmt::format(R"(the schema {} must be 1 to {} letters, digits, "_" or "-", and not begin with "pg_")",
                    in_quotes(name), longest)};
  }
}

}  // namespace

Site::Site(std::string address, OpenOptions opened_with)
    : url(std::move(address)),
      options(std::move(opened_with)),
      patience(std::clamp<Duration>(options.lease / 3, std::chrono::seconds{2}, std::chrono::minutes{1})) {
  check_url(url);
  check_schema(options.schema);
}

std::string Site::channel(Hint hint) const {
  return fmt::format("taskwell_{}_{}", identity, hint == Hint::work ? "work" : "changed");
}

}  // namespace taskwell::store::postgres
