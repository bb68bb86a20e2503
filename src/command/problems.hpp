#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/error.hpp>

namespace taskwell::command {

/// The most bytes in a jobs file or a crontab.
inline constexpr std::size_t largest_file = std::size_t{4} << 20U;

/// Something to say about one line of a file; line 0 stands for the whole file.
struct Problem {
  int line = 0;
  std::string message;

  /// `jobs.toml:14: message`.
  [[nodiscard]] std::string in(std::string_view file) const;
};

/// All that is wrong with a file, in the order of its lines. `what()` has one line for each.
class InvalidFile : public InvalidArgument {
 public:
  InvalidFile(std::string_view file, const std::vector<Problem>& problems);

  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

 private:
  explicit InvalidFile(std::vector<std::string> lines);

  std::vector<std::string> lines_;
};

/// Throws InvalidFile when `text` has a NUL, as UTF-16 and files that are not text do.
void require_text(std::string_view text, std::string_view file);

/// The words of `text`, which spaces and tabs separate.
[[nodiscard]] std::vector<std::string> words_of(std::string_view text);

}  // namespace taskwell::command
