#!/usr/bin/env bash
# Archives the folder that the argument `source` names, and gives the archive's name as the result.
set -euo pipefail

total=$(find "$TASKWELL_ARG_SOURCE/" -printf x | wc -c)
file=$(date -u +%Y%m%dT%H%M%SZ)-$TASKWELL_JOB_ID.tar.gz
mkdir -p "$ARCHIVES"
trap 'rm -f "$ARCHIVES/$file.part"' EXIT

tar --create --gzip --verbose --file "$ARCHIVES/$file.part" --directory "$TASKWELL_ARG_SOURCE" . |
  awk -v total="$total" '{ print "::progress " NR "/" total " " $0; fflush() }'
mv "$ARCHIVES/$file.part" "$ARCHIVES/$file"

echo "archived $total files and folders in $file"
echo "{\"file\": \"$file\", \"entries\": $total}" >"$TASKWELL_RESULT"
