#pragma once

#include <taskwell/scheduler.hpp>

#include "cli/commands.hpp"

namespace taskwell::cli {

/// The store of a command that runs no jobs. Unless `create`, one that does not exist throws NotFound.
struct Store {
  explicit Store(const Common& common, bool create = false) : jobs(runtime, common.db, {.create = create}) {}

  Runtime runtime;
  Scheduler jobs;
};

}  // namespace taskwell::cli
