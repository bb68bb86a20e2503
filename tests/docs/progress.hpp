#pragma once

// The names that the fragments of docs/progress.md assume.

#include <iostream>
#include <string>
#include <vector>

#include <taskwell/runtime.hpp>

extern taskwell::Runtime runtime;
extern std::vector<std::string> files;

void copy_file(const std::string& file);
void download(taskwell::Context& ctx);
void unpack(taskwell::Context& ctx);
int find_best(taskwell::Context& ctx);
