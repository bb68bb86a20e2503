#!/usr/bin/env bash
# Each public header compiles alone, and the runtime's need only the standard library.
set -euo pipefail

find include -name '*.hpp' -not -path '*/detail/*' -printf '%P\0' |
  xargs -0 -P "$(nproc)" -I{} "$CXX" -std=c++20 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -Iinclude \
    -include {} -x c++ /dev/null

used=$("$CXX" -std=c++20 -M -Iinclude -include taskwell/runtime.hpp -x c++ /dev/null)
! grep -E 'nlohmann|fmt/|boost/|sqlite|cctz' <<<"$used"
