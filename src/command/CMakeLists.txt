target_sources(taskwell PRIVATE
  commands.cpp files.cpp guard.cpp linux.cpp output.cpp process.cpp runner.cpp spawn.cpp variables.cpp)

# The jobs file and crontabs are the program's alone.
if(TASKWELL_PROGRAMS AND TASKWELL_HTTP)
  find_package(fmt REQUIRED)
  find_package(tomlplusplus 3.3 REQUIRED)
  add_library(taskwell_jobs_file STATIC
    account.cpp crontab.cpp crontab_import.cpp deployment.cpp job_inputs.cpp job_names.cpp jobs_file.cpp
    problems.cpp settings.cpp toml.cpp)
  taskwell_settings(taskwell_jobs_file)
  target_link_libraries(taskwell_jobs_file PUBLIC taskwell::taskwell fmt::fmt)
  # Its headers only: toml.cpp chooses features that a packaged library is built without.
  target_include_directories(taskwell_jobs_file SYSTEM PRIVATE
    $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
