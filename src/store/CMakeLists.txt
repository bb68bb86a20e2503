find_package(SQLite3 3.37 REQUIRED)
find_package(fmt REQUIRED)

taskwell_layer(taskwell_store
  claim.cpp conditions.cpp control.cpp dialect.cpp edges.cpp ending.cpp enqueue.cpp firing.cpp job_queries.cpp
  listing.cpp nodes.cpp open.cpp overview.cpp put_back.cpp ready.cpp removal.cpp reports.cpp
  revival.cpp schema.cpp summaries.cpp transaction.cpp trigger_rows.cpp waiting.cpp
  sqlite/file.cpp sqlite/handle.cpp sqlite/lock_file.cpp sqlite/rows_table.cpp sqlite/sqlite.cpp)
target_link_libraries(taskwell_store PUBLIC SQLite::SQLite3 fmt::fmt)

find_package(PostgreSQL 14 QUIET GLOBAL)
option(TASKWELL_POSTGRES "Build the PostgreSQL store (needs libpq 14 or later)" ${PostgreSQL_FOUND})
if(TASKWELL_POSTGRES)
  find_package(PostgreSQL 14 REQUIRED GLOBAL)
  target_sources(taskwell_store PRIVATE
    postgres/binary.cpp postgres/connection.cpp postgres/dialer.cpp postgres/herald.cpp postgres/postgres.cpp
    postgres/setup.cpp postgres/site.cpp postgres/spelling.cpp postgres/sweep.cpp postgres/wire.cpp)
  set_source_files_properties(open.cpp PROPERTIES COMPILE_DEFINITIONS TASKWELL_POSTGRES)
  target_link_libraries(taskwell_store PUBLIC PostgreSQL::PostgreSQL)
endif()
