#pragma once

#include <string>
#include <string_view>

namespace taskwell::http {

/// 36 characters that stand for `bytes`, the same on every node and in every version.
[[nodiscard]] std::string digest(std::string_view bytes);

/// 128 random bits in hex.
[[nodiscard]] std::string random_token();

}  // namespace taskwell::http
