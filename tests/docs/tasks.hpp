#pragma once

// The names that the fragments of docs/tasks.md assume.

#include <string>
#include <vector>

#include <taskwell/runtime.hpp>

struct Page {};
struct Letter {};
struct Receipt {};

extern taskwell::Runtime runtime;
extern taskwell::Pool io;
extern taskwell::Pool mail;
extern std::vector<Letter> letters;
extern std::vector<std::string> lines;

std::string download();
Page parse(const std::string& text);
Page blank_page();
Receipt deliver(const Letter& letter);
void import_line(const std::string& line);
void clean_up();
void post_to_gui(std::function<void()> hook);
