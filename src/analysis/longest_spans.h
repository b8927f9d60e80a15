/* The longest of some spans, in bounded memory. The result does not depend on their order. */
#pragma once

#include "analysis/span.h"
#include "base/vec.h"

enum {
	KEPT_LABELS = 4 /* the first of the weight's */
};

struct kept_span {
	const struct thread *thread;
	const char *comm;
	const struct stack *stack;
	uint64_t start, end;
	bool start_unobserved, end_unobserved;
	union label_value labels[KEPT_LABELS];
};

/* Longest first, and of equals the earliest. All zeros is an empty one; vec_free() frees it. */
struct longest_spans {
	struct kept_span *items;
	size_t count, capacity;
	uint64_t least; /* once it is full, the length of the last */
};

void longest_spans_keep(struct longest_spans *longest, size_t most, const struct kept_span *span);
struct kept_span kept_span_of(const struct span *span);

/* `most` is the same each time, and small. Keep one list for each key. */
static inline void longest_spans_add(struct longest_spans *longest, size_t most,
				     const struct span *span)
{
	if (unlikely(span->end - span->start >= longest->least)) {
		struct kept_span kept = kept_span_of(span);

		longest_spans_keep(longest, most, &kept);
	}
}

/* The order of the list, for qsort(). */
int kept_span_compare(const void *left, const void *right);
