# Each benchmark NAME is run by NAME.sh beside this file; see `./dev bench`.
taskwell_program(bench_schedules SOURCES schedules.cpp LIBRARIES taskwell_schedule)
add_subdirectory(tasks)
if(TASKWELL_POSTGRES)
  find_package(fmt REQUIRED)
  taskwell_program(bench_postgres SOURCES postgres.cpp LIBRARIES taskwell PostgreSQL::PostgreSQL fmt::fmt)
endif()
taskwell_program(bench_http SOURCES http.cpp http_beast.cpp http_clients.cpp LIBRARIES taskwell::http)
