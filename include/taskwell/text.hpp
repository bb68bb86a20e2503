#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace taskwell {

/// `; did you mean "x"?` for the known name nearest to `given`, or nothing when none is near.
[[nodiscard]] std::string did_you_mean(std::string_view given, const std::vector<std::string>& known);

/// `text` with its control characters spelled out (`\x1b`), safe on one line of a terminal or a log.
[[nodiscard]] std::string printable(std::string_view text);

/// `text` for a message: printable, cut to 80 bytes and in double quotes.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// The longest start of `text` that fits in `bytes` and splits no UTF-8 character.
[[nodiscard]] std::string_view first_bytes(std::string_view text, std::size_t bytes);

/// `text` without white space at either end.
[[nodiscard]] std::string_view trim(std::string_view text);

/// `text` with its ASCII letters in lower case.
[[nodiscard]] std::string lower(std::string_view text);

/// The message of any exception, whatever was thrown.
[[nodiscard]] std::string message_of(const std::exception_ptr& error);

}  // namespace taskwell
