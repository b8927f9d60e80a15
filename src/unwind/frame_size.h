/*
 * A snapshot of a blocked thread lacks the frame pointer, which some functions' rules start from.
 * Where such a function's code shows that its frame has one size, the stack pointer gives it.
 */
#pragma once

#include "unwind/walk.h"

/* Whether the walk's rule needs the frame pointer, and the input had none to begin with. */
bool lacks_frame_pointer(const struct walk *walk);
/* Sets it, unless there is any doubt. Only x86-64's code is read. */
bool recover_frame_pointer(struct walk *walk);
