#!/usr/bin/env bash
# Jobs on SQLite with default settings, beside graphile-worker and plainjob when ../shared/peers is there.
# Arguments pick workloads. ROUNDS (3) sets the runs behind each median, and STEADY (60) the seconds of
# steady load.
set -euo pipefail

peers=${PEERS:-../shared/peers}
[[ ! -x $peers/run ]] || export TASKWELL_PEERS=$peers/run
build/release/bin/bench_jobs "$@"
