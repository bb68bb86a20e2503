#!/usr/bin/env bash
# compile.sh COMPILER FOLDER [PAGE.md...]: checks that the ```cpp blocks of the manual compile.
# A block with `int main` is a program. Any other is the body of a function, and may use the names that
# tests/docs/PAGE.hpp declares.
set -euo pipefail
shopt -s nullglob

compiler=$1
work=$2
shift 2
(($# > 0)) || set -- ./*.md docs/*.md
rm -rf "$work"
mkdir -p "$work"

for page in "$@"; do
  name=$(basename "$page" .md)
  awk -v unit="$work/$name" -v names="tests/docs/$name.hpp" '
    /^ *```cpp/ { first = FNR + 1; block = body = ""; next }
    first && /^ *```/ {
      place = "#line " first " \"" FILENAME "\"\n"
      if (block ~ /int main/) printf "%s%s", place, block > (unit "-" first ".cpp")
      else functions = functions "void block_" first "() {\n" place body "}\n"
      first = 0
    }
    first {
      block = block $0 "\n"
      if (/^ *#include/) includes = includes $0 "\n"
      body = body (/^ *#include/ ? "" : $0) "\n"
    }
    END {
      if (functions == "") exit
      print "#include <taskwell/taskwell.hpp>\n" includes "namespace tw = taskwell;" > (unit ".cpp")
      print "using namespace std::chrono_literals;" > (unit ".cpp")
      print "#if __has_include(\"" names "\")\n#include \"" names "\"\n#endif\n" functions > (unit ".cpp")
    }' "$page"
done

units=("$work"/*.cpp)
((${#units[@]} > 0)) || {
  echo "No C++ blocks in: $*" >&2
  exit 1
}
printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$(nproc)" "$compiler" -std=c++20 -fsyntax-only -w -Iinclude -I. \
  -isystem /usr/include/postgresql
