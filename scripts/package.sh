#!/usr/bin/env bash
# package.sh BUILD DIST: replaces the folder DIST with a .deb, a binary archive and a source archive of what
# BUILD has built. Both paths are absolute.
set -euo pipefail
umask 022

[[ -e .git && ! -e web/dist ]] || {
  echo "Packages are made from a git checkout that has no web/dist/, so that the bundle is fresh." >&2
  exit 2
}
build=$1
dist=$2
work=$build/packaging
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
rm -rf "$work" "$dist"
mkdir -p "$work" "$dist"

# archive FOLDER: packs $work/FOLDER.
archive() {
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "$dist/$1.tar.gz" "$1"
}

# The Debian package that holds a library. dpkg may know it under /lib or under /usr/lib.
owner() { dpkg-query --search "*/$(basename "$(dirname "$1")")/$(basename "$1")" | sed -n '1s/:.*//p'; }

# install_into PREFIX: also the API reference, and the licences of what is compiled in.
install_into() {
  local doc=$1/share/doc/taskwell package
  # Naming the component spares install_manifest.txt, which may be root's record of a real installation.
  cmake --install "$build" --prefix "$1" --component Unspecified --strip >/dev/null
  bash scripts/reference.sh "$doc/api"
  mkdir "$doc/licenses"
  for package in libcli11-dev nlohmann-json3-dev "$boost"; do
    cp "/usr/share/doc/$package/copyright" "$doc/licenses/$package"
  done
  for package in preact uplot @dagrejs/dagre @dagrejs/graphlib; do
    cp "$build/web/node_modules/$package/LICENSE" "$doc/licenses/${package#*/}"
  done
  chmod -R go-w,a+rX "$1"
}

make_deb() {
  local root=$work/debian/taskwell architecture linked headers
  architecture=$(dpkg --print-architecture)
  install_into "$root/usr"
  gzip -9n "$root/usr/share/man/man1/taskwell.1"
  cp LICENSE "$root/usr/share/doc/taskwell/copyright"
  mkdir "$root/DEBIAN"
  touch "$work/debian/control"
  linked=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/bin/*)
  # Whoever links the static libraries needs these.
  headers="nlohmann-json3-dev, libfmt-dev, libsqlite3-dev, libcctz-dev, $boost"
  [[ $linked != *libpq* ]] || headers+=", libpq-dev"
  cat >"$root/DEBIAN/control" <<END
Package: taskwell
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-The Taskwell project}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${linked#shlibs:Depends=}, tzdata, $headers
Section: devel
Priority: optional
Description: background work for C++ services
 A C++20 library for tasks, durable jobs, schedules and triggers, with a
 dashboard, and a program that runs commands as such jobs.
END
  dpkg-deb --root-owner-group --build "$root" "$dist/taskwell_${version}_$architecture.deb" >/dev/null
}

# The programs get every library but the C library, and time zones for a system that has none.
make_binary_archive() {
  local name root library package program
  name=taskwell-$version-linux-$(uname -m)
  root=$work/$name
  install_into "$root"
  mkdir -p "$root/lib/taskwell"
  for library in $(ldd "$root"/bin/* | awk '$2 == "=>" { print $3 }' | sort -u); do
    package=$(owner "$library")
    [[ $package != libc6 ]] || continue
    cp "$library" "$root/lib/taskwell/"
    cp "/usr/share/doc/$package/copyright" "$root/share/doc/taskwell/licenses/$package"
  done
  tar -C /usr/share --exclude=zoneinfo/{posix,right,localtime} -c zoneinfo | tar -C "$root/share" -x
  mv "$root/bin" "$root/libexec"
  for program in "$root"/libexec/*; do
    install -D -m 755 packaging/launcher.sh "$root/bin/${program##*/}"
  done
  archive "$name"
}

make_source_archive() {
  local name=taskwell-$version
  git archive --prefix="$name/" HEAD | tar -C "$work" -x
  cp -r "$build/web/dist" "$work/$name/web/dist"
  archive "$name"
}

boost=$(owner "$(realpath -s "$(c++ -print-file-name=libboost_url.so)")")
git diff --quiet HEAD || echo "The source archive holds the last commit, without your changes since." >&2
make_deb
make_binary_archive
make_source_archive
ls -1 "$dist"/*
