#pragma once

#include <taskwell/taskwell.hpp>

extern taskwell::Scheduler jobs;
extern pg_conn* connection;
inline constexpr taskwell::Kind<int, void> send_invoice{"send-invoice"};
