find_package(nlohmann_json REQUIRED)

taskwell_test(schedule_tests
  SOURCES conformance_test.cpp
  LIBRARIES taskwell_schedule nlohmann_json::nlohmann_json)
target_compile_definitions(schedule_tests PRIVATE SHARED_CASES="${PROJECT_SOURCE_DIR}/../shared/schedules")
