#pragma once

#include <optional>

#include "http/gate.hpp"
#include "http/syntax.hpp"

namespace taskwell::http {

/// The answer to a GET of the dashboard or one of its files, if that is what `target` names. At the root,
/// a link's token is swapped for a cookie.
[[nodiscard]] std::optional<Response> serve_page(const Request& request, const Target& target,
                                                 const Gate& gate);

}  // namespace taskwell::http
