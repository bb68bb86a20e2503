#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace taskwell::command {

struct ProgressLine {
  std::int64_t done = 0;
  std::optional<std::int64_t> total{};
  std::string_view item{};
};

/// Reads `::progress 3/10 copying`, `::progress 3` or `::progress 30%`. Gives nothing for any other line.
[[nodiscard]] std::optional<ProgressLine> parse_progress(std::string_view line);

/// Sorts a command's output into progress lines and the rest, in bounded memory.
class OutputReader {
 public:
  /// A longer line may be broken.
  static constexpr std::size_t longest_line = 65536;

  /// `on_lines` gets one or more whole lines, without the last one's line end.
  OutputReader(std::function<void(std::string_view)> on_lines,
               std::function<void(const ProgressLine&)> on_progress)
      : on_lines_(std::move(on_lines)), on_progress_(std::move(on_progress)) {}

  void add(std::string_view piece);
  /// Passes on a last line that has no end.
  void finish();

 private:
  void pass_on(std::string_view lines);

  std::function<void(std::string_view)> on_lines_;
  std::function<void(const ProgressLine&)> on_progress_;
  std::string unfinished_;
};

}  // namespace taskwell::command
