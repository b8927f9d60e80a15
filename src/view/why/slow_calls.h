/*
 * Divides a function's calls into the slow and the typical, and each entry of a profile between the
 * two. Only calls that returned are compared, and one inside another is a part of that one. The
 * calls' consumer must finish before the weight sends its first span.
 */
#pragma once

#include "analysis/calls/timed_calls.h"
#include "analysis/profile/profile.h"
#include "view/why/answer.h"

/* An entry's time inside the calls. */
struct time_in_calls {
	uint64_t slow, typical;
	/* Of `slow`: running time whose sample came after the call, and so names other code. */
	uint64_t sampled_later;
	uint64_t worst[MOST_WORST_CALLS];
};

struct call_divider {
	struct span_observer observer; /* for the profile */
	struct consumer *consumer;
	VEC(struct time_in_calls) times; /* by the entry's index; it may be short */

	struct timed_call_sink sink;
	const struct session *session;
	const struct call_limit *limit;
	struct why_calls *result;
	struct timed_call longest_open;
	VEC(struct divided_call) calls; /* once the pass is over, by thread and start */
};

/* Fills in `result`, whose function is set, but for its findings. NULL is the slowest 1%. */
void call_divider_open(struct call_divider *divider, struct session *session,
		       const struct call_limit *limit, struct why_calls *result);
/* Takes one that is all zeros. */
void call_divider_free(struct call_divider *divider);
