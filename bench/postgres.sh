#!/usr/bin/env bash
# Jobs on a throw-away PostgreSQL with default settings, beside graphile-worker and pg-boss on the same
# server when ../shared/peers is there. Arguments pick workloads. ROUNDS (3) sets the runs behind each
# median, and STEADY (600) the seconds of steady load.
set -euo pipefail

peers=${PEERS:-../shared/peers}
[[ ! -x $peers/run ]] || export TASKWELL_PEERS=$peers/run
bash scripts/postgres.sh run --durable build/release/bin/bench_postgres "$@"
