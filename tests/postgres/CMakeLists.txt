if(NOT TASKWELL_POSTGRES)
  return()
endif()

taskwell_program(postgres_node UNOPTIMISED SOURCES node.cpp LIBRARIES taskwell)
taskwell_program(postgres_tests UNOPTIMISED
  SOURCES chaos_test.cpp cluster_test.cpp connection_test.cpp enqueue_test.cpp proxy.cpp
  LIBRARIES taskwell PostgreSQL::PostgreSQL GTest::gtest_main)
target_compile_definitions(postgres_tests PRIVATE
  NODE_PROGRAM="$<TARGET_FILE:postgres_node>" SERVER_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/postgres.sh")
add_dependencies(postgres_tests postgres_node)
add_dependencies(concurrent_tests postgres_tests)

# Runs a command beside a server of its own.
function(postgres_test name)
  add_test(NAME ${name} COMMAND bash scripts/postgres.sh run ${ARGN} --gtest_brief=1
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

postgres_test(postgres_tests $<TARGET_FILE:postgres_tests>)
set_tests_properties(postgres_tests PROPERTIES LABELS concurrent)
if(TARGET scheduler_tests)
  postgres_test(postgres_conformance $<TARGET_FILE:scheduler_tests>)
endif()
