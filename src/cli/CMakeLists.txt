find_package(CLI11 2.1 REQUIRED)

taskwell_program(taskwell_cli
  SOURCES change_commands.cpp file_commands.cpp input.cpp main.cpp read_commands.cpp serve.cpp signals.cpp
          terminal.cpp token.cpp views.cpp waiting.cpp
  LIBRARIES taskwell_jobs_file taskwell::http CLI11::CLI11)
set_target_properties(taskwell_cli PROPERTIES OUTPUT_NAME taskwell)
# CLI11 is slow to compile, and its speed does not matter.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS TASKWELL_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)
