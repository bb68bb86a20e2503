#include "store/sqlite/lock_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include <taskwell/error.hpp>

namespace taskwell::store::sqlite {
namespace {

struct flock one_byte(short type, std::int64_t offset) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

}  // namespace

LockFile::LockFile(const std::string& path, const std::string& like)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  if (descriptor_ < 0)
    throw Unavailable{"cannot open " + path + ": " + std::generic_category().message(errno)};
  // Whoever may use the store must be able to open this too, also when root made it.
  if (struct stat store{}; ::stat(like.c_str(), &store) == 0) {
    std::ignore = ::fchown(descriptor_, store.st_uid, store.st_gid);
    ::fchmod(descriptor_, store.st_mode & 0666U);
  }
}

LockFile::~LockFile() { ::close(descriptor_); }

bool LockFile::hold(std::int64_t mark) {
  struct flock lock = one_byte(F_RDLCK, mark);
  return ::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0;
}

void LockFile::release(std::int64_t mark) {
  struct flock lock = one_byte(F_UNLCK, mark);
  ::fcntl(descriptor_, F_OFD_SETLK, &lock);
}

bool LockFile::held_elsewhere(std::int64_t mark) const {
  struct flock lock = one_byte(F_WRLCK, mark);
  return ::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

}  // namespace taskwell::store::sqlite
