/* Many stacks as one row of small numbers, which takes a fraction of what tuples would. */
#pragma once

#include "python/pass.h"

/* All zeros is an empty one. */
struct packed_stacks {
	VEC(const struct stack *) stacks;
	VEC(uint32_t) ends; /* by stack; 0 for one that is not here */
	uint32_t call_count;
};

void packed_stacks_free(struct packed_stacks *packed);
/* Returns where in the row the stack's calls start. */
uint32_t packed_stacks_add(struct packed_stacks *packed, const struct stack *stack);
/* A new dwell._types.Stacks. */
PyObject *packed_stacks_object(const struct packed_stacks *packed, struct pass *pass);
