taskwell_library(taskwell_runtime runtime duration.cpp log.cpp text.cpp waker.cpp)
target_link_libraries(taskwell_runtime PUBLIC Threads::Threads)
