#include "command/account.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace taskwell::command {

Account Account::current() {
  const std::string id = std::to_string(geteuid());
  Account account{.name = id, .id = id, .home = "/"};
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  if (getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found) == 0 && found != nullptr) {
    account.name = entry.pw_name;
    account.home = entry.pw_dir;
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') account.home = home;
  return account;
}

}  // namespace taskwell::command
