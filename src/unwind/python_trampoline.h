/*
 * CPython gives each Python function a copy of a few instructions that call the interpreter, for a
 * perf map to name. In 3.12 on x86-64 they have no unwind tables and keep no frame pointer. They
 * are known by what they call, since a recorder meets them before it has read their names.
 */
#pragma once

#include "unwind/walk.h"

/* Moves to the caller if the walk is in one, and otherwise changes nothing. */
bool follow_python_trampoline(struct walk *walk);
