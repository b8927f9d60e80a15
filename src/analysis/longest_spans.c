#include "analysis/longest_spans.h"

struct kept_span kept_span_of(const struct span *span)
{
	struct kept_span kept = { span->thread,	       span->comm, span->stack,
				  span->start,	       span->end,  span->start_unobserved,
				  span->end_unobserved };

	memcpy(kept.labels, span->labels, sizeof(kept.labels));
	return kept;
}

int kept_span_compare(const void *left, const void *right)
{
	const struct kept_span *a = left, *b = right;

	return ORDER(b->end - b->start, a->end - a->start) ?:
		       ORDER(a->start, b->start) ?: ORDER(a->thread->tid, b->thread->tid);
}

void longest_spans_keep(struct longest_spans *longest, size_t most, const struct kept_span *span)
{
	size_t at = longest->count;

	while (at && kept_span_compare(span, &longest->items[at - 1]) < 0)
		at--;
	if (at == most)
		return;
	/* Exactly, as there may be a list for each of a million files, with one span in it. */
	if (longest->count < most) {
		longest->capacity = ++longest->count;
		longest->items = xreallocarray(longest->items, longest->capacity, sizeof(*span));
	}
	memmove(&longest->items[at + 1], &longest->items[at],
		(longest->count - at - 1) * sizeof(*span));
	longest->items[at] = *span;
	if (longest->count == most)
		longest->least = vec_last(longest).end - vec_last(longest).start;
}
