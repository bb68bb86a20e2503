#pragma once

// The names that the fragments of docs/production.md assume.

#include <cstdlib>
#include <iostream>

#include <taskwell/scheduler.hpp>

extern taskwell::Scheduler jobs;
