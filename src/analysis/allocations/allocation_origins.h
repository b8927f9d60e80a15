/* Finds who called an allocator, and the stack from there outwards. */
#pragma once

#include "analysis/allocations/allocation_events.h"

/* What a worker can tell of one allocation without the others. */
struct allocation_origin {
	uint64_t address;
	const struct stack *stack;
	bool is_for_slab;
};

/* One for each worker. All zeros is a new one. */
struct origin_finder {
	struct intmap roles; /* by a function's interned name */
	VEC(const struct frame *) frames;
};

struct allocation_origin origin_find(struct origin_finder *finder, struct resolver *resolver,
				     const struct allocation_event *event,
				     const struct sample *sample, bool wants_stack);
void origin_finder_free(struct origin_finder *finder);
