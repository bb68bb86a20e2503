#!/usr/bin/env bash
# Format, linter and type checks for the given files and folders, or for everything.
# Needs build/release configured with tests and benchmarks.
set -euo pipefail

sources() { git ls-files -co --exclude-standard -- "${paths[@]}" | grep -E "$1" || true; }

paths=("${@:-.}")
status=0
sources '\.[ch]pp$' | xargs -r clang-format-19 --dry-run --Werror || status=1
sources '\.sh$|^dev$|^\.ci/run$' | xargs -r shellcheck --shell=bash --severity=warning --exclude=SC2034 || status=1
if [[ -n $(sources '\.(tsx?|m?js)$') ]]; then
  cmake --build build/release --target web_packages >/dev/null
  npm --prefix web run --silent lint || status=1
fi
# Files outside the build, such as the projects that the packaging tests compile, have no flags to go by.
sources '\.cpp$' | grep -Fxf <(sed -n "s|.*\"file\": \"$PWD/\([^\"]*\)\".*|\1|p" build/release/compile_commands.json) |
  xargs -r -n 1 -P "$(nproc)" clang-tidy-19 -p build/release --quiet \
    --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2) ||
  [[ -z $(sources '\.cpp$') ]] || status=1
exit $status
