#!/usr/bin/env bash
# Each feature of stored jobs on both stores, at one size and at ten times that: the cost of a job should not
# grow. Arguments pick workloads. ROUNDS (3) sets the runs behind each median.
set -euo pipefail

build/release/bin/bench_scale "$@"
bash scripts/postgres.sh run --durable build/release/bin/bench_scale "$@"
