/* When an entry's longest spans were. Their thread, stack and labels are the entry's own. */
#pragma once

#include "analysis/span.h"
#include "base/arena.h"

enum {
	MOST_ENTRY_SPANS = 10
};

enum span_keeping {
	KEEP_NO_SPANS,
	KEEP_LONGEST_SPANS,
	KEEP_LONGEST_WHOLES, /* one part of each of the longest waits that spans are parts of */
};

struct entry_span {
	uint64_t start, end;
	uint64_t rank : 62; /* its length, or that of its whole */
	bool start_unobserved : 1, end_unobserved : 1;
};

/* Highest rank first, and of equals the earliest. */
struct entry_spans {
	uint32_t count, capacity;
	struct entry_span items[];
};

/* `*spans` may be NULL, and may move within the arena. */
void entry_spans_keep(struct entry_spans **spans, struct arena *arena, struct entry_span span);

static inline void entry_spans_add(struct entry_spans **spans, struct arena *arena,
				   const struct span *span, enum span_keeping keeping)
{
	uint64_t rank = MAX(span->end - span->start,
			    keeping == KEEP_LONGEST_WHOLES ? span->whole_length : 0);

	if (!*spans || (*spans)->count < MOST_ENTRY_SPANS ||
	    rank >= (*spans)->items[MOST_ENTRY_SPANS - 1].rank)
		entry_spans_keep(spans, arena,
				 (struct entry_span){ span->start, span->end, rank,
						      span->start_unobserved,
						      span->end_unobserved });
}
