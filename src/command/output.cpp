#include "command/output.hpp"

#include <algorithm>
#include <charconv>

#include <taskwell/text.hpp>

namespace taskwell::command {
namespace {

constexpr std::string_view marker = "::progress ";

/// Removes the number that `text` begins with.
std::optional<std::int64_t> take_count(std::string_view& text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || count < 0) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return count;
}

}  // namespace

std::optional<ProgressLine> parse_progress(std::string_view line) {
  if (!line.starts_with(marker)) return std::nullopt;
  line = trim(line.substr(marker.size()));
  const std::optional<std::int64_t> done = take_count(line);
  if (!done) return std::nullopt;
  ProgressLine progress{.done = *done};
  if (line.starts_with('%')) {
    line.remove_prefix(1);
    progress.total = 100;
  } else if (line.starts_with('/')) {
    line = trim(line.substr(1));
    progress.total = take_count(line);
    if (!progress.total) return std::nullopt;
  }
  progress.item = trim(line);
  if (!line.empty() && progress.item.size() == line.size()) return std::nullopt;
  return progress;
}

void OutputReader::add(std::string_view piece) {
  if (const std::size_t end = piece.rfind('\n'); end != std::string_view::npos) {
    unfinished_ += piece.substr(0, end);
    pass_on(unfinished_);
    unfinished_.clear();
    piece.remove_prefix(end + 1);
  }
  unfinished_ += piece;
  while (unfinished_.size() > longest_line) {
    const std::string_view start = first_bytes(unfinished_, longest_line);
    on_lines_(start);
    unfinished_.erase(0, start.size());
  }
}

void OutputReader::finish() {
  if (!unfinished_.empty()) pass_on(unfinished_);
  unfinished_.clear();
}

void OutputReader::pass_on(std::string_view lines) {
  std::size_t passed = 0;
  for (std::size_t start = lines.find(marker); start != std::string_view::npos;) {
    const std::size_t end = std::min(lines.find('\n', start), lines.size());
    const bool begins_line = start == 0 || lines[start - 1] == '\n';
    if (const auto progress = begins_line ? parse_progress(lines.substr(start, end - start)) : std::nullopt) {
      if (start > passed) on_lines_(lines.substr(passed, start - 1 - passed));
      on_progress_(*progress);
      passed = end + 1;
    }
    start = lines.find(marker, end);
  }
  if (passed <= lines.size()) on_lines_(lines.substr(passed));
}

}  // namespace taskwell::command
