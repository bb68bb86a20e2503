find_package(SQLite3 REQUIRED)

add_library(scheduler_fixture OBJECT faulty_database.cpp fixture.cpp)
taskwell_settings(scheduler_fixture)
target_compile_options(scheduler_fixture PRIVATE -O0)
target_include_directories(scheduler_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scheduler_fixture PUBLIC taskwell::testing GTest::gtest)

taskwell_test(scheduler_tests CONCURRENT LIBRARIES scheduler_fixture SQLite::SQLite3 SOURCES
  attempt_test.cpp dependency_test.cpp format_test.cpp history_test.cpp job_test.cpp node_test.cpp policy_test.cpp
  pool_test.cpp sqlite_test.cpp
  condition_test.cpp firing_test.cpp trigger_clock_test.cpp trigger_schedule_test.cpp trigger_source_test.cpp
  job_combination_test.cpp mix_test.cpp trigger_combination_test.cpp workflow_combination_test.cpp)
if(TASKWELL_POSTGRES)
  target_link_libraries(scheduler_tests PRIVATE PostgreSQL::PostgreSQL)
  target_compile_definitions(scheduler_tests PRIVATE TASKWELL_POSTGRES)
endif()

taskwell_test(crash_tests LIBRARIES scheduler_fixture SOURCES crash_test.cpp)
