find_package(fmt REQUIRED)
# Debian's cctz has no CMake package.
find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)

taskwell_layer(taskwell_schedule
  calendar.cpp calendar_english.cpp combinators.cpp cron.cpp english.cpp filter.cpp instant.cpp node.cpp
  parser.cpp recurrence_expansion.cpp recurrence_rule.cpp recurrence_set.cpp schedule.cpp sources.cpp
  systemd.cpp time_set.cpp words.cpp zone.cpp)
target_include_directories(taskwell_schedule SYSTEM PRIVATE ${CCTZ_INCLUDE_DIR})
target_link_libraries(taskwell_schedule PUBLIC taskwell::runtime fmt::fmt ${CCTZ_LIBRARY})
