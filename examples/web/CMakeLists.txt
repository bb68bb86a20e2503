find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

taskwell_program(taskwell-example-orders UNOPTIMISED SOURCES orders.cpp mount.cpp
  LIBRARIES taskwell::http PkgConfig::httplib)
target_compile_definitions(taskwell-example-orders PRIVATE PUBLIC_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/public")
