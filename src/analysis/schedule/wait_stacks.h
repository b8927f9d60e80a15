/* The stack that a wait is shown at. */
#pragma once

#include "analysis/schedule/schedule.h"

struct wait_stacks {
	VEC(const struct stack *) trimmed, uncertain; /* by the recorded stack's index */
	const struct stack *markers[STATE_COUNT];
};

/* Every wait ends in such frames, so they say nothing about any one. */
bool frame_is_scheduler(const struct frame *frame);
/* `recorded` may be NULL. */
const struct stack *wait_stack(struct wait_stacks *stacks, struct resolver *resolver,
			       const struct stack *recorded, enum thread_state state);
void wait_stacks_free(struct wait_stacks *stacks);
