#!/usr/bin/env bash
# The HTTP API on SQLite, over loopback. The clients run on the same cores as the server.
set -euo pipefail

folder=$(mktemp -d build/bench-http.XXXXXX)
trap 'rm -rf "$folder"' EXIT

for part in requests latency streams views; do
  build/release/bin/bench_http "$part" "$folder"
  echo
done

bundle=0
for file in build/release/web/dist/{index.html,app.js,app.css,stream-worker.js,icon.svg}; do
  bundle=$((bundle + $(gzip -9 <"$file" | wc -c)))
done
echo "The dashboard is $((bundle / 1000)) kB gzipped. Target: under 100."
