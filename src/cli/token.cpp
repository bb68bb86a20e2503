#include "cli/token.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <fmt/format.h>

#include <taskwell/text.hpp>

#include "command/files.hpp"

namespace taskwell::cli {
namespace {

constexpr std::size_t random_bytes = 24;

std::string fresh_token() {
  std::array<unsigned char, random_bytes> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) command::throw_system_error("make a token", errno);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// Whether no one else can have read or written the file.
bool is_private(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

}  // namespace

std::string token_for(const std::string& db) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(db, ignored)) return fresh_token();
  const std::string path = db + "-token";
  if (is_private(path)) {
    std::string kept{trim(command::read_file(path, 4096))};
    if (kept.size() == 2 * random_bytes) return kept;
  }
  std::string token = fresh_token();
  // A rename, so that a server that starts at the same moment reads all of it or none.
  const std::string draft = path + '.' + std::to_string(getpid());
  unlink(draft.c_str());
  command::write_new_file(draft, token + '\n', 0600);
  std::filesystem::rename(draft, path);
  return token;
}

}  // namespace taskwell::cli
