#!/usr/bin/env bash
# Fails when a file includes a header from a layer that its own may not use.
set -euo pipefail
cd "$1"

# Folder, then the folders under src/ whose private headers it may include besides its own.
declare -A may_include=(
  [src/base]=""
  [src/runtime]="base"
  [src/schedule]="base"
  [src/model]="base schedule"
  [src/store]="base model"
  [src/scheduler]="base runtime schedule model store"
  [src/testing]="base scheduler"
  [src/http]=""
  [src/command]=""
  [src/cli]="command"
  [examples]=""
  [include]=""
)

# The layer that each public header belongs to. Those not named here are the runtime's.
layer_of() {
  case ${1%.hpp} in
    clock | error | log | subscription | text | time | progress) echo base ;;
    schedule* | instant) [[ $1 == scheduler* ]] && echo scheduler || echo schedule ;;
    records/*) echo model ;;
    jobs/* | taskwell | detail/codec | detail/job_services) echo scheduler ;;
    http* | server | command*) echo outer ;;
    *) echo runtime ;;
  esac
}

faults=0
fault() {
  echo "$1"
  faults=$((faults + 1))
}

for folder in src/*/; do
  [[ -v may_include[${folder%/}] ]] || fault "$folder is not a known layer"
done

for folder in "${!may_include[@]}"; do
  [[ -d $folder ]] || continue
  allowed=" ${folder#src/} ${may_include[$folder]} "
  while IFS=: read -r file line; do
    if [[ $line =~ \"([a-z]+)/ && -d src/${BASH_REMATCH[1]} || $line =~ \"(\.\.)/ ]]; then
      [[ $allowed == *" ${BASH_REMATCH[1]} "* ]] || fault "$file may not $line"
    elif [[ $folder =~ ^src/(base|runtime|schedule|model|store)$ ]]; then
      if [[ $line =~ \<taskwell/(.*)\> ]]; then
        layer=$(layer_of "${BASH_REMATCH[1]}")
        # Records name a Schedule, so whatever reads them may see that header.
        [[ $allowed == *" $layer "* || $layer == schedule && $folder == src/store ]] || fault "$file may not $line"
      elif [[ $folder =~ base|runtime && $line =~ \<(nlohmann|fmt|boost|cctz)/ ]]; then
        fault "$file may need only the standard library, not $line"
      fi
    fi
  done < <(grep -rE '^#\s*include' "$folder" --include='*.[ch]pp')
done

echo "$faults includes break the layers"
((faults == 0))
