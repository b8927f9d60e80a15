/*
 * What the stack of a wake-up tells. A soft interrupt belongs to no thread, but for the one that
 * delivers a loopback packet from within the call that sent it.
 */
#pragma once

#include "model/resolver.h"

enum wakeup_origin {
	ORIGIN_INTERRUPT,
	ORIGIN_SENDER, /* the thread on the CPU sent the packet */
	ORIGIN_HIDDEN, /* some thread left the work to another CPU, or to ksoftirqd */
};

/* All zeros is an empty one. */
struct waker_stacks {
	VEC(uint8_t) by_frame;
	VEC(const struct stack *) trimmed; /* by the recorded stack's index */
};

/* Of a wake-up that was recorded in an interrupt, or in the idle task. */
enum wakeup_origin wakeup_origin_of(struct waker_stacks *stacks, struct resolver *resolver,
				    const struct sample *wakeup);
/* Without the frames that every wake-up ends in. */
const struct stack *waker_stack(struct waker_stacks *stacks, struct resolver *resolver,
				const struct stack *recorded);
void waker_stacks_free(struct waker_stacks *stacks);
