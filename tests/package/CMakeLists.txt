set(checks headers fetch_content)
if(TASKWELL_INSTALL AND TARGET taskwell_http)
  list(APPEND checks installed)
endif()
# Packages are static, and are made from a git checkout with Debian's tools.
execute_process(COMMAND sh -c "test -e .git && git rev-parse HEAD && command -v dpkg-shlibdeps"
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE unfit OUTPUT_QUIET ERROR_QUIET)
if(TASKWELL_INSTALL AND TARGET taskwell_cli AND NOT BUILD_SHARED_LIBS AND NOT unfit)
  list(APPEND checks archives)
endif()
foreach(check IN LISTS checks)
  add_test(NAME package_${check} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND bash tests/package/${check}.sh ${CMAKE_CURRENT_BINARY_DIR}/${check} ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${check} PROPERTIES TIMEOUT 1800
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endforeach()
