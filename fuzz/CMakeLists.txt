option(TASKWELL_FUZZ "Link the fuzz targets with libFuzzer (needs Clang; see the fuzz preset)" OFF)

# taskwell_fuzzer(<target> SOURCES ... LIBRARIES ...)
# Without TASKWELL_FUZZ the sources are only compiled, which keeps them in step with the code.
function(taskwell_fuzzer target)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  if(TASKWELL_FUZZ)
    taskwell_program(${target} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    taskwell_layer(${target} ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  endif()
endfunction()

taskwell_fuzzer(fuzz_schedule SOURCES schedule.cpp LIBRARIES taskwell_schedule)
if(TARGET taskwell_http)
  taskwell_fuzzer(fuzz_http_syntax SOURCES http_syntax.cpp LIBRARIES taskwell::http)
endif()
