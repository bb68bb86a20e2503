#!/usr/bin/env bash
# archives.sh FOLDER BUILD: makes the packages of BUILD, and checks what each one promises.
set -euo pipefail
shopt -s extglob

work=$1
rm -rf "$work"
bash scripts/package.sh "$2" "$work"
cd "$work"
fail() { echo "$1." >&2 && exit 1; }

echo "--- the .deb"
dpkg-deb --extract ./*.deb deb
for file in bin/taskwell include/taskwell/taskwell.hpp share/man/man1/taskwell.1.gz \
  share/doc/taskwell/{copyright,docs/jobs.md,packaging/taskwell.service} \
  share/doc/taskwell/api/classtaskwell_1_1{Runtime,Scheduler,Tracker,Server}.html; do
  [[ -s deb/usr/$file ]] || fail "The .deb lacks $file"
done
depends=" $(dpkg-deb --field ./*.deb Depends),"
for package in libsqlite3-0 libstdc++6 libsqlite3-dev tzdata; do
  [[ $depends == *" $package"[,\ ]* ]] || fail "The .deb does not depend on $package:$depends"
done

echo "--- the binary archive takes only the C library from the system"
mkdir "any folder"
tar -xf taskwell-*-linux-*.tar.gz -C "any folder" --strip-components=1
outside=$(ldd "any folder"/libexec/* | grep '=>' | grep -vE '/any folder/|\slib(c|m|resolv)\.so') || true
[[ -z $outside ]] || fail "The archive lacks: $outside"
[[ -s "any folder/share/zoneinfo/Asia/Tokyo" ]] || fail "The archive lacks time zones"
ln -s "any folder/bin/taskwell" link
./link next '0 17 31 12 *' --zone Asia/Tokyo --after 2027-01-01T00:00:00Z --json | grep 2027-12-31T08:00:00Z
"any folder/bin/taskwell-demo" --help

echo "--- the source archive builds the dashboard without npm"
mkdir source broken
tar -xf taskwell-+([0-9.]).tar.gz -C source --strip-components=1
ln -s "$(type -P false)" broken/npm
ln -s npm broken/node
PATH=$work/broken:$PATH
cmake -S source -B source/build --log-level=WARNING
cmake --build source/build --target taskwell_web
