taskwell_test(runtime_tests CONCURRENT LIBRARIES taskwell::runtime SOURCES
  future_test.cpp)
