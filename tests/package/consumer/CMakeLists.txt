# Another project, which gets Taskwell from REPOSITORY or else from an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  set(TASKWELL_JOBS OFF)
  FetchContent_Declare(taskwell GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(taskwell)
else()
  find_package(taskwell 0.1 REQUIRED ${COMPONENTS})
endif()

add_executable(consumer ${PROGRAM}.cpp)
if(PROGRAM STREQUAL tasks)
  target_link_libraries(consumer PRIVATE taskwell::runtime)
else()
  target_link_libraries(consumer PRIVATE taskwell::http taskwell::testing)
endif()
