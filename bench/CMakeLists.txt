# Each benchmark NAME is run by NAME.sh beside this file; see `./dev bench`.
taskwell_program(bench_schedules SOURCES schedules.cpp LIBRARIES taskwell_schedule)
add_subdirectory(tasks)
