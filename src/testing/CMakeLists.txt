taskwell_library(taskwell_testing testing testing.cpp)
target_link_libraries(taskwell_testing PUBLIC taskwell::taskwell)
