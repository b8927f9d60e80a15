#include "analysis/profile/entry_spans.h"

enum {
	GROWTH = 3 /* from 1, since there may be an entry for each of a million files */
};

static bool are_parts_of_one(struct entry_span a, struct entry_span b)
{
	return a.rank == b.rank && a.end - a.start < a.rank &&
	       MAX(a.end, b.end) - MIN(a.start, b.start) <= a.rank;
}

static struct entry_spans *with_more_room(const struct entry_spans *old, struct arena *arena)
{
	uint32_t count = old ? old->count : 0, capacity = MIN(count * GROWTH + 1, MOST_ENTRY_SPANS);
	struct entry_spans *spans =
		arena_alloc(arena, sizeof(*spans) + capacity * sizeof(*spans->items));

	if (old)
		memcpy(spans->items, old->items, count * sizeof(*spans->items));
	spans->count = count;
	spans->capacity = capacity;
	return spans;
}

void entry_spans_keep(struct entry_spans **spans, struct arena *arena, struct entry_span span)
{
	struct entry_spans *kept = *spans;
	uint32_t at = 0;

	for (; kept && at < kept->count; at++) {
		const struct entry_span other = kept->items[at];

		if (are_parts_of_one(span, other))
			return;
		if (span.rank > other.rank || (span.rank == other.rank && span.start < other.start))
			break;
	}
	if (at == MOST_ENTRY_SPANS)
		return;
	if (!kept || (kept->count == kept->capacity && kept->count < MOST_ENTRY_SPANS))
		*spans = kept = with_more_room(kept, arena);
	kept->count += kept->count < MOST_ENTRY_SPANS;
	memmove(&kept->items[at + 1], &kept->items[at], (kept->count - at - 1) * sizeof(span));
	kept->items[at] = span;
}
