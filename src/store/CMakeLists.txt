find_package(SQLite3 3.37 REQUIRED)
find_package(fmt REQUIRED)

taskwell_layer(taskwell_store
  claim.cpp conditions.cpp control.cpp dialect.cpp edges.cpp ending.cpp enqueue.cpp firing.cpp job_queries.cpp
  listing.cpp nodes.cpp open.cpp overview.cpp put_back.cpp ready.cpp removal.cpp reports.cpp schema.cpp
  summaries.cpp transaction.cpp trigger_rows.cpp waiting.cpp
  sqlite/file.cpp sqlite/handle.cpp sqlite/lock_file.cpp sqlite/rows_table.cpp sqlite/sqlite.cpp)
target_link_libraries(taskwell_store PUBLIC SQLite::SQLite3 fmt::fmt)
