#pragma once

// The names that the fragments of docs/triggers.md assume.

#include <filesystem>
#include <iostream>
#include <string>

#include <taskwell/taskwell.hpp>

extern taskwell::Runtime runtime;
extern taskwell::Scheduler jobs;

constexpr taskwell::Kind<> report{"report"};
constexpr taskwell::Kind<> ship{"ship"};
constexpr taskwell::Kind<> alert{"alert"};
constexpr taskwell::Kind<std::string> import_file{"import-file"};

void load(const std::string& path);
void sweep_cache();
