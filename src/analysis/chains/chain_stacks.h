/*
 * The stacks of wait chains: a waiter's, a frame for the hand-over, its waker's, and so on. Where
 * threads queue, a chain passes the same place again and again. Once a hand-over would come for
 * the third time, or the chain is very long, one frame stands for all up to the last.
 */
#pragma once

#include "analysis/chains/chain_spans.h"
#include "base/arena.h"

#define MORE_HAND_OVERS_NAME "[more hand-overs]"

/* A chain as far as one of its hand-overs. NULL is the chain that has none. */
struct chain_link {
	const struct chain_link *before;
	const struct stack *stack;  /* from the hand-over's frame to the root */
	const struct stack *waiter; /* the wait's own; NULL for a birth */
	const char *waker_name;
	unsigned depth;
	bool is_elided;
};

/* All zeros but `spans` is an empty one. */
struct chain_stacks {
	struct chain_spans *spans;
	struct hashset known, links;
	struct known_step **latest; /* by activity */
	VEC(const struct frame *) frames;
	struct arena arena;
};

/* The chain that goes on from `before` through a wait that has a waker. */
const struct chain_link *chain_extend(struct chain_stacks *self, const struct chain_link *before,
				      const struct activity *wait);
/* The whole stack of a chain that ends in this activity. */
const struct stack *chain_end(struct chain_stacks *self, const struct chain_link *link,
			      const struct activity *last);
void chain_stacks_free(struct chain_stacks *self);
