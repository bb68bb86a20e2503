taskwell_test(command_tests CONCURRENT SOURCES commands_test.cpp LIBRARIES taskwell::taskwell)
if(TARGET taskwell_jobs_file)
  taskwell_test(jobs_file_tests SOURCES crontab_test.cpp jobs_file_test.cpp LIBRARIES taskwell_jobs_file)
endif()
