#!/usr/bin/env bash
# reference.sh FOLDER: generates the API reference there, from the public headers. Any warning is an error.
set -euo pipefail

mkdir -p "$1"
FOLDER=$1 exec doxygen packaging/reference/Doxyfile
