#include <taskwell/progress.hpp>

#include <algorithm>
#include <array>
#include <iostream>

#include <taskwell/text.hpp>

#include "runtime/platform.hpp"

namespace taskwell {
namespace {

bool writes_to_terminal(const std::ostream& out) {
  if (&out == &std::cout) return detail::is_terminal(1);
  return (&out == &std::cerr || &out == &std::clog) && detail::is_terminal(2);
}

std::string describe(const Progress& progress) {
  std::string text = progress.percent ? progress_bar(*progress.percent) + ' ' : "";
  text += std::to_string(progress.done);
  if (progress.total) text += '/' + std::to_string(*progress.total);
  if (progress.state != TaskState::running) return text + ' ' + std::string{to_string(progress.state)};
  if (progress.unresponsive || progress.stalled) {
    text += progress.unresponsive ? " unresponsive" : " stalled";
  } else if (progress.remaining) {
    text += ' ' + format_duration(std::chrono::ceil<std::chrono::seconds>(*progress.remaining)) + " left";
  }
  if (!progress.last_item.empty()) text += ' ' + printable(progress.last_item);
  return text;
}

}  // namespace

std::string_view to_string(TaskState state) {
  constexpr std::array names{"waiting", "queued", "running", "succeeded", "failed", "cancelled"};
  return names.at(static_cast<std::size_t>(state));
}

std::string progress_bar(double percent) {
  constexpr std::size_t cells = 20;
  const auto whole = static_cast<std::size_t>(percent > 0 ? std::min(percent, 100.0) : 0);
  const std::size_t filled = whole * cells / 100;
  return '|' + std::string(filled, '>') + std::string(cells - filled, '_') + '|' + std::to_string(whole) +
         '%';
}

ProgressObserver progress_printer(std::ostream& out, std::string_view label, ProgressStyle style) {
  const bool live =
      style == ProgressStyle::live || (style == ProgressStyle::automatic && writes_to_terminal(out));
  return [&out, live, prefix = label.empty() ? "" : printable(label) + ' '](const Progress& progress) {
    const std::string line = prefix + describe(progress);
    // A live line is drawn with wrapping off, since one that wraps cannot be redrawn.
    out << (live ? "\r\x1b[?7l" + line + "\x1b[K\x1b[?7h" + (progress.ended() ? "\n" : "") : line + '\n')
        << std::flush;
  };
}

}  // namespace taskwell
