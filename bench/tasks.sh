#!/usr/bin/env bash
# In-memory tasks beside Taskflow 4, oneTBB and Asio. An argument picks workloads by the start of their name.
set -euo pipefail

if grep -q 'TASKFLOW_INCLUDE_DIR-NOTFOUND' build/release/CMakeCache.txt; then
  if [[ ! -d build/taskflow ]] && command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$PWD/build/taskflow" -c conda-forge 'taskflow=4' >/dev/null
  fi
  if [[ -d build/taskflow ]]; then
    cmake build/release --log-level=WARNING >/dev/null
    cmake --build build/release --target bench_tasks >/dev/null
  else
    echo "Taskflow 4 is left out. Install micromamba, or unpack its headers in build/taskflow/include." >&2
  fi
fi
build/release/bin/bench_tasks "$@"
