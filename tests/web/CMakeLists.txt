if(NOT TARGET taskwell-demo)
  return()
endif()

add_custom_target(web_test_tools ALL)
add_dependencies(web_test_tools web_packages)

add_test(NAME web_browser COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/install_browser.mjs)
set_tests_properties(web_browser PROPERTIES FIXTURES_SETUP browser)
foreach(part demo jobs live module safety views)
  add_test(NAME web_${part} COMMAND node --test ${CMAKE_CURRENT_SOURCE_DIR}/${part}.test.mjs)
  set_tests_properties(web_${part} PROPERTIES TIMEOUT 900 FIXTURES_REQUIRED browser
    ENVIRONMENT TASKWELL_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
