#!/usr/bin/env bash
# The program: commands a second beside xargs, start-up, memory, and listing a million jobs.
set -euo pipefail
exec build/release/bin/bench_commands "$PWD/build/release/bin/taskwell" "$PWD/build" "$@"
