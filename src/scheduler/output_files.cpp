#include "scheduler/output_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "model/limits.hpp"

namespace taskwell::node {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 1000;

void sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (failure != 0) throw fs::filesystem_error{"cannot sync", path, {failure, std::generic_category()}};
}

}  // namespace

OutputFiles::OutputFiles(fs::path root, model::Id job, const std::string& run)
    : root_(std::move(root)), folder_(fs::path{std::to_string(job)} / run) {
  if (root_.empty())
    throw InvalidArgument{"this store has no folder for output files; set SchedulerOptions::files"};
}

fs::path OutputFiles::path_for(std::string_view name) {
  model::check_name("the file's name", name);
  if (name == "." || name == ".." || name.find_first_of("/\\") != std::string_view::npos) {
    throw InvalidArgument{in_quotes(name) + " is not a plain file name"};
  }
  if (names_.size() == most_files && !names_.contains(std::string{name})) {
    throw LimitExceeded{"a job may have at most 1,000 output files"};
  }
  if (fs::create_directories(root_)) fs::permissions(root_, fs::perms::owner_all);
  fs::create_directories(root_ / folder_);
  return root_ / folder_ / *names_.emplace(name).first;
}

std::vector<OutputFile> OutputFiles::publish() const {
  std::vector<OutputFile> files;
  for (const std::string& name : names_) {
    const fs::path path = root_ / folder_ / name;
    if (!fs::is_regular_file(path)) continue;
    sync(path);
    files.push_back({name, static_cast<std::int64_t>(fs::file_size(path)), folder_ / name});
  }
  if (files.empty()) {
    discard();
  } else {
    for (const fs::path& folder : {root_ / folder_, root_ / folder_.parent_path(), root_}) sync(folder);
  }
  return files;
}

void OutputFiles::discard() const noexcept {
  std::error_code ignored;
  fs::remove_all(root_ / folder_, ignored);
  fs::remove(root_ / folder_.parent_path(), ignored);
}

void OutputFiles::remove(const fs::path& root, const model::Ids& jobs) noexcept {
  std::error_code ignored;
  if (jobs.empty() || root.empty() || !fs::exists(root, ignored)) return;
  for (const model::Id job : jobs) fs::remove_all(root / std::to_string(job), ignored);
}

}  // namespace taskwell::node
