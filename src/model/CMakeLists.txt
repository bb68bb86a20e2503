find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

taskwell_layer(taskwell_model
  attempts.cpp firing.cpp graph.cpp id_runs.cpp limits.cpp log_text.cpp names.cpp retention.cpp stored_text.cpp)
target_link_libraries(taskwell_model PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
