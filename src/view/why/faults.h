/*
 * Which running time went to page faults. It is the time in the kernel's handler, and that at an
 * instruction which mostly faults: the processor enters and leaves the handler with interrupts off,
 * so a sample that is due then lands on the instruction, or on the next.
 */
#pragma once

#include "view/why/parts.h"

struct fault_finder {
	struct intmap clues;  /* by the kernel's function: 1 + an enum clue */
	struct intmap places; /* the instructions that fault */
	struct arena arena;
};

struct fault_finder fault_finder_of(struct why_group whole);
/* Of a part of that group. */
bool is_running_in_fault(struct fault_finder *finder, const struct why_part *part);
void fault_finder_free(struct fault_finder *finder);
