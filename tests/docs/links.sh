#!/usr/bin/env bash
# Each relative link of the manual leads to a file, and to a heading if it names one.
set -euo pipefail

anchors() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

status=0
for page in ./*.md docs/*.md; do
  while IFS='#' read -r file anchor; do
    target=${file:+${page%/*}/$file}
    target=${target:-$page}
    if [[ ! -e $target ]] || { [[ -n $anchor ]] && ! grep -qFx -- "$anchor" <(anchors "$target"); }; then
      echo "$page: no $file${anchor:+#$anchor}" >&2
      status=1
    fi
  done < <(sed '/^ *```/,/^ *```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K[^):]+(?=\))')
done
exit $status
