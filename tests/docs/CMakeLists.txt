add_test(NAME docs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND bash tests/docs/compile.sh ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/blocks)
add_test(NAME docs_links WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND bash tests/docs/links.sh)
