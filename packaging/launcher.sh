#!/bin/sh
# Starts a program of the binary archive, with the archive's time zones if the system has none.
self=$(readlink -f "$0")
root=${self%/bin/*}
[ -e /usr/share/zoneinfo/UTC ] || export TZDIR="${TZDIR:-$root/share/zoneinfo}"
exec "$root/libexec/${self##*/}" "$@"
