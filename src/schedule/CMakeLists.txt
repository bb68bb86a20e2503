find_package(fmt REQUIRED)
find_package(cctz MODULE REQUIRED)

taskwell_layer(taskwell_schedule
  calendar.cpp calendar_english.cpp combinators.cpp cron.cpp english.cpp filter.cpp instant.cpp node.cpp
  parser.cpp recurrence_expansion.cpp recurrence_rule.cpp recurrence_set.cpp schedule.cpp sources.cpp
  systemd.cpp time_set.cpp words.cpp zone.cpp)
target_link_libraries(taskwell_schedule PUBLIC taskwell::runtime fmt::fmt cctz::cctz)
