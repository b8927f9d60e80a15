/*
 * The waits that a page holds: the longest of each thread, each time and each stack, and those of
 * their wakers that they lead on to.
 */
#pragma once

#include "analysis/chains/wait_trails.h"

struct kept_wait {
	struct trail_wait wait;
	struct trail_waker waker;
};

/* All zeros is an empty one. */
struct kept_waits {
	VEC(struct kept_wait) waits;
	uint64_t left_out;    /* of those that the filters leave */
	struct intmap places; /* by stretch; from 1 */
};

/* The trails must have histories. A waker's wait is kept even if the filters leave it out. */
void kept_waits_choose(struct kept_waits *self, const struct wait_trails *trails);
/* Its place in `waits`, or -1. */
ptrdiff_t kept_waits_find(const struct kept_waits *self, const struct trail_wait *wait);
void kept_waits_free(struct kept_waits *self);
