#include "command/problems.hpp"

#include <iterator>
#include <map>
#include <sstream>

#include <fmt/format.h>

#include <taskwell/text.hpp>

namespace taskwell::command {
namespace {

std::vector<std::string> sorted_lines(std::string_view file, const std::vector<Problem>& problems) {
  std::multimap<int, std::string> by_line;
  for (const Problem& problem : problems) by_line.emplace(problem.line, problem.in(file));
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (auto& [line, text] : by_line) lines.push_back(std::move(text));
  return lines;
}

}  // namespace

std::string Problem::in(std::string_view file) const {
  return printable(line > 0 ? fmt::format("{}:{}: {}", file, line, message)
                            : fmt::format("{}: {}", file, message));
}

InvalidFile::InvalidFile(std::string_view file, const std::vector<Problem>& problems)
    : InvalidFile(sorted_lines(file, problems)) {}

InvalidFile::InvalidFile(std::vector<std::string> lines)
    : InvalidArgument(fmt::to_string(fmt::join(lines, "\n"))), lines_(std::move(lines)) {}

void require_text(std::string_view text, std::string_view file) {
  if (text.find('\0') == std::string_view::npos) return;
  throw InvalidFile{file, {{0, "the file has NUL bytes, as UTF-16 does; save it as UTF-8"}}};
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream words{std::string{text}};
  return {std::istream_iterator<std::string>{words}, {}};
}

}  // namespace taskwell::command
