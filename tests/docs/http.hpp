#pragma once

#include <optional>
#include <string>
#include <string_view>

std::optional<std::string> find_session(std::string_view cookie);
