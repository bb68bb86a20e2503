# The dashboard and the browser module, bundled and compiled into the library.

set(assets index.html icon.svg app.js app.css stream-worker.js taskwell.js taskwell.d.ts)
set(manifests package.json package-lock.json .npmrc)
list(TRANSFORM manifests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(npm_ci npm ci --ignore-scripts --prefer-offline --loglevel=error)

# The linter's and the browser tests' packages, in web/node_modules/.
add_custom_command(OUTPUT ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json
  COMMAND ${npm_ci} --include=dev
  DEPENDS ${manifests}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Installing the web tools")
add_custom_target(web_packages DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/dist/index.html)
  set(bundle ${CMAKE_CURRENT_SOURCE_DIR}/dist)
else()
  find_program(TASKWELL_NPM npm)
  if(NOT TASKWELL_NPM)
    message(FATAL_ERROR "Bundling the dashboard needs Node.js 18 or later and npm. Install them, build from "
      "a release's source archive, which has the bundle, or pass -DTASKWELL_HTTP=OFF.")
  endif()
  # All of it happens in the build folder, so the source may be read-only.
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/dist)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* public/*)
  add_custom_command(OUTPUT node_modules/.package-lock.json
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${npm_ci} --omit=dev
    DEPENDS ${manifests}
    COMMENT "Installing the dashboard's packages")
  add_custom_command(OUTPUT ${bundle}/index.html
    COMMAND ${CMAKE_COMMAND} -E rm -rf src public
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/src src
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/public public
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js .
    COMMAND node bundle.js
    DEPENDS ${sources} bundle.js ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json
    COMMENT "Bundling the dashboard")
endif()

add_custom_command(OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -Dbundle=${bundle} "-Dassets=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${bundle}/index.html embed.cmake
  COMMENT "Embedding the dashboard"
  VERBATIM)

taskwell_layer(taskwell_web ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_include_directories(taskwell_web PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_options(taskwell_web PRIVATE -Wno-overlength-strings)
