/*
 * An entry's stack as the machine had it: its leaf, and then each frame that was left waiting, with
 * no inlined ones. The address of a caller is a return address if it came from a chain, and the
 * byte before that if it was unwound. That of a frame that the kernel stopped is where it resumes.
 */
#pragma once

#include "analysis/annotation/annotation.h"

enum step_kind {
	STEP_LEAF,
	STEP_STOPPED,
	STEP_CALLER,
};

/* Start with the entry alone. */
struct stack_step {
	const struct profile_entry *entry;
	const struct frame *frame;
	const struct frame *inner; /* of the step before; NULL at the leaf */
	enum step_kind kind;
	uint32_t position; /* of the next frame to look at */
};

/* False after the root. */
bool stack_step_next(struct stack_step *step);

/* Two frames of one binary that have no symbol pass too: only a listing tells those apart. */
static inline bool frames_share_function(const struct frame *a, const struct frame *b)
{
	if (a->binary != b->binary || !a->symbol != !b->symbol)
		return false;
	/* A JIT compiler puts new code at old addresses. */
	return a->symbol == b->symbol ||
	       (a->symbol->start == b->symbol->start && a->binary->identity.kind != BINARY_JIT);
}

/* Adds up costs so that no entry counts twice. An entry's visit is a number from 1 on. */
struct cost_meter {
	uint64_t under_visit, total_visit;
};

static inline void cost_add(struct code_cost *cost, struct cost_meter *meter, struct amount amount,
			    bool is_self, uint64_t visit)
{
	if (is_self) {
		amount_add(&cost->self, amount);
	} else if (meter->under_visit != visit) {
		amount_add(&cost->under, amount);
		meter->under_visit = visit;
	}
	if (meter->total_visit != visit)
		amount_add(&cost->total, amount);
	meter->total_visit = visit;
}
