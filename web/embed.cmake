# Writes assets.cpp from the files `assets` in the folder `bundle`, each of which has a .gz beside it.

set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.ts "text/plain; charset=utf-8")
set(type.svg "image/svg+xml")

function(read_literal path result)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${result} "\"${escaped}\"sv" PARENT_SCOPE)
endfunction()

foreach(asset IN LISTS assets)
  cmake_path(GET asset EXTENSION LAST_ONLY extension)
  read_literal(${bundle}/${asset} bytes)
  read_literal(${bundle}/${asset}.gz gzipped)
  string(APPEND rows "      Asset{\"${asset}\", \"${type${extension}}\", ${bytes}, ${gzipped}},\n")
endforeach()

file(WRITE assets.cpp "#include \"web/assets.hpp\"

std::span<const taskwell::web::Asset> taskwell::web::assets() {
  using namespace std::string_view_literals;
  static constexpr Asset all[] = {
${rows}  };
  return all;
}
")
