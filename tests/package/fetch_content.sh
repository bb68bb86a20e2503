#!/usr/bin/env bash
# fetch_content.sh FOLDER: as a subproject the runtime builds alone, here as a shared library, and adds
# nothing to its parent's flags, tests or installation.
set -euo pipefail

work=$1
rm -rf "$work"
mkdir -p "$work/repository"
cp -r CMakeLists.txt cmake include src tests examples "$work/repository"
git -C "$work/repository" init --quiet --initial-branch=main
git -C "$work/repository" add .
git -C "$work/repository" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
  commit --quiet --message=Sources

cmake -S tests/package/consumer -B "$work/build" -DPROGRAM=tasks -DREPOSITORY="file://$work/repository" \
  -DBUILD_SHARED_LIBS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON --no-warn-unused-cli \
  -DCMAKE_DISABLE_FIND_PACKAGE_{SQLite3,Boost,fmt,cctz,PostgreSQL,nlohmann_json,GTest}=ON
cmake --build "$work/build" --parallel "$(nproc)"
"$work/build/consumer"

fail() { echo "As a subproject, Taskwell $1." >&2 && exit 1; }
commands=$work/build/compile_commands.json
! grep -E '"command".* -[WOfD].*tasks\.cpp' "$commands" || fail "imposes flags"
! grep -E '"file".*taskwell-src/(tests|examples)/' "$commands" || fail "builds tests or examples"
cmake --install "$work/build" --prefix "$work/prefix"
[[ ! -e $work/prefix ]] || fail "installs files"
