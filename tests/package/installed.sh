#!/usr/bin/env bash
# installed.sh FOLDER BUILD: installs BUILD, moves the result, and uses it as other projects would.
set -euo pipefail

work=$1
rm -rf "$work"
# Naming the component spares install_manifest.txt, which may be root's record of a real installation.
cmake --install "$2" --prefix "$work/first" --component Unspecified >/dev/null
mv "$work/first" "$work/prefix"
configure() { cmake -S tests/package/consumer -B "$work/$1" -DCMAKE_PREFIX_PATH="$work/prefix" "${@:2}"; }

echo "--- find_package"
configure all -DPROGRAM=service
cmake --build "$work/all"
"$work/all/consumer"

echo "--- pkg-config"
PKG_CONFIG_PATH=$(find "$work/prefix" -name pkgconfig)
export PKG_CONFIG_PATH LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..
read -ra flags <<<"$(pkg-config --cflags --libs taskwell-http taskwell-testing)"
"$CXX" -std=c++20 tests/package/consumer/service.cpp "${flags[@]}" -o "$work/service"
"$work/service"
unset LD_LIBRARY_PATH

echo "--- the runtime alone needs no other package"
without=(-DCMAKE_DISABLE_FIND_PACKAGE_{SQLite3,Boost,fmt,cctz,PostgreSQL,nlohmann_json}"=ON" --no-warn-unused-cli)
configure runtime -DPROGRAM=tasks "${without[@]}"
cmake --build "$work/runtime"
"$work/runtime/consumer"

echo "--- a missing dependency is named"
refusal=$(configure lacking -DPROGRAM=service -DCOMPONENTS=http "${without[@]}" 2>&1) && exit 1
grep 'taskwell::http needs nlohmann_json' <<<"$refusal"

if [[ -e $work/prefix/bin/taskwell ]]; then
  echo "--- the program"
  "$work/prefix/bin/taskwell" next '0 17 31 12 *' --zone Asia/Tokyo --after 2027-01-01T00:00:00Z --json |
    grep 2027-12-31T08:00:00Z
fi
