#pragma once

#include <optional>
#include <string>
#include <vector>

// The program's commands. Each returns its exit status, or throws; see `main`.

namespace taskwell::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

/// Options that many commands have.
struct Common {
  std::string db = "taskwell.db";
  bool json = false;
};

struct ServeOptions {
  std::string file;
  std::string listen = "127.0.0.1:8080";
  std::vector<std::string> hosts;
  std::string lease = "15s";
  std::string drain = "15s";
  bool quiet = false;
};
int serve(const Common& common, const ServeOptions& options);

// These need no store.

struct NextOptions {
  std::vector<std::string> words;
  std::string zone;
  std::string after;
  int count = 5;
};
int next(const Common& common, const NextOptions& options);

int check(const Common& common, const std::string& path);

struct ImportOptions {
  std::string file;
  bool system = false;
  std::string user;
  std::string zone;
  std::string prefix;
};
int import_crontab(const ImportOptions& options);

int init(const std::string& path);

// These read a store.

struct ListOptions {
  std::string state;
  std::string kind;
  std::string pool;
  std::string search;
  std::string cursor;
  int limit = 20;
};
int list_jobs(const Common& common, const ListOptions& options);

int list_triggers(const Common& common);

int show(const Common& common, const std::string& id);

struct LogOptions {
  std::string id;
  bool follow = false;
  bool raw = false;
};
int logs(const Common& common, const LogOptions& options);

// These change one.

struct EnqueueOptions {
  std::string kind;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> assignments;
  std::string args;
  std::string name;
  std::string pool;
  int priority = 0;
  std::string at;
  std::string delay;
  std::vector<std::string> after;
  std::string event;
  std::string unique_key;
  std::string timeout;
  std::optional<int> max_attempts;
  bool force = false;
  bool wait = false;
};
int enqueue(const Common& common, const EnqueueOptions& options);

int cancel(const Common& common, const std::string& id);
int retry(const Common& common, const std::string& id);
int emit(const Common& common, const std::string& event, const std::string& payload);

struct PauseOptions {
  std::string name;
  bool pool = false;
};
int set_paused(const Common& common, const PauseOptions& options, bool paused);

}  // namespace taskwell::cli
