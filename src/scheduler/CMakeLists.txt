find_package(nlohmann_json 3.11 REQUIRED)

taskwell_library(taskwell taskwell
  attempt.cpp attempt_services.cpp catalog.cpp codec.cpp engine.cpp intake.cpp keeper.cpp lease.cpp node.cpp
  node_cycle.cpp notifier.cpp output_files.cpp pool_loads.cpp problems.cpp reader.cpp scheduler.cpp
  scheduler_controls.cpp typos.cpp writer.cpp
  $<TARGET_OBJECTS:taskwell_schedule> $<TARGET_OBJECTS:taskwell_model> $<TARGET_OBJECTS:taskwell_store>)
set_source_files_properties(engine.cpp PROPERTIES COMPILE_DEFINITIONS TASKWELL_VERSION="${PROJECT_VERSION}")

find_package(SQLite3 REQUIRED)
find_package(fmt REQUIRED)
find_package(cctz MODULE REQUIRED)
get_target_property(store_libraries taskwell_store INTERFACE_LINK_LIBRARIES)
target_link_libraries(taskwell
  PUBLIC taskwell::runtime nlohmann_json::nlohmann_json
  PRIVATE ${store_libraries} cctz::cctz)
