#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include <taskwell/log.hpp>
#include <taskwell/text.hpp>

#include "command/files.hpp"

namespace taskwell::cli {
namespace {

bool wants_colour() {
  const char* const refusal = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view{terminal} != "dumb");
}

/// The columns that `text` takes: what padding it to a known width leaves over.
std::size_t width_of(const std::string& text) {
  const std::size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

}  // namespace

Table::Table(const std::vector<std::string>& headings) {
  std::vector<Cell>& row = rows_.emplace_back();
  for (const std::string& heading : headings) row.emplace_back(heading, Style::bold);
}

void Table::add(std::vector<Cell> row) {
  for (Cell& cell : row) {
    cell.text = printable(cell.text);
    std::ranges::replace(cell.text, '\t', ' ');
  }
  while (!row.empty() && row.back().text.empty()) row.pop_back();
  rows_.push_back(std::move(row));
}

void Table::print() const {
  std::vector<std::size_t> widths;
  for (const std::vector<Cell>& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  const bool colour = wants_colour();
  std::string out;
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [text, style] = row[i];
      out += colour && style != Style::plain ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text)
                                             : text;
      if (i + 1 < row.size()) out.append(widths[i] - width_of(text) + 2, ' ');
    }
    out += '\n';
  }
  print_raw(out);
}

void print_line(std::string_view text) { print_raw(printable(text) + '\n'); }

void print_text(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    out += printable(line);
    out += '\n';
  }
  print_raw(out);
}

void print_json(std::string_view json) {
  // JSON lets U+007F to U+009F stand in a string unescaped, and terminals obey them.
  std::string out;
  unsigned char previous = 0;
  for (const char letter : json) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte == 0x7f || (previous == 0xc2 && byte < 0xa0)) {
      if (previous == 0xc2) out.pop_back();
      out += fmt::format("\\u{:04x}", byte);
    } else {
      out += letter;
    }
    previous = byte;
  }
  print_raw(out + '\n');
}

void print_raw(std::string_view bytes) { command::write_all(STDOUT_FILENO, bytes, "standard output"); }

void tell(std::string_view message) { log_to_stderr(LogLevel::info, message); }

void tell_lines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) std::fputs((printable(line) + '\n').c_str(), stderr);
}

}  // namespace taskwell::cli
