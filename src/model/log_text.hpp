#pragma once

#include <string>
#include <string_view>

#include "model/job.hpp"

namespace taskwell::model {

/// Adds a line, of any bytes, to a log that keeps about `limit` bytes: half from its beginning and half
/// from its end.
void append_line(LogText& log, std::string_view line, std::size_t limit);

/// The log as it is stored, within `limit`.
[[nodiscard]] LogText trimmed(LogText log, std::size_t limit);

/// The text from byte `offset` of all that was logged, with a line that says what is left out.
[[nodiscard]] std::string text_from(const LogText& log, std::int64_t offset);

}  // namespace taskwell::model
