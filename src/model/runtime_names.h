/* What the runtimes of C, C++, Rust and Go call their libraries, functions and source files. */
#pragma once

#include <stdbool.h>

/* By its short name, such as "libc.so.6". */
bool is_runtime_module(const char *module);
/* Wherever it was linked, and demangled or not. */
bool is_runtime_function(const char *function);
bool is_runtime_source(const char *path);
/* One of a runtime's that lies under all that a thread does, and so tells nothing. */
bool is_start_function(const char *function);
