#pragma once

// The names that the fragments of docs/testing.md assume.

#include <taskwell/testing.hpp>
