/*
 * Go runs some calls on the thread's stack, and then the goroutine's is not copied. Its frame
 * pointers lead across, so the kernel's call chain has the rest of the stack.
 */
#pragma once

#include "unwind/walk.h"

/*
 * For a walk that ended at a switch of stacks. If the chain has the call of that function, and
 * leads from there through code to a root, adds those frames and makes the stack whole.
 */
void go_on_by_chain(struct walk *walk, uint64_t *ips, size_t *depth, size_t most);
