taskwell_program(taskwell-demo SOURCES main.cpp count_files.cpp primes.cpp tour.cpp LIBRARIES taskwell::http)
