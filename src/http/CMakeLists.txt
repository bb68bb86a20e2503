find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)

# The OpenAPI document, as a string literal.
file(READ openapi.json openapi)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(CONFIGURE OUTPUT openapi.inc CONTENT "R\"json(@openapi@)json\"" @ONLY)

taskwell_library(taskwell_http http
  change_mark.cpp channel.cpp connection.cpp control_routes.cpp digest.cpp enqueue.cpp feed.cpp gate.cpp
  history.cpp input.cpp job_routes.cpp json_writer.cpp listener.cpp metrics.cpp page.cpp response_head.cpp
  responses.cpp router.cpp routing.cpp server.cpp status_routes.cpp syntax.cpp views.cpp waits.cpp
  $<TARGET_OBJECTS:taskwell_web>)
target_include_directories(taskwell_http PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(taskwell_http PUBLIC taskwell::taskwell PRIVATE Boost::url fmt::fmt)
set_source_files_properties(status_routes.cpp PROPERTIES COMPILE_DEFINITIONS TASKWELL_VERSION="${PROJECT_VERSION}")
