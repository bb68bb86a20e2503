target_sources(taskwell_runtime PRIVATE
  any_future.cpp async_task.cpp batch.cpp context.cpp core.cpp depot.cpp dispatcher.cpp dispatcher_waits.cpp
  lifecycle.cpp observer.cpp platform.cpp pool.cpp pool_core.cpp pool_tree.cpp progress.cpp promise.cpp
  recurring.cpp runtime.cpp start.cpp task_params.cpp task_queue.cpp thread_cache.cpp threads.cpp
  timers.cpp meter.cpp wait.cpp worker.cpp)
