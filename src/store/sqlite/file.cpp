#include "store/sqlite/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "store/schema.hpp"

namespace taskwell::store::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x54736b77;  // "Tskw"

void configure(Handle& handle) {
  handle.script(
      "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192;"
      "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 67108864; PRAGMA automatic_index = OFF");
  handle.bound_the_log();
  // Otherwise a statement whose plan could depend on a bound value is prepared again for each one.
  sqlite3_db_config(handle.get(), SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
}

/// Only its owner may read a new store: arguments and results are often private.
void make_file(const std::string& path, const OpenOptions& options) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw InvalidArgument{printable(path) + " is a folder, not a Taskwell store"};
  if (fs::exists(path, ignored)) return;
  if (!options.create) throw NotFound{"there is no Taskwell store at " + printable(path)};
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw InvalidArgument{
        fmt::format("cannot make the store {}: {}", printable(path), std::generic_category().message(errno))};
  }
}

/// 0 for a database that may become a store.
std::int64_t format_of(Handle& handle, const std::string& shown, const OpenOptions& options) {
  const bool shared =
      handle.number("SELECT count(*) FROM sqlite_master WHERE name = 'taskwell_setting'") != 0;
  const std::int64_t owner = handle.number("PRAGMA application_id");
  if (options.share_file) {
    if (owner == application_id)
      throw InvalidArgument{shown + " is a Taskwell store of its own; do not set share_file"};
    return shared ? handle.number("SELECT value FROM taskwell_setting WHERE name = 'format'") : 0;
  }
  const std::int64_t version = handle.number("PRAGMA user_version");
  if (owner == application_id) return version;
  if (owner == 0 && version == 0 && handle.number("SELECT count(*) FROM sqlite_master") == 0) return 0;
  throw InvalidArgument{shown +
                        " is not a Taskwell store but another SQLite database, and was left untouched. " +
                        (shared ? "It holds Taskwell's tables too: set share_file to use them"
                                : "Give another path, or set share_file to keep jobs inside it")};
}

/// The switch needs the file to itself, and does not wait for it.
void use_wal(Handle& handle, const std::string& shown, Duration timeout) {
  const SteadyTime deadline = later(std::chrono::steady_clock::now(), timeout);
  std::string mode;
  while (mode.empty()) {
    try {
      handle.run("PRAGMA journal_mode = WAL", {}, nullptr, [&](Row& row) { row.read(mode); });
    } catch (const Unavailable&) {
      if (handle.failure() != SQLITE_BUSY || std::chrono::steady_clock::now() > deadline) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
  }
  if (mode != "wal" && mode != "memory")
    throw InvalidArgument{shown + " is on a file system without WAL mode"};
}

void migrate(Handle& handle, const std::string& shown, const OpenOptions& options) {
  handle.run("BEGIN IMMEDIATE");
  const std::int64_t format = format_of(handle, shown, options);
  check_format(format, shown);
  for (const std::string_view step : migrations().subspan(static_cast<std::size_t>(format)))
    handle.script(step);
  handle.script(options.share_file ? fmt::format("INSERT OR REPLACE INTO @setting VALUES ('format', {})",
                                                 migrations().size())
                                   : fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                                 application_id, migrations().size()));
  handle.run("COMMIT");
}

}  // namespace

std::string table_prefix(const OpenOptions& options) { return options.share_file ? "taskwell_" : ""; }

std::unique_ptr<Handle> open_store(const std::string& path, const OpenOptions& options) {
  const std::string shown = printable(path);
  if (path != in_memory) make_file(path, options);
  std::unique_ptr<Handle> handle;
  std::int64_t format = 0;
  try {
    handle = std::make_unique<Handle>(path, table_prefix(options));
    handle->be_patient(options.timeout);
    // Closing would fold a stranger's log into its file.
    sqlite3_db_config(handle->get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, fs::exists(path + "-wal") ? 1 : 0,
                      nullptr);
    handle->run("BEGIN");
    format = format_of(*handle, shown, options);
    handle->run("COMMIT");
  } catch (const Unavailable& error) {
    if (handle && (handle->failure() == SQLITE_NOTADB || handle->failure() == SQLITE_CORRUPT)) {
      throw InvalidArgument{
          fmt::format("{} is not a Taskwell store ({}), and was left untouched", shown, error.what())};
    }
    throw Unavailable{fmt::format("cannot open {}: {}", shown, error.what())};
  }
  check_format(format, shown);
  if (format == 0 && !options.create) throw NotFound{"there is no Taskwell store in " + shown};
  // SQLite takes a file of one byte for an empty database.
  if (path != in_memory && fs::file_size(path) == 1) {
    throw InvalidArgument{shown + " is not a Taskwell store, and was left untouched"};
  }
  sqlite3_db_config(handle->get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  configure(*handle);
  use_wal(*handle, shown, options.timeout);
  if (static_cast<std::size_t>(format) < migrations().size()) migrate(*handle, shown, options);
  return handle;
}

std::unique_ptr<Handle> open_again(const std::string& path, const OpenOptions& options) {
  auto handle = std::make_unique<Handle>(path, table_prefix(options));
  handle->be_patient(options.timeout);
  configure(*handle);
  return handle;
}

}  // namespace taskwell::store::sqlite
