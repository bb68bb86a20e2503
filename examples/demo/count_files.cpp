#include <algorithm>
#include <vector>

#include "demo.hpp"

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Folder {
  std::string path = ".";
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Folder, path)

struct Files {
  std::int64_t count = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Files, count)

namespace {

constexpr tw::Kind<Folder, Files> count_files{"count-files"};

/// Arguments come from whoever can reach the API. Links and `..` are resolved before the path is judged,
/// and one answer serves for missing and forbidden, so that nothing is learnt about the outside.
fs::path folder_below(const fs::path& root, const std::string& path) {
  std::error_code error;
  fs::path folder = fs::canonical(root / path, error);
  const bool inside =
      std::mismatch(root.begin(), root.end(), folder.begin(), folder.end()).first == root.end();
  if (error || !inside || !fs::is_directory(folder) || path.find('\0') != std::string::npos) {
    throw tw::PermanentFailure{tw::in_quotes(path) +
                               " is not a folder below the one that the demo was started in"};
  }
  return folder;
}

/// Counts regular files as `find -type f` does: links are not followed, and a folder that cannot be read
/// is reported and passed over.
Files count(tw::Context& ctx, const fs::path& root, const Folder& args) {
  std::vector<fs::path> folders{folder_below(root, args.path)};
  const auto shown = [&](const fs::path& path) { return path.lexically_relative(root).string(); };
  while (!folders.empty() && !ctx.should_stop()) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
        if (ctx.should_stop()) break;
        if (entry.is_symlink()) continue;
        if (entry.is_directory()) folders.push_back(entry.path());
        if (entry.is_regular_file()) ctx.advance(1, shown(entry.path()));
      }
    } catch (const fs::filesystem_error& error) {
      ctx.log("cannot read " + shown(folder) + ": " + error.code().message());
    }
  }
  return {ctx.done()};
}

}  // namespace

void handle_count_files(tw::Scheduler& jobs, const tw::Pool& pool, const fs::path& root) {
  jobs.handle(
      count_files,
      [root = fs::canonical(root)](tw::Context& ctx, const Folder& args) { return count(ctx, root, args); },
      {.pool = pool, .timeout = 1min, .description = "Counts the regular files below a folder."});
}
