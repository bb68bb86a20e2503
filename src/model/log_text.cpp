#include "model/log_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <taskwell/text.hpp>

#include "model/stored_text.hpp"

namespace taskwell::model {
namespace {

std::int64_t bytes(std::string_view text) { return static_cast<std::int64_t>(text.size()); }

void keep_end(std::string& text, std::size_t size) {
  if (text.size() > size) text.erase(0, first_bytes(text, text.size() - size).size());
}

void append(LogText& log, std::string_view text, std::size_t half) {
  const bool head_open = log.size == bytes(log.head);
  log.size += bytes(text);
  if (head_open) {
    const std::string_view start = first_bytes(text, half - std::min(half, log.head.size()));
    log.head += start;
    text.remove_prefix(start.size());
  }
  log.tail += text;
  // Cutting only now and then keeps the cost of a line constant.
  if (log.tail.size() > 2 * half) keep_end(log.tail, half);
}

}  // namespace

void append_line(LogText& log, std::string_view line, std::size_t limit) {
  const std::size_t half = limit / 2;
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.size() > 2 * limit) {
    const std::string_view start = first_bytes(line, half);
    append(log, clean_text(start, half), half);
    const std::size_t end_from = first_bytes(line, line.size() - limit).size();
    log.size += static_cast<std::int64_t>(end_from - start.size());
    log.tail.clear();
    line.remove_prefix(end_from);
  }
  append(log, clean_text(line, line.size()) + '\n', half);
}

LogText trimmed(LogText log, std::size_t limit) {
  keep_end(log.tail, limit / 2);
  return log;
}

std::string text_from(const LogText& log, std::int64_t offset) {
  const auto rest = [](std::string_view text, std::int64_t from) {
    return text.substr(static_cast<std::size_t>(std::clamp<std::int64_t>(from, 0, bytes(text))));
  };
  std::string text{rest(log.head, offset)};
  const std::int64_t tail_from = log.size - bytes(log.tail);
  if (const std::int64_t lost = tail_from - std::max(offset, bytes(log.head)); lost > 0) {
    if (!text.empty() && text.back() != '\n') text += '\n';
    text += fmt::format("[... {} bytes left out: the log is capped ...]\n", lost);
  }
  return text += rest(log.tail, offset - tail_from);
}

}  // namespace taskwell::model
