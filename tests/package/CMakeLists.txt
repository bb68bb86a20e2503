set(checks headers fetch_content)
if(TASKWELL_INSTALL AND TARGET taskwell_http)
  list(APPEND checks installed)
endif()
foreach(check IN LISTS checks)
  add_test(NAME package_${check} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND bash tests/package/${check}.sh ${CMAKE_CURRENT_BINARY_DIR}/${check} ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${check} PROPERTIES TIMEOUT 1800
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endforeach()
