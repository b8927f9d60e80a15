/* Where stacks start, in loaders, threads and coroutines whose unwind information omits that. */
#pragma once

#include "unwind/walk.h"

bool is_root_function(const char *name);
/* Whether the call that ends at `address` is that of a new thread's function, in a nameless clone.
 */
bool is_thread_start(const struct unwind_architecture *machine, struct bytes code,
		     uint64_t address);
/*
 * Whether no call left this return address. A coroutine library plants one at the bottom of a new
 * stack, and it leads to code that ends the coroutine.
 */
bool is_planted_return(const struct walk *walk, struct code_location place);
/* For a walk that has ended at no known root: finds one among its last frames, and ends it there.
 */
void end_at_coroutine_root(struct walk *walk, uint64_t *ips, size_t *depth);
