// Imports a large CSV file into SQLite each night, with progress and checkpoints, and then writes a report.
// service.cpp has the jobs. After `./dev test example_csv_import`:
//
//   build/release/bin/example_csv_import examples/csv_import/sales.csv
//
// Open the link that it prints, and run the trigger to import the file now.

#include <csignal>
#include <exception>
#include <iostream>

#include <taskwell/server.hpp>

#include "service.hpp"

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::cerr << "Usage: example_csv_import FILE.csv [HOST:PORT]\n";
    return 2;
  }
  // Before any thread starts, so that only sigwait gets these signals.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  taskwell::Runtime runtime;
  taskwell::Scheduler jobs{runtime, "jobs.db"};
  sales::set_up(jobs, "sales.db", std::filesystem::absolute(argv[1]));
  jobs.start();
  const taskwell::Server server{jobs, {.listen = argc == 3 ? argv[2] : "127.0.0.1:8080"}};

  int received = 0;
  sigwait(&stop_signals, &received);
  // The scheduler's destructor stops an import, and the next start resumes it.
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
