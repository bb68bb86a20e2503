taskwell_test(runtime_tests CONCURRENT LIBRARIES taskwell::runtime SOURCES
  async_task_test.cpp batch_test.cpp future_test.cpp pool_test.cpp progress_test.cpp recurring_test.cpp
  stopping_test.cpp stress_test.cpp waiting_test.cpp)
