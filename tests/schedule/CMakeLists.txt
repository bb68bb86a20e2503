find_package(nlohmann_json REQUIRED)

taskwell_test(schedule_tests
  SOURCES combinator_test.cpp conformance_test.cpp dialect_test.cpp property_test.cpp recurrence_test.cpp
    text_test.cpp
  LIBRARIES taskwell_schedule nlohmann_json::nlohmann_json)
target_compile_definitions(schedule_tests PRIVATE SHARED_CASES="${PROJECT_SOURCE_DIR}/../shared/schedules")
target_include_directories(schedule_tests SYSTEM PRIVATE ${CCTZ_INCLUDE_DIR})
