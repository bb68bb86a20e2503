find_package(GTest REQUIRED)

# taskwell_test(<target> SOURCES ... LIBRARIES ... [CONCURRENT])
# A GoogleTest binary. CONCURRENT ones also run under the sanitizers.
add_custom_target(concurrent_tests)
function(taskwell_test target)
  cmake_parse_arguments(arg "CONCURRENT" "" "SOURCES;LIBRARIES" ${ARGN})
  taskwell_program(${target} UNOPTIMISED SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES} GTest::gtest_main)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${target} PROPERTIES TIMEOUT 900)
  if(arg_CONCURRENT)
    set_tests_properties(${target} PROPERTIES LABELS concurrent)
    add_dependencies(concurrent_tests ${target})
  endif()
endfunction()

add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR})

taskwell_add_folders(base runtime schedule scheduler postgres http command cli web docs package)
