/* What the runtimes of languages call their libraries, functions and source files. */
#pragma once

#include <stdbool.h>

/* By its short name, such as "libc.so.6". */
bool is_runtime_module(const char *module);
/* Wherever it was linked, and demangled or not. */
bool is_runtime_function(const char *function);
bool is_runtime_source(const char *path);
/* One of a runtime's that lies under all that a thread does, and so tells nothing. */
bool is_start_function(const char *function);
/* A C library's wrapper of the system call execve or execveat. */
bool is_exec_function(const char *function);

/* Of CPython, Node.js or the JVM. These count as a program's own until its scripts have names. */
bool is_interpreter_file(const char *path);
bool is_interpreter_function(const char *function);
/* Each frame of it is a call of a script's function, and it does not say of which. */
bool is_unnamed_script_function(const char *function);
