#include <taskwell/log.hpp>

#include <array>
#include <cstdio>
#include <string>

#include <taskwell/text.hpp>

namespace taskwell {

void log_to_stderr(LogLevel level, std::string_view message) {
  if (level == LogLevel::debug) return;
  constexpr std::array prefixes{"", "taskwell: ", "taskwell: warning: ", "taskwell: error: "};
  const std::string line = prefixes.at(static_cast<std::size_t>(level)) + printable(message) + '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace taskwell
