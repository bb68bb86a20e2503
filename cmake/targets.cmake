# How Taskwell's own targets are declared. Nothing here reaches a project that uses Taskwell.

find_package(Threads REQUIRED)

function(taskwell_add_folders)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# The language level, include paths and warnings that every target of ours has.
function(taskwell_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    UNITY_BUILD ${TASKWELL_UNITY} UNITY_BUILD_BATCH_SIZE 12)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  if(TASKWELL_STRICT)
    # Another compiler's new warning must not stop a user's build.
    set(fatal "")
    if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 19)[.]")
      set(fatal -Werror)
    endif()
    # GCC 12 sees overlapping copies in plain std::string code where there are none, and Clang 19 objects
    # to the insides of GCC 12's std::stable_sort.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic ${fatal}
      -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
      $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  endif()
endfunction()

# One layer under src/, compiled once and taken into a library with $<TARGET_OBJECTS:...>.
function(taskwell_layer target)
  add_library(${target} OBJECT ${ARGN})
  taskwell_settings(${target})
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endfunction()

# A library that users link as taskwell::<name>.
function(taskwell_library target name)
  add_library(${target} ${ARGN})
  add_library(taskwell::${name} ALIAS ${target})
  taskwell_settings(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# taskwell_program(<target> SOURCES ... LIBRARIES ... [UNOPTIMISED])
# UNOPTIMISED is for tests and small examples, whose time goes into compiling them.
function(taskwell_program target)
  cmake_parse_arguments(arg "UNOPTIMISED" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${target} ${arg_SOURCES})
  taskwell_settings(${target})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  if(arg_UNOPTIMISED)
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()
