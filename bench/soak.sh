#!/usr/bin/env bash
# Mixed load on each store for SOAK (1200) seconds, with a retention of 30 s and the dashboard's streams and
# requests: memory, threads, descriptors and the store's size should level off.
set -euo pipefail

build/release/bin/bench_soak
bash scripts/postgres.sh run --durable build/release/bin/bench_soak
