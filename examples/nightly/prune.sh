#!/usr/bin/env bash
# Removes all but the newest archives; the argument `keep` says how many stay.
set -euo pipefail

if [[ ! $TASKWELL_ARG_KEEP =~ ^[1-9][0-9]*$ ]]; then
  echo "keep must be a whole number from 1 up, not $TASKWELL_ARG_KEEP"
  exit 2
fi
cd "$ARCHIVES"
printf '%s\n' ./*.tar.gz | sort --version-sort | head -n "-$TASKWELL_ARG_KEEP" | while read -r old; do
  rm -fv "$old" "$old.sha256"
done
