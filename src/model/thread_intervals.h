/*
 * A set of times for each thread, such as those inside some calls. It goes by tid, so one pass can
 * make it for another. Intervals are added in any order, and may overlap; once it is sealed, each
 * thread's are in order and apart, and any thread may look.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct thread_interval {
	uint64_t start, end; /* a length is cut at `end`, and the moment `end` is inside */
	uint64_t earlier;    /* the length of all before it */
};

typedef VEC(struct thread_interval) interval_row;

/* All zeros is an empty one. */
struct thread_intervals {
	struct intmap rows;
};

void thread_intervals_add(struct thread_intervals *set, int32_t tid, uint64_t start, uint64_t end);
void thread_intervals_seal(struct thread_intervals *set);
void thread_intervals_free(struct thread_intervals *set);

/* Never NULL. */
const interval_row *thread_intervals_of(const struct thread_intervals *set, int32_t tid);

/* The place of the first interval that ends at `time` or later; the count if none does. */
size_t interval_row_find(const interval_row *row, uint64_t time);
bool interval_row_holds(const interval_row *row, uint64_t time);
/* How much of the time from `start` to `end` is inside. */
uint64_t interval_row_overlap(const interval_row *row, uint64_t start, uint64_t end);
