find_package(SQLite3 REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

taskwell_layer(example_sales csv_reader.cpp database.cpp service.cpp)
target_link_libraries(example_sales PUBLIC taskwell::taskwell SQLite::SQLite3 ${CSV_LIBRARY})

if(TARGET taskwell::http)
  taskwell_program(example_csv_import UNOPTIMISED SOURCES main.cpp LIBRARIES example_sales taskwell::http)
endif()

find_package(GTest REQUIRED)
taskwell_program(example_csv_import_test UNOPTIMISED SOURCES service_test.cpp
  LIBRARIES example_sales taskwell::testing GTest::gtest_main)
add_test(NAME example_csv_import COMMAND example_csv_import_test --gtest_brief=1)
