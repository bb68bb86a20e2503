#pragma once

#include <httplib.h>

#include <string>

#include <taskwell/http/router.hpp>

/// Hands every request under `prefix` to `router`, which must have the same prefix.
///
/// cpp-httplib gives each connection a thread, also while it is an event stream: keep the router's
/// `max_streams` below the size of the server's thread pool.
void mount(httplib::Server& server, const std::string& prefix, taskwell::http::Router& router);
