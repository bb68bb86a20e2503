# What `cmake --install` installs. The result can be moved: it names no absolute path of its own.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/taskwell)
set(staged ${PROJECT_BINARY_DIR}/install)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE up)
set(pc_prefix "\${pcfiledir}/${up}")
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})

# Installs a library, if it was built, with its CMake and pkg-config files. NEEDS (for find_package) and
# MODULES (for pkg-config) are what its users link too; STATIC_ ones only when it is a static library.
function(taskwell_install target)
  cmake_parse_arguments(arg "" "ABOUT" "NEEDS;MODULES;LIBS;STATIC_NEEDS;STATIC_MODULES;STATIC_LIBS" ${ARGN})
  if(NOT TARGET ${target})
    return()
  endif()
  get_target_property(component ${target} EXPORT_NAME)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    foreach(list NEEDS MODULES LIBS)
      list(APPEND arg_${list} ${arg_STATIC_${list}})
    endforeach()
  elseif(type STREQUAL SHARED_LIBRARY)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  if(NOT type STREQUAL INTERFACE_LIBRARY)
    list(PREPEND arg_LIBS "-L\${libdir}" -l${target})
  endif()

  install(TARGETS ${target} EXPORT taskwell-${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT taskwell-${component} NAMESPACE taskwell:: DESTINATION ${package_dir})
  list(TRANSFORM arg_NEEDS REPLACE "(.+)" " \"\\1\"")
  string(JOIN "" load_components "${load_components}_taskwell_load(${component}" ${arg_NEEDS} ")\n")
  string(STRIP "${components} ${component}" components)
  set(load_components "${load_components}" PARENT_SCOPE)
  set(components "${components}" PARENT_SCOPE)

  string(REPLACE _ - module ${target})
  list(JOIN arg_MODULES ", " requires)
  list(JOIN arg_LIBS " " libs)
  configure_file(cmake/taskwell.pc.in ${staged}/${module}.pc @ONLY)
  install(FILES ${staged}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(components "")
set(load_components "")
if(TARGET taskwell)
  get_target_property(linked taskwell LINK_LIBRARIES)
  if(linked MATCHES PostgreSQL)
    set(postgres STATIC_NEEDS PostgreSQL STATIC_MODULES libpq)
  endif()
endif()
if(TARGET taskwell_http)
  get_directory_property(boost DIRECTORY src/http DEFINITION Boost_VERSION)
endif()

taskwell_install(taskwell_runtime ABOUT "In-memory tasks, pools and futures" LIBS -pthread)
taskwell_install(taskwell ABOUT "Schedules, durable jobs and triggers"
  NEEDS taskwell::runtime "nlohmann_json 3.11" MODULES taskwell-runtime nlohmann_json
  STATIC_NEEDS fmt SQLite3 cctz STATIC_MODULES fmt sqlite3 STATIC_LIBS -lcctz ${postgres})
taskwell_install(taskwell_http ABOUT "The HTTP API and the dashboard"
  NEEDS taskwell::taskwell MODULES taskwell
  STATIC_NEEDS "Boost ${boost} EXACT CONFIG COMPONENTS url" STATIC_LIBS -lboost_url)
taskwell_install(taskwell_testing ABOUT "A manual clock, for tests" NEEDS taskwell::taskwell MODULES taskwell)

configure_file(cmake/taskwellConfig.cmake.in ${staged}/taskwellConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/taskwellConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/taskwellConfig.cmake ${staged}/taskwellConfigVersion.cmake cmake/Findcctz.cmake
  DESTINATION ${package_dir})
install(DIRECTORY include/taskwell TYPE INCLUDE)
# The manual keeps the source's layout, so that its links work.
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN *.1 EXCLUDE)

# The binary archive carries the programs' libraries in lib/taskwell. Unlike a RUNPATH, an RPATH also
# serves those libraries' own dependencies.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE lib)
foreach(program taskwell_cli taskwell-demo)
  if(TARGET ${program})
    set_property(TARGET ${program} PROPERTY INSTALL_RPATH
      $ORIGIN/../lib/taskwell $<$<BOOL:${BUILD_SHARED_LIBS}>:$ORIGIN/${lib}>)
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    install(TARGETS ${program})
  endif()
endforeach()
if(TARGET taskwell_cli)
  install(FILES docs/taskwell.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES packaging/taskwell.service DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)
endif()
