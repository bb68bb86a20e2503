#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "model/job.hpp"

namespace taskwell::node {

/// The files that one run writes, in ROOT/JOB/RUN. Nothing is moved to publish them: a file is published
/// when a committed outcome lists it, so a stale run can never overwrite a newer one's.
class OutputFiles {
 public:
  OutputFiles(std::filesystem::path root, model::Id job, const std::string& run);

  /// Throws InvalidArgument for a name that is not a plain file name.
  [[nodiscard]] std::filesystem::path path_for(std::string_view name);
  /// Syncs and lists those that were written. Throws when they cannot be synced.
  [[nodiscard]] std::vector<OutputFile> publish() const;
  void discard() const noexcept;

  /// Removes the files of every run of these jobs.
  static void remove(const std::filesystem::path& root, const model::Ids& jobs) noexcept;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
  std::set<std::string> names_;
};

}  // namespace taskwell::node
