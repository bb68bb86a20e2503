#pragma once

#include <string>
#include <string_view>

namespace taskwell::command {

/// A short name for a shell command, from the program that does its work and that one's leading words:
/// `shopctl-mail-flush` for `cd /srv && nice shopctl mail flush --quiet`. Never empty.
[[nodiscard]] std::string name_for(std::string_view command);

}  // namespace taskwell::command
