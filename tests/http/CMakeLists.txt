if(NOT TARGET taskwell-demo)
  return()
endif()
find_package(SQLite3 REQUIRED)

taskwell_test(http_tests CONCURRENT
  SOURCES access_test.cpp api_test.cpp control_test.cpp examples_test.cpp server_test.cpp site.cpp stream_test.cpp
    syntax_test.cpp wire.cpp
  LIBRARIES taskwell::http SQLite::SQLite3)
target_compile_definitions(http_tests PRIVATE
  DEMO="$<TARGET_FILE:taskwell-demo>" ORDERS="$<TARGET_FILE:taskwell-example-orders>")
add_dependencies(http_tests taskwell-demo taskwell-example-orders)
