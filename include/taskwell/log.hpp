#pragma once

#include <functional>
#include <string_view>

namespace taskwell {

enum class LogLevel { debug, info, warning, error };

/// Receives the library's own messages. It is called from any thread, also from several at once.
using LogSink = std::function<void(LogLevel, std::string_view)>;

/// The default sink: one line on standard error for each message from `info` up.
void log_to_stderr(LogLevel level, std::string_view message);

}  // namespace taskwell
