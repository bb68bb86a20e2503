#pragma once

// The names that the fragments of docs/jobs.md assume.

#include <string>

#include <taskwell/scheduler.hpp>

struct Mail {
  std::string to;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mail, to)

inline constexpr taskwell::Kind<Mail> send_mail{"send-mail"};
inline constexpr taskwell::Kind<int> import_pages{"import-pages"};
inline constexpr taskwell::Kind<std::string, int> extract{"extract"};
inline constexpr taskwell::Kind<> load{"load"};
inline constexpr taskwell::Kind<> clean_up{"clean-up"};

extern taskwell::Runtime runtime;
extern taskwell::Scheduler jobs;
extern sqlite3* db;

void deliver(taskwell::Context& ctx, const Mail& mail);
bool over_quota();
void import_page(int page);
void execute(sqlite3* connection, const char* sql);
void show(const taskwell::Progress& progress);
void tally(const std::string& kind, taskwell::JobState state);
