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
# What the compiler is given: single files, and batches that include several. Files outside the build, such as
# the projects that the packaging tests compile, have no flags to go by.
units() {
  local wanted unit
  wanted=$(sources '\.cpp$' | sed "s|^|$PWD/|")
  [[ -n $wanted ]] || return 0
  sed -n 's|.*"file": "\([^"]*\)".*|\1|p' build/release/compile_commands.json | while read -r unit; do
    if grep -qFx "$unit" <<<"$wanted" || { [[ $unit == */Unity/* ]] && grep -qF "$wanted" "$unit"; }; then
      echo "$unit"
    fi
  done
}
units | xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy-19 -p build/release --config-file=.clang-tidy --quiet \
  --extra-arg=-Wno-{unknown-warning-option,deprecated-declarations} 2> >(grep -v 'warnings\? generated' >&2) || status=1
exit $status
