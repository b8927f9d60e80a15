/* What a view needs to show the time that a line of an answer speaks of. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

/* A figure that is a sum of entries has a mark: one bit, which each of those entries gets. */
struct why_marks {
	const struct tally *tally; /* whose entries they are; or NULL */
	VEC(uint32_t) by_entry;	   /* it may be short */
	unsigned count;
};

struct why_link {
	uint32_t mark;
	/* Where no mark says it. Each is zero if it does not apply. */
	const char *weight, *cause;
	int32_t tid; /* with no weight, these three are of one timed call */
	uint64_t start, end;

	size_t text_start, text_end;
};

typedef VEC(struct why_link) why_link_list;

/* For the text that was written since `start`. `links` may be NULL. */
static inline void link_text(why_link_list *links, const struct outbuf *out, size_t start,
			     struct why_link link)
{
	link.text_start = start;
	link.text_end = out->size;
	if (links)
		vec_push(links, link);
}
