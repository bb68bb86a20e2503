#pragma once

// Everything in Taskwell. A program that links only taskwell::runtime includes <taskwell/runtime.hpp>.

#include <taskwell/command.hpp>
#include <taskwell/instant.hpp>
#include <taskwell/runtime.hpp>
#include <taskwell/schedule.hpp>
#include <taskwell/scheduler.hpp>
#include <taskwell/server.hpp>
