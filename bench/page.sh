#!/usr/bin/env bash
# The dashboard: its size, the time from a change to the screen, and its frames under 100,000 jobs a second.
set -euo pipefail
exec node bench/page.mjs "$@"
