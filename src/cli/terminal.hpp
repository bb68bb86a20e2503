#pragma once

#include <string>
#include <string_view>
#include <vector>

// All that the program prints. Only `print_raw` lets a control character through.

namespace taskwell::cli {

/// The numbers are the terminal's.
enum class Style { plain = 0, bold = 1, dim = 2, red = 31, green = 32, yellow = 33, blue = 34 };

struct Cell {
  Cell(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
  Cell(const char* content, Style look = Style::plain) : text(content), style(look) {}

  std::string text;
  Style style;
};

/// Rows in aligned columns. It is coloured on a terminal, unless `NO_COLOR` is set.
class Table {
 public:
  Table() = default;
  explicit Table(const std::vector<std::string>& headings);

  void add(std::vector<Cell> row);
  void print() const;

 private:
  std::vector<std::vector<Cell>> rows_;
};

// To standard output. They throw when it cannot be written.

void print_line(std::string_view text);
/// Keeps the line ends of `text`.
void print_text(std::string_view text);
void print_json(std::string_view json);
void print_raw(std::string_view bytes);

// To standard error.

/// `taskwell: message`.
void tell(std::string_view message);
void tell_lines(const std::vector<std::string>& lines);

}  // namespace taskwell::cli
