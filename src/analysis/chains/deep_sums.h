/*
 * Adds up what the chains under a wait end in, without their hand-overs and times.
 *
 * Where a thousand threads queue, each wait is a thousand hand-overs deep, and the next one's chain
 * is nearly the same. So sums are remembered as in a skip list: one wait in 16 keeps the sum as far
 * back as the next such wait, one in 256 likewise, and so on. The walk does not recurse.
 */
#pragma once

#include "analysis/chains/chain_spans.h"
#include "base/arena.h"

struct chain_ending {
	const struct activity *activity;
	const struct thread *thread; /* NULL unless threads are kept */
};

struct deep_sum {
	uint32_t ending; /* its place among `endings` */
	uint64_t time;
} __attribute__((packed));

/* All zeros but the first two is an empty one. */
struct deep_sums {
	struct chain_spans *spans;
	bool keeps_threads;
	VEC(struct chain_ending) endings;
	VEC(struct deep_sum) sums; /* the result, with each ending once */

	struct intmap ending_places, shortcuts;
	VEC(size_t) sum_places; /* by ending; may be stale */
	VEC(struct deep_walk) walks;
	struct arena arena;
};

/* For the time from `start` to `end`, which lies within a wait that has a waker. */
void deep_sums_of(struct deep_sums *self, const struct kept_stretch *wait, uint64_t start,
		  uint64_t end);
void deep_sums_free(struct deep_sums *self);
